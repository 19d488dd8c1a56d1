package blob

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob/scratch"
)

// folder holds blobs as files. The empty folder holds none.
type folder string

func (f folder) path(hash string) string { return filepath.Join(string(f), hash) }

func (f folder) has(hash string) (bool, error) {
	if f == "" {
		return false, nil
	}
	info, err := os.Stat(f.path(hash))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Mode().IsRegular(), err
}

func (f folder) open(hash string) (io.ReadCloser, error) {
	if found, err := f.has(hash); err != nil {
		return nil, err
	} else if !found {
		return nil, fmt.Errorf("%w: %s", ErrMissing, f.path(hash))
	}
	return os.Open(f.path(hash))
}

// check returns nil if the folder holds the blob, undamaged.
func (f folder) check(ctx context.Context, hash string) error {
	content, err := f.open(hash)
	if err != nil {
		return err
	}
	return readThrough(ctx, content, hash)
}

// staged is content in a temporary file, whose name no hash can have.
type staged struct {
	file *os.File
	hash string
}

func (f folder) stage(ctx context.Context, write func(io.Writer) error) (staged, error) {
	if err := makeDurably(string(f)); err != nil {
		return staged{}, err
	}
	file, err := scratch.NewFile(string(f), ".put", 0o600)
	if err != nil {
		return staged{}, err
	}
	sum := sha256.New()
	w := bufio.NewWriterSize(io.MultiWriter(cancellable{ctx}, file, sum), 64<<10)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	if err != nil {
		staged{file: file}.discard()
		return staged{}, err
	}
	return staged{file, hex.EncodeToString(sum.Sum(nil))}, nil
}

// commit gives the content its name only once it is on disk. It replaces a damaged blob.
func (f folder) commit(ctx context.Context, s staged) error {
	if f.check(ctx, s.hash) == nil {
		return nil
	}
	if err := errors.Join(s.file.Chmod(0o644), s.file.Sync()); err != nil {
		return err
	}
	if err := os.Rename(s.file.Name(), f.path(s.hash)); err != nil {
		return err
	}
	return syncFolder(string(f))
}

// discard is harmless after commit.
func (s staged) discard() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// makeDurably creates dir and its parents so that they survive a power cut.
func makeDurably(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDurably(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
