package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

const (
	// A run leaves a disk this much, or half of what was free at its start if that is less.
	reserveBytes = 1 << 30
	reserveFiles = 10_000
	// maxPathBytes keeps what a run leaves for us to copy within PATH_MAX, with our own folders before it.
	maxPathBytes = 3000
	// diskTick is the time between two looks at the free space, and countPause the least between two routine counts.
	diskTick   = 10 * time.Millisecond
	countPause = time.Second
)

var errDiskLow = fmt.Errorf("a program within its limits was ended, as the worker's disk is nearly full: %w", unix.ENOSPC)

// usage is an amount of a file system.
type usage struct{ bytes, files int64 }

func (u usage) plus(v usage) usage { return usage{u.bytes + v.bytes, u.files + v.files} }

// usageOf counts holes and each name of a file in full, as a copy would.
func usageOf(e *tree.Entry) usage { return usage{max(e.Stat.Size, e.Stat.Blocks*512), 1} }

func measure(dir string) (sum usage, err error) {
	err = tree.Traverse(dir, func(e *tree.Entry) error {
		sum = sum.plus(usageOf(e))
		return nil
	}, nil)
	return sum, err
}

func freeSpace(dir string) (usage, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return usage{int64(stat.Bavail) * int64(stat.Bsize), int64(stat.Ffree)}, err //nolint:unconvert // narrower on darwin
}

// disk is a file system that a run writes to.
type disk struct {
	dir           string
	reserve, free usage
}

// diskWatch holds a run's folders on disk to its limits. An ordinary user can set no quota, so it
// reads the free space often, and counts the folders when enough has gone for a limit to be passed.
type diskWatch struct {
	// dirs says of each folder whether it is a branch, which is never copied.
	dirs  map[string]bool
	disks map[uint64]*disk
	// most is what the folders may hold, and atWorst what they would if all that the disks lost since the last count were theirs.
	most, atWorst usage
	over          Limit
	low           bool
}

func newDiskWatch(limits Limits) *diskWatch {
	return &diskWatch{dirs: map[string]bool{}, disks: map[uint64]*disk{}, most: usage{limits.DiskBytes, limits.Files}}
}

// addMounts watches the writable mounts. What a branch has gained in earlier runs counts.
func (w *diskWatch) addMounts(mounts []Mount) (err error) {
	for _, m := range mounts {
		switch {
		case !m.Writable || m.memoryBytes != 0:
		case m.overlaid():
			err = errors.Join(err, w.add(m.branch.path(supervisor.UpperDir), m.branch))
		case m.branch != nil:
			err = errors.Join(err, w.add(m.branch.path(supervisor.MergedDir), m.branch))
		case !slices.ContainsFunc(mounts, func(o Mount) bool { return o.Writable && o.Source != m.Source && under(m.Source, o.Source) }):
			err = errors.Join(err, w.add(m.Source, nil))
		}
	}
	return err
}

func (w *diskWatch) add(dir string, branch *Branch) (err error) {
	if _, known := w.dirs[dir]; known {
		return nil
	}
	var held usage
	if branch != nil {
		held = branch.fresh
	} else if held, err = measure(dir); err != nil {
		return err
	}
	w.dirs[dir], w.most, w.atWorst = branch != nil, w.most.plus(held), w.atWorst.plus(held)
	device, _ := ownDevice(dir)
	free, err := freeSpace(dir)
	w.disks[device] = &disk{dir, usage{min(reserveBytes, free.bytes/2), min(reserveFiles, free.files/2)}, free}
	return err
}

// start calls end once a limit is passed or a disk is down to its reserve. Its result ends the watch.
func (w *diskWatch) start(end func() error) (stop func()) {
	if len(w.dirs) == 0 {
		return func() {}
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticks, due := time.Tick(diskTick), time.Now().Add(countPause)
		for !w.low && w.over == "" {
			select {
			case <-stopped:
				return
			case <-ticks:
			}
			w.look()
			if begun, suspect := time.Now(), w.passed(w.atWorst) != ""; !w.low && (suspect || begun.After(due)) {
				_ = w.count(true, suspect) // the payload changes the folders meanwhile, and the last count is exact
				due = time.Now().Add(max(countPause, 20*time.Since(begun)))
			}
		}
		_ = end()
	}()
	return func() { close(stopped); <-done }
}

func (w *diskWatch) look() {
	for _, d := range w.disks {
		if free, err := freeSpace(d.dir); err == nil {
			w.atWorst = w.atWorst.plus(usage{max(d.free.bytes-free.bytes, 0), max(d.free.files-free.files, 0)})
			w.low = w.low || free.bytes < d.reserve.bytes || free.files < d.reserve.files
			d.free = free
		}
	}
}

func (w *diskWatch) passed(u usage) Limit {
	switch {
	case u.files > w.most.files:
		return FilesLimit
	case u.bytes > w.most.bytes:
		return DiskLimit
	}
	return ""
}

// count adds up the folders. A running program may rely on a folder being locked, so one is opened only if unlock says so.
func (w *diskWatch) count(running, unlock bool) (err error) {
	const entriesPerLook = 512
	var sum usage
	whole := true
	for dir, branch := range w.dirs {
		err = errors.Join(err, tree.Traverse(dir, func(e *tree.Entry) error {
			if sum = sum.plus(usageOf(e)); running && sum.files%entriesPerLook == 0 {
				w.look()
			}
			if !running && !branch && e.PathBytes > maxPathBytes {
				w.over = DepthLimit
			}
			if limit := w.passed(sum); limit != "" {
				w.over = limit
				return fs.SkipAll
			}
			switch {
			case running && w.low:
				return fs.SkipAll
			case !e.IsDir() || e.Stat.Mode&0o500 == 0o500 || os.Geteuid() == 0:
				return nil
			case unlock:
				return chmodNoFollow(e.Dir, e.Name, uint32(e.Stat.Mode)&0o1777|0o500) //nolint:unconvert // narrower on darwin
			}
			whole = false
			return fs.SkipDir
		}, nil))
	}
	if whole && err == nil {
		w.atWorst = sum
	}
	return err
}

// blame marks the processes of a run that has passed a limit. It is called once they and the watch have ended.
func (w *diskWatch) blame(exits []Exit) error {
	if w.over == "" {
		if err := w.count(false, true); err != nil && w.over == "" {
			return fmt.Errorf("count what the program wrote: %w", err)
		}
	}
	if w.low && (w.over == "" || w.over == DepthLimit) {
		return errDiskLow
	}
	for i := range exits {
		if exits[i].Exceeded == "" {
			exits[i].Exceeded = w.over
		}
	}
	return nil
}
