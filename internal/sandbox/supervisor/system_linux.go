package supervisor

import (
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

const (
	descriptors = "/proc/self/fd"
	maxrssUnit  = 1024
)

// protect puts the supervisor out of the payload's reach. It acts on the main
// thread, which package initialisation is locked to and which starts every job.
func (s *supervisor) protect() error {
	const (
		setChildSubreaper = 36
		addrNoRandomize   = 0x40000
		rlimitNproc       = 6
	)
	// Not dumpable means not traceable, and no way to our descriptors or memory through /proc.
	for _, option := range [][2]uintptr{{syscall.PR_SET_DUMPABLE, 0}, {setChildSubreaper, 1}} {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, option[0], option[1], 0); errno != 0 {
			return os.NewSyscallError("prctl", errno)
		}
	}
	// The first process of a PID namespace gets only the signals that it handles, so it handles none.
	// This also keeps signals that our parent ignored or blocked from being so for the payload.
	var zero [4]uint64
	for signal := uintptr(1); signal <= 64; signal++ {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(&zero)), 0, 8, 0, 0)
	}
	const setMask = 2
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask, uintptr(unsafe.Pointer(&zero)), 0, 8, 0, 0)
	// Sanitizers crash at random where vm.mmap_rnd_bits is high, and only root may read that setting.
	// Fixed addresses also make verdicts repeatable. Some containers refuse, which is no reason to stop.
	_, _, _ = syscall.RawSyscall(syscall.SYS_PERSONALITY, addrNoRandomize, 0, 0)
	switch {
	case !s.OwnUser:
		return nil
	case s.UID == 0:
		// We count against the same limit as the payload.
		reserveThreads()
		self, _ := readTask("self")
		return lowerLimit(rlimitNproc, uint64(s.Processes+self.threads+1))
	}
	if err := dropInheritable(); err != nil {
		return err
	}
	return lowerLimit(rlimitNproc, uint64(s.Processes))
}

// reserveThreads leaves idle threads for the garbage collector, since the runtime dies if it cannot start one.
func reserveThreads() {
	const spare = 3
	held, release := make(chan struct{}), make(chan struct{})
	for range spare {
		go func() {
			runtime.LockOSThread()
			held <- struct{}{}
			<-release
			runtime.UnlockOSThread()
			held <- struct{}{}
		}()
		<-held
	}
	close(release)
	for range spare {
		<-held
	}
}

// dropInheritable empties the one capability set that survives a change of user.
func dropInheritable() error {
	header := struct{ version, pid uint32 }{version: 0x20080522}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	for _, call := range []uintptr{syscall.SYS_CAPGET, syscall.SYS_CAPSET} {
		if _, _, errno := syscall.RawSyscall(call, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0); errno != 0 {
			return os.NewSyscallError("capset", errno)
		}
		sets[0].inheritable, sets[1].inheritable = 0, 0
	}
	return nil
}

func track(attr *syscall.SysProcAttr, pidfd *int) { attr.PidFD = pidfd }

// await waits for a process to end or the timeout, and reports whether ControlFD can be read.
func await(pidfds []int, timeout time.Duration) bool {
	type pollFD struct {
		fd              int32
		events, revents int16
	}
	const readable = 1
	fds := []pollFD{{fd: ControlFD, events: readable}}
	for _, fd := range pidfds {
		fds = append(fds, pollFD{fd: int32(fd), events: readable})
	}
	limit := syscall.NsecToTimespec(int64(timeout))
	_, _, _ = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&fds[0])), uintptr(len(fds)), uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	return fds[0].revents != 0
}

func nap(d time.Duration) {
	limit := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&limit, nil)
}
