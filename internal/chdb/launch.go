package chdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	pollInterval = 5 * time.Millisecond

	// predecessorTimeout is far more than a killed engine needs to let go.
	predecessorTimeout = 30 * time.Second

	launchRetries = 5
)

// Phrases by which the child's last words are recognised.
const (
	loadFailure  = "load the chDB library"
	portTaken    = "Address already in use"
	storeLocked  = "Cannot lock file"
	noSpace      = "no space left on device"
	quotaReached = "disk quota exceeded"
)

// launch starts the engine and waits until it answers. It tries again after
// the two races that cannot be ruled out: another program takes the port
// first, or a killed owner's child locks the store with its last breath.
func launch(ctx context.Context, dir, library string, pickPort func() (int, error), more ...string) (*process, Endpoint, error) {
	for retries := 0; ; retries++ {
		port, err := pickPort()
		if err != nil {
			return nil, Endpoint{}, fmt.Errorf("find a free port: %w", err)
		}
		p, endpoint, err := launchOn(ctx, dir, library, port, more)
		if retries == launchRetries || !mentions(err, portTaken, storeLocked) {
			return p, endpoint, err
		}
	}
}

func launchOn(ctx context.Context, dir, library string, port int, more []string) (*process, Endpoint, error) {
	if err := awaitPredecessor(ctx, dir); err != nil {
		return nil, Endpoint{}, err
	}
	endpoint, err := configure(dir, port)
	if err != nil {
		return nil, Endpoint{}, err
	}
	p, err := spawn(dir, library, port, more)
	if err != nil {
		return nil, Endpoint{}, err
	}
	alive, cancel := untilClosed(ctx, p.exited)
	defer cancel()
	poll := backoff.WithContext(backoff.NewConstantBackOff(pollInterval), alive)
	if backoff.Retry(func() error { return ping(alive, endpoint) }, poll) == nil {
		return p, endpoint, nil
	}
	p.stop()
	if err := ctx.Err(); err != nil {
		return nil, Endpoint{}, err
	}
	return nil, Endpoint{}, p.failure()
}

// awaitPredecessor waits for the lock that ClickHouse keeps on its store. A
// killed owner frees the data folder a moment before its child frees this.
func awaitPredecessor(ctx context.Context, dir string) error {
	patience, cancel := context.WithTimeout(ctx, predecessorTimeout)
	defer cancel()
	err := awaitUnlocked(patience, filepath.Join(dir, storeDir, "status"))
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return errors.New("another ClickHouse engine is using the folder")
	}
	return err
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return 0, err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port, listener.Close()
}

// pingClient uses no proxy and leaves no connection open.
var pingClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// ping logs in and checks the answer, so that it is not satisfied by another
// program, or another engine, that took the port.
func ping(ctx context.Context, endpoint Endpoint) error {
	target := endpoint.Reader + "/?query=" + url.QueryEscape("SELECT currentUser()")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, http.NoBody)
	if err != nil {
		return err
	}
	response, err := pingClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, tailSize))
	if err == nil && string(answer) != readerUser+"\n" {
		return fmt.Errorf("unexpected answer %q", answer)
	}
	return err
}

// explainStart adds the way out to the failures that a user can mend.
func explainStart(dir, library string, err error) error {
	switch {
	case mentions(err, noSpace, quotaReached):
		return fmt.Errorf("start ClickHouse: the disk that holds %s is full; free some space and run the command again: %w", dir, err)
	case mentions(err, loadFailure):
		return fmt.Errorf("start ClickHouse: %s is not a chDB library that this machine can load: %w\n%s",
			library, err, waysOut(replaceLibrary()))
	case errors.As(err, new(*exitError)) && !mentions(err, portTaken, storeLocked):
		return fmt.Errorf("start ClickHouse in %s, where %w: %w", dir, ErrDamaged, err)
	default:
		return fmt.Errorf("start ClickHouse in %s: %w", dir, err)
	}
}

// mentions matches on text, which is all that other processes leave of an error.
func mentions(err error, phrases ...string) bool {
	if err == nil {
		return false
	}
	message := strings.ToLower(err.Error())
	for _, phrase := range phrases {
		if strings.Contains(message, strings.ToLower(phrase)) {
			return true
		}
	}
	return false
}
