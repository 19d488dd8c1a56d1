package blob

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/scratch"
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

// commit gives the content its name only once it is on disk.
func (f folder) commit(s staged) error {
	if found, err := f.has(s.hash); err != nil || found {
		return err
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
