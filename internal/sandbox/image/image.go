// Package image keeps the images that jobs run in. One lies in the blob store as
// its config, whose hash is its id, and its uncompressed layers, so any worker can
// unpack it with no registry and no credentials.
package image

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/renameio/v2"

	"github.com/scoreline/scoreline/internal/blob"
)

// ErrUnusable is wrapped by the error of an image that no second try would mend.
var ErrUnusable = errors.New("the image cannot be used")

func unusable(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrUnusable, fmt.Errorf(format, args...))
}

// Store brings images into a blob store.
type Store struct {
	Blobs *blob.Store
	// Dir is for what the store remembers, and for the builder's files.
	Dir string
	// Private is a folder of ours, which is no part of any folder that is read.
	Private string
	Bases   Bases
	// Offline means that no registry is contacted.
	Offline  bool
	Progress io.Writer
}

func parseConfig(raw []byte) (*v1.ConfigFile, error) {
	config, err := v1.ParseConfigFile(bytes.NewReader(raw))
	switch {
	case err != nil:
		return nil, unusable("its config is damaged (%w); save or push it again", err)
	case config.OS != "linux" || config.Architecture != runtime.GOARCH:
		return nil, unusable("it is for %q; use one for linux/%s", config.OS+"/"+config.Architecture, runtime.GOARCH)
	case len(config.RootFS.DiffIDs) > maxLayers:
		return nil, unusable("it has %d layers, and the limit is %d; merge some", len(config.RootFS.DiffIDs), maxLayers)
	}
	return config, nil
}

func loadConfig(ctx context.Context, blobs *blob.Store, id string) (*v1.ConfigFile, error) {
	raw, err := blobs.Bytes(ctx, id)
	if err != nil {
		return nil, err
	}
	return parseConfig(raw)
}

func (s *Store) notePath(key string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// recall returns "" for a key that was never remembered.
func (s *Store) recall(key string) string {
	value, _ := os.ReadFile(s.notePath(key)) // what cannot be read is found out again
	return string(value)
}

func (s *Store) remember(key, value string) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(s.notePath(key), []byte(value), 0o600, renameio.WithTempDir(s.Dir))
}

// whole reports whether all of an image is stored.
func (s *Store) whole(ctx context.Context, id string) (bool, error) {
	if ok, err := s.intact(ctx, id); !ok {
		return false, err
	}
	config, err := loadConfig(ctx, s.Blobs, id)
	if err != nil {
		return false, err
	}
	for _, layer := range config.RootFS.DiffIDs {
		if ok, err := s.intact(ctx, layer.Hex); !ok {
			return false, err
		}
	}
	return true, nil
}

// intact reports whether a blob is stored and undamaged, and removes a damaged
// one. It reads a file only if that has changed since the last look.
func (s *Store) intact(ctx context.Context, hash string) (bool, error) {
	if found, err := s.Blobs.Has(ctx, hash); errors.Is(err, blob.ErrMissing) || err == nil && !found {
		return false, nil
	} else if err != nil {
		return false, err
	}
	path, err := s.Blobs.UncheckedPath(ctx, hash)
	if errors.Is(err, blob.ErrCorrupt) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	key, stamp := "blob "+hash, fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	if s.recall(key) == stamp {
		return true, nil
	}
	if err := readBlob(ctx, path, hash, func(io.Reader) error { return nil }); errors.Is(err, blob.ErrCorrupt) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, s.remember(key, stamp)
}

// readBlob gives a blob's file to read. A damaged file is removed, so that it can
// be stored again, and is reported before whatever read made of it.
func readBlob(ctx context.Context, path, hash string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	content := io.TeeReader(file, io.MultiWriter(cancellable{ctx}, sum))
	readErr := read(content)
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != hash {
		return errors.Join(fmt.Errorf("%w: %s", blob.ErrCorrupt, path), os.Remove(path))
	}
	return readErr
}

// putStream stores what write writes, which must have the given hash.
func (s *Store) putStream(ctx context.Context, hash string, write func(io.Writer) error) error {
	r, w := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		w.CloseWithError(write(w))
	}()
	err := s.Blobs.PutAs(ctx, hash, r)
	r.CloseWithError(err)
	<-written
	return err
}

// isPrivate reports whether an entry of a folder is the store's Private.
func (s *Store) isPrivate(entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return false
	}
	private, _ := os.Stat(s.Private) // what is not there is the same as nothing
	info, _ := entry.Info()
	return os.SameFile(private, info)
}

// cancellable discards what is written to it, and fails once ctx is done.
type cancellable struct {
	ctx context.Context //nolint:containedctx // a Writer takes no context
}

func (c cancellable) Write(p []byte) (int, error) { return len(p), c.ctx.Err() }
