package supervisor

import (
	"syscall"
	"time"
)

const (
	descriptors = "/dev/fd"
	maxrssUnit  = 1
)

func (s *supervisor) protect() error {
	return lowerLimit(syscall.RLIMIT_CPU, uint64(s.CPU/time.Second)+2)
}

func (s *supervisor) serveShells() {}

func track(*syscall.SysProcAttr, *int) {}

// await returns early, because nothing here tells it that a process has ended.
func await(_ []int, timeout time.Duration) bool {
	var fds syscall.FdSet
	fds.Bits[0] = 1 << ControlFD
	limit := syscall.NsecToTimeval(int64(min(timeout, 2*time.Millisecond)))
	return syscall.Select(ControlFD+1, &fds, nil, nil, &limit) == nil && fds.Bits[0] != 0
}

func nap(d time.Duration) { <-time.After(d) }

func mountOverlays() error { return syscall.ENOTSUP }
