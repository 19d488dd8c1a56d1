package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Copy copies the folder src to dst, which may exist but must hold none of
// src's names. Permissions and modification times are kept, so that make
// rebuilds only what changes afterwards. Symbolic links are copied as links,
// and special files are left out.
func Copy(src, dst string) error {
	info, err := os.Stat(src)
	if err == nil {
		err = os.MkdirAll(dst, 0o755)
	}
	if err == nil {
		err = copyFolder(src, dst, info)
	}
	if err != nil {
		return fmt.Errorf("copy folder: %w", err)
	}
	return nil
}

func copyFolder(src, dst string, info fs.FileInfo) error {
	children, err := os.ReadDir(src)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := CopyEntry(filepath.Join(src, child.Name()), filepath.Join(dst, child.Name())); err != nil {
			return err
		}
	}
	return errors.Join(os.Chtimes(dst, info.ModTime(), info.ModTime()), os.Chmod(dst, info.Mode().Perm()))
}

// CopyEntry is Copy for one file, link or folder, where dst does not exist.
func CopyEntry(src, dst string) error {
	info, err := os.Lstat(src)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		if err := os.Mkdir(dst, 0o700); err != nil {
			return err
		}
		return copyFolder(src, dst, info)
	case fs.ModeSymlink:
		target, err := os.Readlink(src)
		if err != nil {
			return err
		}
		return os.Symlink(target, dst)
	case 0:
		return copyFile(src, dst, info)
	}
	return nil
}

func copyFile(src, dst string, info fs.FileInfo) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := fill(out, in, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(dst, info.ModTime(), info.ModTime())
}
