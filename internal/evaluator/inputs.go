package evaluator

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
	"strings"
)

// Unpacked returns a shared folder that holds an archive's files, which arrange has been given first.
// If the job goes badly the folder is checked, and unpacked afresh if it has changed.
func (w *Work) Unpacked(ctx context.Context, hash string, arrange func(dir string) error) (string, error) {
	if dir, ok := w.inputs[hash]; ok {
		return dir, nil
	}
	dir, err := w.Shared(ctx, []string{"unpacked", hash}, func(dir string) error {
		if err := w.Blobs.Unpack(ctx, hash, dir); err != nil {
			return err
		}
		if err := arrange(dir); err != nil {
			return err
		}
		sum, err := digest(dir)
		return errors.Join(err, os.WriteFile(digestFile(dir), sum, 0o600))
	})
	if err == nil {
		w.inputs[hash] = dir
	}
	return dir, err
}

func digestFile(dir string) string { return filepath.Join(filepath.Dir(dir), "digest") }

func (w *Work) checkInputs() error {
	for hash, dir := range w.inputs {
		want, _ := os.ReadFile(digestFile(dir)) // unreadable is damaged
		if got, err := digest(dir); err != nil || !bytes.Equal(got, want) {
			return errors.Join(fmt.Errorf("the unpacked copy of %s is damaged", hash), err, unseal(filepath.Dir(dir)))
		}
	}
	return nil
}

// digest hashes the names and contents of a folder's regular files.
func digest(dir string) ([]byte, error) {
	sum := sha256.New()
	err := filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(sum, file)
		fmt.Fprintf(sum, "%q %d\n", strings.TrimPrefix(name, dir), size)
		return err
	})
	return sum.Sum(nil), err
}
