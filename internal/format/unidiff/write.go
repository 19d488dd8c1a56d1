package unidiff

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// Write makes the changes in dir, and cannot reach outside it. Written files
// get the current time, so that make rebuilds them. A folder goes with its last
// file. After an error some of the changes may have been made.
func Write(dir string, changes []Change) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Deletions come first, because a folder may take a deleted file's name.
	for _, c := range changes {
		if !c.Delete {
			continue
		}
		if err := unlink(root, c.Path); err != nil {
			return fmt.Errorf("delete %s: %w", c.Path, err)
		}
		removeEmptyFolders(root, path.Dir(c.Path))
	}
	for _, c := range changes {
		if c.Delete {
			continue
		}
		if err := replace(root, c); err != nil {
			return fmt.Errorf("write %s: %w", c.Path, err)
		}
	}
	return nil
}

// replace makes a new file, as the old one may be read-only or have other hard links.
func replace(root *os.Root, c Change) error {
	mode := fs.FileMode(0o644)
	if c.Executable {
		mode = 0o755
	}
	if err := root.MkdirAll(path.Dir(c.Path), 0o755); err != nil {
		return err
	}
	if err := unlink(root, c.Path); err != nil {
		return err
	}
	if err := root.WriteFile(c.Path, c.Content, mode); err != nil {
		return err
	}
	return root.Chmod(c.Path, mode)
}

func unlink(root *os.Root, name string) error {
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func removeEmptyFolders(root *os.Root, dir string) {
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() || root.Remove(dir) != nil {
			return
		}
	}
}
