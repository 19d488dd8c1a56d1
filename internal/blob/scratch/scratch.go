// Package scratch makes temporary files and folders that do not outlast a killed
// process for long. Their maker holds a lock on each, which the kernel drops
// however the process ends, and Sweep removes those that nobody holds.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

const nameFormat = "%s-scoreline-tmp-%012x"

var ours = regexp.MustCompile(`-scoreline-tmp-[0-9a-f]{12}$`)

// SweepSystem sweeps the system's temporary folder, once in a process's life.
var SweepSystem = sync.OnceFunc(func() { Sweep(os.TempDir()) })

// Folder is a private folder in the system's temporary folder.
type Folder struct {
	Path string
	lock *os.File
}

// NewFolder makes a folder whose name starts with purpose.
func NewFolder(purpose string) (*Folder, error) {
	SweepSystem()
	lock, err := claim(os.TempDir(), purpose, func(path string) (*os.File, error) {
		if err := os.Mkdir(path, 0o700); err != nil {
			return nil, err
		}
		dir, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errSwept
		}
		return dir, err
	})
	if err != nil {
		return nil, err
	}
	return &Folder{lock.Name(), lock}, nil
}

// Remove deletes the folder and all that is in it.
func (f *Folder) Remove() error {
	defer f.lock.Close()
	return tree.Remove(f.Path)
}

// Discard is Remove for a caller that leaves any failure to a later sweep.
func (f *Folder) Discard() { _ = f.Remove() }

// NewFile makes a file in dir whose name starts with prefix. Rename or remove it before closing it.
func NewFile(dir, prefix string, perm fs.FileMode) (*os.File, error) {
	return claim(dir, prefix, func(path string) (*os.File, error) {
		return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	})
}

var errSwept = errors.New("it was swept away")

// claim starts again if a sweep comes between making and locking.
func claim(dir, prefix string, create func(path string) (*os.File, error)) (*os.File, error) {
	for {
		path := filepath.Join(dir, fmt.Sprintf(nameFormat, prefix, rand.Uint64N(1<<48)))
		file, err := create(path)
		if errors.Is(err, fs.ErrExist) || errors.Is(err, errSwept) {
			continue
		} else if err != nil {
			return nil, err
		}
		// A file system that has no locks refuses a sweep's too.
		taken := errors.Is(lock(file), syscall.EWOULDBLOCK)
		if _, err := os.Lstat(path); !taken && !errors.Is(err, fs.ErrNotExist) {
			return file, nil
		}
		_ = file.Close()
	}
}

func lock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// Sweep removes from dir what this user's ended processes left there. What it
// cannot remove is left for the next sweep.
func Sweep(dir string) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	defer folder.Close()
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024)
		for _, name := range names {
			if ours.MatchString(name) {
				removeAbandoned(filepath.Join(dir, name))
			}
		}
	}
}

func removeAbandoned(path string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) == os.Geteuid() && lock(file) == nil {
		_ = tree.Remove(path)
	}
}
