package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// Put stores r's content and returns its hash. On return the blob is durable;
// no reader ever sees a part of it, and a failure leaves nothing behind.
// A damaged blob of that name is replaced.
func (s *Store) Put(ctx context.Context, r io.Reader) (hash string, err error) {
	return s.put(ctx, readFrom(r))
}

// PutBytes is Put, and writes nothing if the content is already stored.
func (s *Store) PutBytes(ctx context.Context, content []byte) (string, error) {
	return s.putSeekable(ctx, bytes.NewReader(content))
}

// PutFile is Put for a file's content, and writes nothing if that is already stored.
func (s *Store) PutFile(ctx context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return s.putSeekable(ctx, file)
}

// PutTree stores the archive that tree.Pack makes of fsys.
func (s *Store) PutTree(ctx context.Context, fsys fs.FS, keep func(string, fs.DirEntry) bool) (string, error) {
	return s.put(ctx, func(w io.Writer) error { return tree.Pack(w, fsys, keep) })
}

// CopyFrom copies a blob from source, unless s has it already. The error is
// ErrMissing if source lacks it, and ErrCorrupt if its content has another hash.
func (s *Store) CopyFrom(ctx context.Context, source *Store, hash string) error {
	if found, err := s.holds(ctx, hash); err != nil || found {
		return err
	}
	content, err := source.open(ctx, hash)
	if err != nil {
		return err
	}
	defer content.Close()
	return s.PutAs(ctx, hash, content)
}

// holds is Has for an undamaged blob. One that cannot be read to its end is as well stored again.
func (s *Store) holds(ctx context.Context, hash string) (bool, error) {
	if found, err := s.Has(ctx, hash); err != nil || !found {
		return false, err
	}
	if s.remote == nil {
		return s.local.check(ctx, hash) == nil, ctx.Err()
	}
	content, err := s.remote.Open(ctx, hash)
	return err == nil && readThrough(ctx, content, hash) == nil, ctx.Err()
}

func (s *Store) putSeekable(ctx context.Context, r io.ReadSeeker) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(cancellable{ctx}, sum), r); err != nil {
		return "", fmt.Errorf("store blob: %w", err)
	}
	hash := hex.EncodeToString(sum.Sum(nil))
	switch found, err := s.holds(ctx, hash); {
	case err != nil:
		return "", fmt.Errorf("store blob: %w", err)
	case found:
		return hash, nil
	}
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return "", fmt.Errorf("store blob: %w", err)
	}
	return s.Put(ctx, r)
}

func (s *Store) put(ctx context.Context, write func(io.Writer) error) (string, error) {
	staging := s.local
	if staging == "" {
		staging = folder(os.TempDir())
	}
	blob, err := staging.stage(ctx, write)
	if err != nil {
		return "", fmt.Errorf("store blob: %w", err)
	}
	defer blob.discard()
	if s.remote != nil {
		err = s.upload(ctx, blob.hash, blob.file)
	}
	if err == nil && s.local != "" {
		err = s.local.commit(ctx, blob)
	}
	if err != nil {
		return "", fmt.Errorf("store blob: %w", err)
	}
	return blob.hash, nil
}

func (s *Store) upload(ctx context.Context, hash string, file *os.File) error {
	if found, err := s.holds(ctx, hash); err != nil || found {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return s.remote.Put(ctx, hash, file)
}

// PutAs is Put for content that must have a given hash, or else is ErrCorrupt.
func (s *Store) PutAs(ctx context.Context, hash string, r io.Reader) error {
	_, err := s.Put(ctx, verify(r, hash))
	return err
}

func readFrom(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// cancellable discards what is written to it, and fails once ctx is done.
type cancellable struct{ ctx context.Context }

func (c cancellable) Write(p []byte) (int, error) { return len(p), c.ctx.Err() }
