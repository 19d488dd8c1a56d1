// Package supervisor is the first process in a sandbox: our own binary, run
// again. It starts the payload, holds it to its limits and reports how it ended.
//
// It takes over during package initialisation, to spare every run the start-up
// of the rest of the program. Go initialises packages in order of import path,
// each as soon as its imports are ready, so importing strings, fmt or anything
// else that is ready later than os gives that saving away.
//
// It works in one goroutine, since a fork bomb can leave it unable to start a thread.
package supervisor

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// tick is the least time between two looks at the limits.
const tick = 25 * time.Millisecond

func init() { Main() }

// Main never returns in a process started with Environment and Flag or MountFlag, and does nothing in any other.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != Flag && os.Args[1] != MountFlag || os.Getenv(marker) == "" {
		return
	}
	role := supervise
	if os.Args[1] == MountFlag {
		role = mountOverlays
	}
	if err := role(); err != nil {
		_, _ = os.Stderr.WriteString("supervisor: " + err.Error() + "\n")
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// job is a Command, with everything that descends from it.
type job struct {
	Command
	Outcome
	streams    [3]uintptr
	pid, pidfd int
	started    time.Time
	ended      bool
	// reapedCPU is exact but misses children that nobody waits for; sampledCPU has those.
	reapedCPU, sampledCPU time.Duration
	resident              int64
}

func (j *job) running() bool { return j.pid != 0 && !j.ended }

type supervisor struct {
	Plan
	report Report
	jobs   []*job
	tasks  map[int]task
	// waited is the time that the payload has spent ready to run but without a CPU.
	waited time.Duration
	// givenBytes and givenFiles were in the folders in memory at the start, and full is the limit that those have passed.
	givenBytes, givenFiles int64
	full                   Limit
}

func supervise() error {
	var s supervisor
	if !receive(s.fields) {
		return errors.New("no plan was given")
	}
	for i, cmd := range s.Commands {
		fd := uintptr(FirstStreamFD + 3*i)
		s.jobs = append(s.jobs, &job{Command: cmd, streams: [3]uintptr{fd, fd + 1, fd + 2}, pidfd: -1})
	}
	if err := s.prepare(); err != nil {
		return err
	}
	if _, err := syscall.Write(ReportFD, []byte{Ready}); err != nil {
		return err
	}
	if s.ShellFD != 0 {
		s.serveShells()
	} else {
		s.run()
	}
	s.endAll()
	s.enforceFiles()
	for _, j := range s.jobs[:len(s.Commands)] {
		j.CPU = max(j.CPU, j.reapedCPU, j.sampledCPU)
		switch {
		case j.CPU > s.CPU && j.Over != OverMemory:
			j.Over = OverCPU
		case j.Over == Within && s.WatchMemory && j.PeakBytes > s.MemoryBytes:
			j.Over = OverMemory
		}
		s.report.Outcomes = append(s.report.Outcomes, j.Outcome)
	}
	var c codec
	s.report.fields(&c)
	_, err := syscall.Write(ReportFD, c.data)
	return err
}

// prepare puts this process in the state that the payload is to inherit.
func (s *supervisor) prepare() error {
	fds, err := names(descriptors)
	if err != nil {
		return err
	}
	for _, name := range fds {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	syscall.Umask(0o022)
	if s.RoomFD != 0 {
		if err := s.awaitRoom(); err != nil {
			return err
		}
	}
	s.givenBytes, s.givenFiles = s.written()
	if s.CgroupFD != 0 {
		if _, err := syscall.Write(s.CgroupFD, []byte("0")); err != nil {
			return os.NewSyscallError("join the cgroup", err)
		}
	}
	return errors.Join(
		s.protect(),
		lowerLimit(syscall.RLIMIT_CORE, 0),
		lowerLimit(syscall.RLIMIT_FSIZE, uint64(s.FileBytes)),
	)
}

func lowerLimit(resource int, to uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	to = min(to, limit.Max)
	return os.NewSyscallError("setrlimit", syscall.Setrlimit(resource, &syscall.Rlimit{Cur: to, Max: to}))
}

// run returns when every job's first process has ended, one cannot start, or our parent is gone.
func (s *supervisor) run() {
	begin := time.Now()
	nextSample := begin.Add(tick)
	for {
		nextSample = s.patrol(nextSample)
		pause, open := time.Until(nextSample), false
		var pidfds []int
		for _, j := range s.jobs {
			if due := j.Delay - time.Since(begin); j.pid == 0 && !j.ended && due > 0 {
				pause = min(pause, due)
			} else if j.pid == 0 && !j.ended && !s.start(j) {
				return
			}
			if j.running() {
				pidfds = append(pidfds, j.pidfd)
			}
			open = open || !j.ended
		}
		if !open {
			return
		}
		if await(pidfds, max(pause, 0)) {
			i, ok := readNumber()
			if !ok {
				return
			}
			s.sample()
			s.stop(s.jobs[i], Within)
		}
	}
}

// patrol reaps, enforces the limits if that is due, and returns when it next is.
func (s *supervisor) patrol(due time.Time) time.Time {
	s.reap()
	now := time.Now()
	if now.Before(due) {
		return due
	}
	s.report.Stopped = s.report.Stopped || now.Sub(due) > time.Second
	s.enforce()
	return now.Add(max(tick, 10*min(time.Since(now), tick)))
}

func (s *supervisor) start(j *job) bool {
	attr := &syscall.SysProcAttr{Setsid: true, Setctty: s.ShellFD != 0}
	if s.UID != 0 {
		attr.Credential = &syscall.Credential{Uid: uint32(s.UID), Gid: uint32(s.GID)}
	}
	track(attr, &j.pidfd)
	j.started = time.Now()
	pid, err := syscall.ForkExec(j.program(), j.Args, &syscall.ProcAttr{Dir: j.Dir, Env: j.Env, Files: j.streams[:], Sys: attr})
	for _, fd := range j.streams {
		_ = syscall.Close(int(fd))
	}
	switch {
	case err == nil:
		j.pid = pid
	case errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM):
		// The other jobs have used up what the sandbox may have.
		j.ended, j.Status = true, syscall.WaitStatus(syscall.SIGKILL)
	default:
		s.report.CannotStart = j.Args[0] + " in " + j.Dir + ": " + err.Error()
		return false
	}
	return true
}

// program looks the job's program up on the job's own PATH.
func (j *job) program() string {
	name := j.Args[0]
	if len(split(name, '/')) > 1 {
		return name
	}
	for _, variable := range j.Env {
		if len(variable) < 5 || variable[:5] != "PATH=" {
			continue
		}
		for _, dir := range split(variable[5:], ':') {
			if dir == "" || dir[0] != '/' {
				dir = j.Dir + "/" + dir
			}
			if info, err := os.Stat(dir + "/" + name); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				return dir + "/" + name
			}
		}
	}
	return ""
}

