package supervisor

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// serveShells starts a shell for each request, until our parent is gone or the folders are full.
// The first job is only their pattern.
func (s *supervisor) serveShells() {
	var nextSample time.Time
	for {
		if nextSample = s.patrol(nextSample); s.full != Within {
			return
		}
		watched := []int{s.ShellFD}
		for _, j := range s.jobs[1:] {
			if j.running() {
				watched = append(watched, j.pidfd)
			} else if j.pid != 0 {
				s.sweep(j)
			}
		}
		if await(watched, max(time.Until(nextSample), 0)) {
			return
		}
		switch n, _, err := syscall.Recvfrom(s.ShellFD, make([]byte, 1), syscall.MSG_DONTWAIT); {
		case n > 0:
			s.answer()
		case !errors.Is(err, syscall.EAGAIN):
			return
		}
	}
}

// sweep ends what a shell has left behind, which would keep its terminal open.
func (s *supervisor) sweep(j *job) {
	s.sample()
	s.stop(j, Within)
	_ = syscall.Close(j.pidfd)
	j.pid = 0
}

// answer ignores a failure to send, as that means that our parent is gone.
func (s *supervisor) answer() {
	master, err := s.startShell()
	if err != nil {
		_ = syscall.Sendmsg(s.ShellFD, []byte(err.Error()), nil, nil, syscall.MSG_NOSIGNAL)
		return
	}
	_ = syscall.Sendmsg(s.ShellFD, []byte{Ready}, syscall.UnixRights(master), nil, syscall.MSG_NOSIGNAL)
	_ = syscall.Close(master)
}

func (s *supervisor) startShell() (master int, err error) {
	master, err = syscall.Open("/dev/ptmx", syscall.O_RDWR|syscall.O_NOCTTY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, os.NewSyscallError("open /dev/ptmx", err)
	}
	j := &job{Command: s.Commands[0], pidfd: -1}
	switch err = j.attach(master); {
	case err != nil:
	case !s.start(j):
		err, s.report.CannotStart = errors.New(s.report.CannotStart), ""
	case j.ended:
		err = errors.New("the sandbox has all the processes or memory that it may have")
	default:
		s.jobs = append(s.jobs, j)
		return master, nil
	}
	_ = syscall.Close(master)
	return 0, err
}

// attach makes the other side of master the job's three streams.
func (j *job) attach(master int) error {
	var locked, number uint32
	for request, value := range map[uintptr]*uint32{syscall.TIOCSPTLCK: &locked, syscall.TIOCGPTN: &number} {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(master), request, uintptr(unsafe.Pointer(value))); errno != 0 {
			return os.NewSyscallError("ioctl", errno)
		}
	}
	name := "/dev/pts/" + strconv.Itoa(int(number))
	// The payload may be another user than we are, and opens it again as /dev/stdout. Nobody else sees this /dev/pts.
	if err := syscall.Chmod(name, 0o666); err != nil {
		return os.NewSyscallError("chmod "+name, err)
	}
	for i := range j.streams {
		fd, err := syscall.Open(name, syscall.O_RDWR|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
		if err != nil {
			for _, open := range j.streams[:i] {
				_ = syscall.Close(int(open))
			}
			return os.NewSyscallError("open "+name, err)
		}
		j.streams[i] = uintptr(fd)
	}
	return nil
}
