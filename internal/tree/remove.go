package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Remove deletes dir and all that is in it, including folders that were made
// unreadable or read-only. A missing dir is no error.
func Remove(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	unlock(dir)
	return os.RemoveAll(dir)
}

// unlock reports nothing: the removal that follows names what stayed locked.
func unlock(dir string) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	_ = os.Chmod(dir, 0o700)
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		unlock(filepath.Join(dir, child.Name()))
	}
}