// reap collects the children that have ended, and reports whether any are left.
func (s *supervisor) reap() bool {
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, &usage)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
		j := s.owner(pid, nil)
		j.reapedCPU += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		j.PeakBytes = max(j.PeakBytes, usage.Maxrss*maxrssUnit)
		if j.pid == pid && !j.ended {
			j.ended, j.Status, j.Wall = true, status, time.Since(j.started)
		}
		delete(s.tasks, pid)
	}
}

// stop kills what the last sample found of a job.
func (s *supervisor) stop(j *job, why Limit) {
	if j.Over == Within {
		j.Over = why
	}
	if j.running() {
		_ = syscall.Kill(-j.pid, syscall.SIGKILL)
	}
	for pid, t := range s.tasks {
		if t.job == j {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// endAll leaves no descendant, and counts the CPU time of those it ends.
func (s *supervisor) endAll() {
	for s.reap() {
		s.sample()
		if s.Confined && os.Getpid() == 1 {
			// Within our own PID namespace this is atomic, so no fork can outrun it.
			_ = syscall.Kill(-1, syscall.SIGKILL)
		}
		for _, j := range s.jobs {
			s.stop(j, Within)
		}
		nap(time.Millisecond)
	}
	if runtime.GOOS != "linux" {
		// Orphans are not handed to us there, and are found only by their group.
		for _, j := range s.jobs {
			if j.pid != 0 {
				_ = syscall.Kill(-j.pid, syscall.SIGKILL)
			}
		}
	}
}
