// Package blob stores contents under their SHA-256, in a folder or an S3
// bucket. The layout is flat, <folder or prefix>/<hash>, as is that of an AIxCC
// organiser's objects, so those can be opened as a source for CopyFrom.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/blob/tree"
)

var (
	// ErrMissing means that the store has no blob of that name. A name that is
	// not a lower-case hex SHA-256 is missing from every store.
	ErrMissing = errors.New("blob is missing")
	// ErrCorrupt means that a blob's content does not have the hash it is named by.
	ErrCorrupt = errors.New("blob is corrupt")
)

// Store is safe for concurrent use, also by several processes.
type Store struct {
	local  folder // the store itself, or the copies of remote's blobs; "" keeps none
	remote Remote // nil for a folder store
}

// Remote keeps blobs on another machine.
type Remote interface {
	Has(ctx context.Context, hash string) (bool, error)
	// Open returns ErrMissing for a blob that is not there.
	Open(ctx context.Context, hash string) (io.ReadCloser, error)
	// Put uploads a whole file, from its start.
	Put(ctx context.Context, hash string, file *os.File) error
}

// Over returns a store that keeps copies of a remote's blobs in a folder.
func Over(remote Remote, cacheDir string) (*Store, error) {
	scratch.Sweep(cacheDir)
	dir, err := filepath.Abs(cacheDir)
	return &Store{local: folder(dir), remote: remote}, err
}

// Open opens a folder, which the first write creates, or s3://bucket/prefix. It
// does no network I/O. cacheDir holds local copies of S3 blobs; without one,
// reads are streamed and Path fails.
func Open(ctx context.Context, url, cacheDir string) (*Store, error) {
	var store Store
	dir := url
	switch scheme, location, isURL := strings.Cut(url, "://"); {
	case isURL && strings.EqualFold(scheme, "s3"):
		remote, err := openBucket(ctx, location)
		if err != nil {
			return nil, fmt.Errorf("open blob store %s: %w", url, err)
		}
		store.remote, dir = remote, cacheDir
	case isURL || url == "":
		return nil, fmt.Errorf("blob store %q is neither a folder nor s3://bucket/prefix", url)
	}
	if dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return nil, fmt.Errorf("open blob store %s: %w", url, err)
		}
		store.local = folder(dir)
		scratch.Sweep(dir)
	}
	return &store, nil
}

// Has reports whether the store itself, not its cache, holds the blob.
func (s *Store) Has(ctx context.Context, hash string) (bool, error) {
	if err := checkName(hash); err != nil {
		return false, err
	}
	if s.remote != nil {
		return s.remote.Has(ctx, hash)
	}
	return s.local.has(hash)
}

// Path returns the absolute path of a local file with the blob's content, verified against
// the hash, which the caller must not change. A damaged copy is downloaded again.
func (s *Store) Path(ctx context.Context, hash string) (string, error) {
	if err := checkName(hash); err != nil {
		return "", err
	}
	switch err := s.local.check(ctx, hash); {
	case err == nil:
		return s.local.path(hash), nil
	case s.remote == nil || !errors.Is(err, ErrMissing) && !errors.Is(err, ErrCorrupt):
		return "", err
	}
	return s.download(ctx, hash)
}

// UncheckedPath is Path for a caller that verifies the content as it reads it.
func (s *Store) UncheckedPath(ctx context.Context, hash string) (string, error) {
	if err := checkName(hash); err != nil {
		return "", err
	}
	switch found, err := s.local.has(hash); {
	case err != nil:
		return "", err
	case found:
		return s.local.path(hash), nil
	case s.remote == nil:
		return "", fmt.Errorf("%w: %s", ErrMissing, s.local.path(hash))
	}
	return s.download(ctx, hash)
}

func (s *Store) download(ctx context.Context, hash string) (string, error) {
	if s.local == "" {
		return "", fmt.Errorf("blob %s has no local path: the store was opened without a cache folder", hash)
	}
	body, err := s.remote.Open(ctx, hash)
	if err != nil {
		return "", err
	}
	defer body.Close()
	download, err := s.local.stage(ctx, readFrom(verify(body, hash)))
	if err != nil {
		return "", fmt.Errorf("download blob %s: %w", hash, err)
	}
	defer download.discard()
	if err := s.local.commit(ctx, download); err != nil {
		return "", fmt.Errorf("download blob %s: %w", hash, err)
	}
	return s.local.path(hash), nil
}

// Bytes returns the blob's content, verified against the hash.
func (s *Store) Bytes(ctx context.Context, hash string) ([]byte, error) {
	content, err := s.open(ctx, hash)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(verify(content, hash))
}

// Unpack extracts the blob, an archive, into dir with tree's default limits.
// After an error, ErrCorrupt included, dir may hold a part of it.
func (s *Store) Unpack(ctx context.Context, hash, dir string) error {
	content, err := s.open(ctx, hash)
	if err != nil {
		return err
	}
	defer content.Close()
	verified := verify(content, hash)
	unpackErr := tree.Unpack(io.TeeReader(verified, cancellable{ctx}), dir, tree.Limits{})
	// Damage explains a bad archive, so it is reported first.
	if _, err := io.Copy(cancellable{ctx}, verified); err != nil {
		return err
	}
	if unpackErr != nil {
		return fmt.Errorf("blob %s: %w", hash, unpackErr)
	}
	return nil
}

// open returns content that is still to be verified.
func (s *Store) open(ctx context.Context, hash string) (io.ReadCloser, error) {
	if err := checkName(hash); err != nil {
		return nil, err
	}
	if s.local == "" {
		return s.remote.Open(ctx, hash)
	}
	if s.remote != nil {
		if _, err := s.Path(ctx, hash); err != nil {
			return nil, err
		}
	}
	return s.local.open(hash)
}
