package sandbox

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownPath() (string, error) { return os.Executable() }

func countsPerNamespace() bool { return false }

func openInput(path string) (*os.File, error) { return os.Open(cmp.Or(path, os.DevNull)) }

func sealedCopy(io.Reader) (*os.File, error) { return nil, errors.ErrUnsupported }

func callFilter(bool) ([]byte, error) { return nil, errors.ErrUnsupported }

func packetPair() (*net.UnixConn, *os.File, error) { return nil, nil, errors.ErrUnsupported }

func lockUser(int) (*os.File, error) { return nil, errors.ErrUnsupported }

func chmodNoFollow(dir int, name string, mode uint32) error {
	return unix.Fchmodat(dir, name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func ownMounts() *syscall.SysProcAttr { return nil }

func mappedTo(int, int) *syscall.SysProcAttr { return nil }
