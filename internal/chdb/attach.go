package chdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrNotRunning is Attach's answer when no engine on the folder takes guests:
// there is none, or its owner is still starting, is closing or was killed.
var ErrNotRunning = errors.New("no ClickHouse engine is running on this folder")

// Attach borrows the engine that another process started on dir. That owner's
// Close waits until release is called or this process ends. Attach never
// waits, and writes nothing.
func Attach(ctx context.Context, dir string) (ep Endpoint, release func(), err error) {
	if err := ctx.Err(); err != nil {
		return Endpoint{}, nil, err
	}
	// The lock comes first. An owner withdraws its offer before it waits for
	// guests, so whoever then finds the offer is certain to be waited for.
	guests := existingLock(filepath.Join(dir, guestsFile))
	admitted, err := guests.TryRLock()
	if admitted {
		if ep, err = readOffer(dir); err == nil {
			return ep, func() { _ = guests.Close() }, nil
		}
	}
	_ = guests.Close()
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotRunning) {
		return Endpoint{}, nil, ErrNotRunning
	}
	return Endpoint{}, nil, fmt.Errorf("attach to the ClickHouse engine: %w", err)
}

// offer publishes ep to guests. The offer stands for as long as the owner keeps
// its file locked, so a killed process cannot leave one behind.
func offer(dir string, ep Endpoint) (withdraw func() error, err error) {
	content, err := json.Marshal(ep)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, endpointFile)
	if err := overwrite(filepath.Join(dir, guestsFile), ""); err != nil {
		return nil, err
	}
	if err := overwrite(path, string(content)); err != nil {
		return nil, err
	}
	lock := existingLock(path)
	return lock.Close, lock.Lock()
}

func readOffer(dir string) (Endpoint, error) {
	path := filepath.Join(dir, endpointFile)
	lock := existingLock(path)
	defer lock.Close()
	abandoned, err := lock.TryRLock()
	if err != nil {
		return Endpoint{}, err
	}
	if abandoned {
		return Endpoint{}, ErrNotRunning
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Endpoint{}, err
	}
	var ep Endpoint
	err = json.Unmarshal(content, &ep)
	return ep, err
}

// awaitUnlocked waits until nobody holds a lock on path, or until ctx ends.
func awaitUnlocked(ctx context.Context, path string) error {
	lock := existingLock(path)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// existingLock is a lock that fails with fs.ErrNotExist rather than create its file.
func existingLock(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_RDONLY))
}
