// Package wholefile writes files that appear complete or not at all.
package wholefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/scoreline/scoreline/internal/blob/scratch"
)

// Write has fill write a temporary file beside path, whose name starts with
// a dot and that of path, and then renames it. On success the file is durable;
// on failure path is as it was, and the temporary file is gone.
func Write(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a folder, a link or a device; name an ordinary file", path)
	}
	dir := filepath.Dir(path)
	scratch.Sweep(dir)
	name := filepath.Base(path)
	file, err := scratch.NewFile(dir, fmt.Sprintf(".%.50s", name), perm)
	if err != nil {
		return explain(path, err)
	}
	defer file.Close()
	defer os.Remove(file.Name())
	out := bufio.NewWriterSize(file, 256<<10)
	fillErr := fill(out)
	// The buffer's error sticks, so it is known even if fill lost or reworded it.
	if err := out.Flush(); err != nil {
		return explain(path, err)
	}
	if fillErr != nil {
		return fillErr
	}
	if err := file.Sync(); err != nil {
		return explain(path, err)
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return explain(path, err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// explain leaves out the name of the temporary file.
func explain(path string, err error) error {
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		err = cause
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return fmt.Errorf("%s was not written: there is no room for it (%w). Free some space, or name another place", path, err)
	}
	return fmt.Errorf("%s was not written: %w", path, err)
}
