package evaluator

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/tree"
)

// shelfBytes is the size past which the builds used longest ago are removed.
const shelfBytes = 20 << 30

// otherProcessPause is how often a job looks whether another process has finished a build.
const otherProcessPause = 50 * time.Millisecond

// shelf keeps builds on disk. An entry is a folder with "files" in it and, once
// those are whole, a "seal". Whoever uses an entry holds a lock on the folder, so
// one that is unlocked and unsealed was left by a process that died.
type shelf struct {
	dir   string
	limit int64

	mu       sync.Mutex
	building map[string]chan struct{}
	failed   map[[2]string]error // by entry and attempt
	// unswept is how much has been added since the last sweep.
	unswept int64
}

func newShelf(dir string, limit int64) *shelf {
	return &shelf{dir: dir, limit: limit, building: map[string]chan struct{}{}, failed: map[[2]string]error{}, unswept: limit}
}

// boot names this run of the machine. Builds are not synced to disk, so one from
// before a restart may be damaged, and is not trusted.
var boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // only Linux has it
	return "boot-" + strings.TrimSpace(string(id))
})

func sealedSize(entry string) (size int64, sealed bool) {
	content, _ := os.ReadFile(filepath.Join(entry, "seal")) // unreadable is unsealed
	_, err := fmt.Sscanf(string(content), boot()+" %d.", &size)
	return size, err == nil
}

func lockOf(entry string) *flock.Flock { return flock.New(entry, flock.SetFlag(os.O_RDONLY)) }

// get returns an entry's files, building them if nobody has. If someone is at
// it, it returns only busy, which is closed when it is worth asking again.
func (s *shelf) get(name, attempt string, build func(string) error) (dir string, release func(), busy <-chan struct{}, err error) {
	entry, err := filepath.Abs(filepath.Join(s.dir, name))
	for err == nil {
		lock := lockOf(entry)
		if shared, _ := lock.TryRLock(); shared { // it fails if there is no entry
			if _, sealed := sealedSize(entry); sealed {
				_ = os.Chtimes(entry, time.Time{}, time.Now()) // only the order of eviction rests on it
				return filepath.Join(entry, "files"), func() { _ = lock.Close() }, nil, nil
			}
		}
		_ = lock.Close()
		if busy, err = s.lead(entry, attempt, build); busy != nil {
			break
		}
	}
	return "", nil, busy, err
}

// lead builds an entry, unless another job does or one has failed for good.
func (s *shelf) lead(entry, attempt string, build func(string) error) (busy <-chan struct{}, err error) {
	s.mu.Lock()
	if err, busy := s.failed[[2]string{entry, attempt}], s.building[entry]; err != nil || busy != nil {
		s.mu.Unlock()
		return busy, err
	}
	done := make(chan struct{})
	s.building[entry] = done
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if isLasting(err) {
			s.failed[[2]string{entry, attempt}] = err
		}
		delete(s.building, entry)
		close(done)
	}()

	lock, err := s.claim(entry)
	if lock == nil && err == nil {
		pause := make(chan struct{})
		time.AfterFunc(otherProcessPause, func() { close(pause) })
		return pause, nil
	} else if err != nil {
		return nil, err
	}
	defer lock.Close()
	if _, sealed := sealedSize(entry); sealed {
		return nil, nil
	}
	return nil, s.fill(entry, build)
}

// claim makes an entry and locks it. It returns nil if another process has it.
func (s *shelf) claim(entry string) (*flock.Flock, error) {
	s.grow(0)
	if err := os.MkdirAll(entry, 0o700); err != nil {
		return nil, err
	}
	lock := lockOf(entry)
	locked, err := lock.TryLock()
	if locked {
		// A sweep may have removed the folder just before we locked it.
		held, _ := lock.Stat()
		if there, _ := os.Stat(entry); os.SameFile(held, there) {
			return lock, nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return nil, errors.Join(err, lock.Close())
}

func (s *shelf) fill(entry string, build func(string) error) error {
	files := filepath.Join(entry, "files")
	if err := tree.Remove(files); err != nil {
		return err
	}
	if err := os.Mkdir(files, 0o755); err != nil {
		return err
	}
	if err := build(files); err != nil {
		return errors.Join(err, tree.Remove(entry))
	}
	var size int64
	_ = filepath.WalkDir(files, func(_ string, d fs.DirEntry, err error) error {
		if err == nil { // the size need only be roughly right
			if info, err := d.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	s.grow(size)
	return os.WriteFile(filepath.Join(entry, "seal"), fmt.Appendf(nil, "%s %d.", boot(), size), 0o600)
}

// scratch makes an entry that is never sealed.
func (s *shelf) scratch() (dir string, discard func(), err error) {
	for {
		entry, err := filepath.Abs(filepath.Join(s.dir, "scratch-"+rand.Text()))
		if err != nil {
			return "", nil, err
		}
		lock, err := s.claim(entry)
		if err != nil {
			return "", nil, err
		}
		if lock != nil {
			dir = filepath.Join(entry, "files")
			// What cannot be removed now is left to a sweep.
			return dir, func() { _ = errors.Join(tree.Remove(entry), lock.Close()) }, os.Mkdir(dir, 0o755)
		}
	}
}

// grow notes new bytes, and sweeps at first use and after each tenth of the limit.
func (s *shelf) grow(size int64) {
	s.mu.Lock()
	s.unswept += size
	due := s.unswept >= s.limit/10
	if due {
		s.unswept = 0
	}
	s.mu.Unlock()
	if due {
		s.sweep()
	}
}

// sweep removes the entries that nobody uses and that are unsealed or past the
// limit. It is only housekeeping, so it passes over whatever fails.
func (s *shelf) sweep() {
	listing, _ := os.ReadDir(s.dir)
	var entries []fs.FileInfo
	for _, d := range listing {
		if info, err := d.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range entries {
		entry := filepath.Join(s.dir, info.Name())
		size, sealed := sealedSize(entry)
		if total += size; sealed && total <= s.limit {
			continue
		}
		lock := lockOf(entry)
		if unused, _ := lock.TryLock(); unused {
			// The seal goes first, so that half an entry is never taken for a whole one.
			if err := os.RemoveAll(filepath.Join(entry, "seal")); err == nil {
				_ = tree.Remove(entry)
			}
		}
		_ = lock.Close()
	}
}
