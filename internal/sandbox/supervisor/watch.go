package supervisor

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

// task is one process, as /proc last showed it.
type task struct {
	job                      *job
	parent, session, threads int
	cpu, childCPU, waited    time.Duration
	resident                 int64
	stopped                  bool
}

// enforce stops the jobs that are over a limit.
func (s *supervisor) enforce() {
	s.sample()
	s.enforceFiles()
	threads, largest := 0, s.jobs[0]
	for _, t := range s.tasks {
		threads += t.threads
		s.report.Stopped = s.report.Stopped || t.stopped
	}
	for _, j := range s.jobs {
		switch {
		case max(j.CPU, j.sampledCPU) > s.CPU:
			s.stop(j, OverCPU)
		case j.running() && j.Over == Within && time.Since(j.started) > s.Wall:
			s.report.Starved = s.report.Starved || s.waited+s.threadsWaited() > s.Wall/10
			s.stop(j, OverWall)
		case j.Over != Within, !s.OwnUser && threads > s.Processes:
			s.stop(j, Within)
		}
		if j.resident > largest.resident {
			largest = j
		}
	}
	if s.WatchMemory && s.overMemory() {
		s.stop(largest, OverMemory)
	}
}

// sample finds our descendants and adds up what each job has used.
func (s *supervisor) sample() {
	all := map[int]task{}
	children := map[int][]int{}
	entries, _ := names("/proc")
	for _, name := range entries {
		if name[0] < '0' || name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		if t, ok := readTask(name); ok {
			all[pid] = t
			children[t.parent] = append(children[t.parent], pid)
		}
	}
	found := map[int]task{}
	cpu := map[*job]time.Duration{}
	for _, j := range s.jobs {
		j.resident = 0
	}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		t, before := all[pid], s.tasks[pid]
		if t.job = found[t.parent].job; t.job == nil {
			t.job = s.owner(pid, &t)
		}
		t.waited = runQueueWait("/proc/" + strconv.Itoa(pid))
		s.waited += max(t.waited-before.waited, 0)
		t.job.sampledCPU += max(t.cpu-before.cpu, 0)
		t.job.resident += t.resident
		t.job.PeakBytes = max(t.job.PeakBytes, t.resident)
		cpu[t.job] += t.cpu + t.childCPU
		found[pid] = t
		queue = append(queue, children[pid]...)
	}
	s.tasks = found
	for _, j := range s.jobs {
		j.CPU = max(j.CPU, j.reapedCPU+cpu[j])
	}
}

// owner finds the job of one of our own children. An orphan that hid its origin is charged to the first job that started
// or, among shells, to their pattern, so that it does not end with a shell that it never knew.
func (s *supervisor) owner(pid int, t *task) *job {
	var first *job
	for _, j := range s.jobs {
		if j.running() && j.pid == pid || j.pid != 0 && t != nil && t.session == j.pid {
			return j
		}
		if first == nil || first.pid == 0 && s.ShellFD == 0 {
			first = j
		}
	}
	if known := s.tasks[pid].job; known != nil {
		return known
	}
	return first
}

func readTask(pid string) (task, bool) {
	const clockTick = 10 * time.Millisecond
	// The process chooses its name, so fields are counted from the last bracket.
	parts := split(readFile("/proc/"+pid+"/stat"), ')')
	fields := split(parts[len(parts)-1], ' ')
	if len(fields) < 23 {
		return task{}, false
	}
	// field numbers them as proc(5) does.
	field := func(n int) int64 { return integer(fields[n-2]) }
	return task{
		parent: int(field(4)), session: int(field(6)), threads: int(field(20)),
		cpu:      time.Duration(field(14)+field(15)) * clockTick,
		childCPU: time.Duration(field(16)+field(17)) * clockTick,
		resident: field(24) * int64(os.Getpagesize()),
		stopped:  fields[1] == "T",
	}, true
}

func runQueueWait(dir string) time.Duration {
	if fields := split(readFile(dir+"/schedstat"), ' '); len(fields) > 1 {
		return time.Duration(integer(fields[1]))
	}
	return 0
}

// threadsWaited is the wait of all but main threads, which is too dear to read in every sample.
func (s *supervisor) threadsWaited() (sum time.Duration) {
	for pid := range s.tasks {
		main := strconv.Itoa(pid)
		threads, _ := names("/proc/" + main + "/task")
		for _, thread := range threads {
			if thread != main {
				sum += runQueueWait("/proc/" + main + "/task/" + thread)
			}
		}
	}
	return sum
}

// overMemory counts files in the sandbox's memory-backed folders too, and shared pages once.
func (s *supervisor) overMemory() bool {
	var resident int64
	files, _ := stored(s.Temporary...)
	for _, j := range s.jobs {
		resident += j.resident
	}
	if files+resident <= s.MemoryBytes {
		return false
	}
	for pid, t := range s.tasks {
		for _, line := range split(readFile("/proc/"+strconv.Itoa(pid)+"/smaps_rollup"), '\n') {
			if words := split(line, ' '); words[0] == "Pss:" {
				resident += integer(words[len(words)-2])<<10 - t.resident
			}
		}
	}
	return files+resident > s.MemoryBytes
}

// readFile returns the start of a file, or nothing if its process has gone.
func readFile(path string) string {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd) //nolint:errcheck // nothing was written
	var buf [2048]byte
	n, _ := syscall.Read(fd, buf[:])
	return string(buf[:max(n, 0)])
}

func names(dir string) ([]string, error) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("open "+dir, err)
	}
	f := os.NewFile(uintptr(fd), dir)
	defer f.Close()
	return f.Readdirnames(0)
}

func integer(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

func split(s string, separator byte) (parts []string) {
	start := 0
	for i := range len(s) {
		if s[i] == separator {
			parts, start = append(parts, s[start:i]), i+1
		}
	}
	return append(parts, s[start:])
}
