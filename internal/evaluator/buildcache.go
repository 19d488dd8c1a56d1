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

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// buildCacheBytes is the size past which the builds used longest ago are removed.
const buildCacheBytes = 20 << 30

// otherProcessPause is how often a job looks whether another process has finished a build.
const otherProcessPause = 50 * time.Millisecond

// buildCache keeps builds on disk. An entry is a folder with "files" in it and, once
// those are whole, a "seal". Whoever uses an entry holds a lock on the folder, so
// one that is unlocked and unsealed was left by a process that died.
type buildCache struct {
	dir   string
	limit int64

	mu       sync.Mutex
	building map[string]chan struct{}
	failed   map[[2]string]error // by entry and attempt
	// unswept is how much has been added since the last sweep.
	unswept int64
}

func newBuildCache(dir string, limit int64) *buildCache {
	return &buildCache{dir: dir, limit: limit, building: map[string]chan struct{}{}, failed: map[[2]string]error{}, unswept: limit}
}

// boot names this run of the machine. Builds are not synced to disk, so one from
// before a restart may be damaged, and is not trusted.
var boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // only Linux has it
	return "boot-" + strings.TrimSpace(string(id))
})

// An entry whose name starts with durable is synced before it is sealed, and so outlives a restart.
const durable = "durable-"

func isDurable(entry string) bool { return strings.HasPrefix(filepath.Base(entry), durable) }

// stamp is what the seal of an entry that can be trusted starts with.
func stamp(entry string) string {
	if isDurable(entry) {
		return "synced"
	}
	return boot()
}

func sealedSize(entry string) (size int64, sealed bool) {
	content, _ := os.ReadFile(filepath.Join(entry, "seal")) // unreadable is unsealed
	_, err := fmt.Sscanf(string(content), stamp(entry)+" %d.", &size)
	return size, err == nil
}

// hold locks an entry with try. It returns nil if there is none, or if another lock is in the way.
func hold(entry string, try func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	lock := flock.New(entry, flock.SetFlag(os.O_RDONLY))
	locked, err := try(lock)
	if locked {
		// The folder may have been removed, and even made again, just before we locked it.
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

// get returns an entry's files, building them if nobody has. If someone is at
// it, it returns only busy, which is closed when it is worth asking again.
func (s *buildCache) get(name, attempt string, build func(string) error) (dir string, release func(), busy <-chan struct{}, err error) {
	entry, err := filepath.Abs(filepath.Join(s.dir, name))
	if err != nil {
		return "", nil, nil, err
	}
	lock, _ := hold(entry, (*flock.Flock).TryRLock) // lead meets the same error
	if _, sealed := sealedSize(entry); lock != nil && !sealed {
		_ = lock.Close()
		lock = nil
	}
	if lock == nil {
		if lock, busy, err = s.lead(entry, attempt, build); lock == nil {
			return "", nil, busy, err
		}
	}
	_ = os.Chtimes(entry, time.Time{}, time.Now()) // only the order of eviction rests on it
	return filepath.Join(entry, "files"), func() { _ = lock.Close() }, nil, nil
}

// lead builds an entry, unless another job does or one has failed for good. It never lets
// go of what it has built, so no sweep can take that before it is used, however large it is.
func (s *buildCache) lead(entry, attempt string, build func(string) error) (shared *flock.Flock, busy <-chan struct{}, err error) {
	s.mu.Lock()
	if err, busy := s.failed[[2]string{entry, attempt}], s.building[entry]; err != nil || busy != nil {
		s.mu.Unlock()
		return nil, busy, err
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
		return nil, pause, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer func() {
		if shared == nil {
			_ = lock.Close()
		}
	}()
	if _, sealed := sealedSize(entry); !sealed {
		if err := s.fill(entry, build); err != nil {
			return nil, nil, err
		}
	}
	if eased, err := lock.TryRLock(); !eased {
		return nil, done, err
	}
	return lock, nil, nil
}

// claim makes an entry and locks it. It returns nil if another process has it.
func (s *buildCache) claim(entry string) (*flock.Flock, error) {
	s.grow(0)
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	// MkdirAll would fail if a sweep removed the entry between its two looks.
	if err := os.Mkdir(entry, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return hold(entry, (*flock.Flock).TryLock)
}

func (s *buildCache) fill(entry string, build func(string) error) error {
	files := filepath.Join(entry, "files")
	if err := tree.Remove(files); err != nil {
		return err
	}
	if err := os.Mkdir(files, 0o755); err != nil {
		return err
	}
	err := build(files)
	if err == nil && isDurable(entry) {
		err = syncFileSystem(files)
	}
	if err != nil {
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
	if err := os.WriteFile(filepath.Join(entry, "seal"), fmt.Appendf(nil, "%s %d.", stamp(entry), size), 0o600); err != nil {
		return err
	}
	s.grow(size)
	return nil
}

// scratch makes an entry that is never sealed.
func (s *buildCache) scratch() (dir string, discard func(), err error) {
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
func (s *buildCache) grow(size int64) {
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
func (s *buildCache) sweep() {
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
		if lock, _ := hold(entry, (*flock.Flock).TryLock); lock != nil {
			// Its build may have ended since the look above.
			if _, sealedNow := sealedSize(entry); sealed || !sealedNow {
				_ = evict(entry)
			}
			_ = lock.Close()
		}
	}
}

// unseal has an entry built again, once its users have let go of it.
func unseal(entry string) error { return os.RemoveAll(filepath.Join(entry, "seal")) }

// evict removes the seal first, so that half an entry is never taken for a whole one.
func evict(entry string) error {
	err := unseal(entry)
	if err == nil && isDurable(entry) {
		err = syncFileSystem(entry)
	}
	if err != nil {
		return err
	}
	return tree.Remove(entry)
}
