package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	cgroupRoot   = "/sys/fs/cgroup"
	cgroupPrefix = "scoreline-run-"
)

// hierarchy is our own memory cgroup. Runs nest under it, so its limits still hold for them.
type hierarchy struct {
	dir string
	v2  bool
}

// ownHierarchy returns nil unless we can make memory cgroups.
var ownHierarchy = sync.OnceValue(func() *hierarchy {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		controllers, path := parseMembership(line)
		if controllers != "" && controllers != "memory" {
			continue
		}
		h := &hierarchy{dir: filepath.Join(cgroupRoot, controllers, path), v2: controllers == ""}
		if h.v2 && h.delegate() != nil {
			continue
		}
		if group, err := h.create(1 << 30); err == nil && errors.Join(group.entry.Close(), group.remove()) == nil {
			h.sweep()
			return h
		}
	}
	return nil
})

// parseMembership reads a line of /proc/self/cgroup. Version 2 names no controllers.
func parseMembership(line string) (controllers, path string) {
	_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
	controllers, path, _ = strings.Cut(rest, ":")
	return controllers, path
}

// delegate turns on memory control below a v2 cgroup. Such a cgroup may hold no
// process itself, so if we are its only one we move to a child.
func (h *hierarchy) delegate() error {
	if !slices.Contains(readWords(h.dir, "cgroup.controllers"), "memory") {
		return errors.ErrUnsupported
	}
	if slices.Equal(readWords(h.dir, "cgroup.procs"), []string{strconv.Itoa(os.Getpid())}) {
		leaf := filepath.Join(h.dir, "scoreline")
		if err := errors.Join(os.MkdirAll(leaf, 0o755), writeSetting(leaf, "cgroup.procs", "0")); err != nil {
			return err
		}
	}
	return writeSetting(h.dir, "cgroup.subtree_control", "+memory")
}

// sweep removes what killed processes left. The kernel refuses to remove a cgroup in use.
func (h *hierarchy) sweep() {
	dirs, _ := filepath.Glob(filepath.Join(h.dir, cgroupPrefix+"*"))
	for _, dir := range dirs {
		var pid int
		if _, err := fmt.Sscanf(filepath.Base(dir), cgroupPrefix+"%d-", &pid); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = syscall.Rmdir(dir)
		}
	}
}

// cgroup limits the memory of one run.
type cgroup struct {
	hierarchy
	limit int64
	// entry takes in whoever writes 0 to it.
	entry *os.File
}

func (h *hierarchy) create(limit int64) (*cgroup, error) {
	dir, err := os.MkdirTemp(h.dir, fmt.Sprintf("%s%d-", cgroupPrefix, os.Getpid()))
	if err != nil {
		return nil, err
	}
	g := &cgroup{hierarchy: hierarchy{dir, h.v2}, limit: limit}
	bytes := strconv.FormatInt(limit, 10)
	// Moving one thread, through tasks, spares v1 a lock on the whole machine.
	memory, swap, swapBytes, entry := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", bytes, "tasks"
	if h.v2 {
		memory, swap, swapBytes, entry = "memory.max", "memory.swap.max", "0", "cgroup.procs"
	}
	if err = writeSetting(dir, memory, bytes); err == nil {
		err = ignoreMissing(writeSetting(dir, swap, swapBytes))
	}
	if err == nil {
		g.entry, err = os.OpenFile(filepath.Join(dir, entry), os.O_WRONLY, 0)
	}
	if err != nil {
		return nil, errors.Join(err, g.remove())
	}
	return g, nil
}

var errMachineMemory = errors.New("the machine ran out of memory, and ended a process that was within its limit")

// killedForMemory counts the processes that the kernel has ended for want of memory, in any cgroup.
func killedForMemory() int64 {
	return (&cgroup{hierarchy: hierarchy{dir: "/proc"}}).counter("vmstat", "oom_kill")
}

func (e Exit) failedWithinLimits() bool { return !e.OK() && e.Exceeded == "" }

// blame marks the processes that the limit ended. If it ended only a child, the largest process takes the blame.
func (g *cgroup) blame(exits []Exit) error {
	events := "memory.oom_control"
	if g.v2 {
		events = "memory.events"
	}
	if g.counter(events, "oom_kill") == 0 {
		return nil
	}
	if g.v2 && g.counter(events, "oom") == 0 || !g.v2 && g.counter("memory.max_usage_in_bytes", "") < g.limit/4*3 {
		return errMachineMemory
	}
	largest, blamed := 0, false
	for i, e := range exits {
		if e.Signal == syscall.SIGKILL && e.Exceeded == "" {
			exits[i].Exceeded, blamed = MemoryLimit, true
		}
		if e.PeakBytes > exits[largest].PeakBytes {
			largest = i
		}
	}
	if !blamed {
		exits[largest].Exceeded = MemoryLimit
	}
	return nil
}

// counter reads the number after key, or the first number if the file has no such key.
func (g *cgroup) counter(file, key string) int64 {
	words := append(readWords(g.dir, file), "0")
	n, _ := strconv.ParseInt(words[slices.Index(words, key)+1], 10, 64)
	return n
}

// remove first ends whatever is left, as there may be when an unconfined payload has killed its supervisor.
func (g *cgroup) remove() error {
	return backoff.Retry(func() error {
		err := syscall.Rmdir(g.dir)
		if !errors.Is(err, syscall.EBUSY) {
			return backoff.Permanent(err)
		}
		for _, word := range readWords(g.dir, "cgroup.procs") {
			if pid, _ := strconv.Atoi(word); pid > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		return err
	}, backoff.NewExponentialBackOff(backoff.WithInitialInterval(time.Millisecond), backoff.WithMaxElapsedTime(grace)))
}

func readWords(dir, file string) []string {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	return strings.Fields(string(data))
}

func writeSetting(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}
