package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRemoveCopesWithMoreLevelsThanDescriptors(t *testing.T) {
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	top, outside := filepath.Join(t.TempDir(), "top"), t.TempDir()
	succeed(errors.Join(os.Mkdir(top, 0o700), os.WriteFile(filepath.Join(outside, "kept"), nil, 0o600)))
	dir, err := openFolder(unix.AT_FDCWD, top)
	succeed(err)
	for range 1000 {
		fd := int(dir.Fd())
		succeed(errors.Join(unix.Mkdirat(fd, "locked", 0), unix.Mkdirat(fd, "deeper", 0o700), unix.Symlinkat(outside, fd, "link")))
		inner, err := openFolder(fd, "deeper")
		succeed(errors.Join(err, dir.Chmod(0o500), dir.Close()))
		dir = inner
	}
	var limit unix.Rlimit
	succeed(errors.Join(dir.Close(), unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)))
	succeed(unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 100, Max: limit.Max}))
	succeed(errors.Join(Remove(top), unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)))
	if _, err := os.Lstat(top); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
	_, err = os.Stat(filepath.Join(outside, "kept"))
	succeed(err)
}
