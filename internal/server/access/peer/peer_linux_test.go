package peer

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func listen(t *testing.T, address string) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	logtest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func accept(t *testing.T, listener net.Listener) net.Conn {
	t.Helper()
	conn, err := listener.Accept()
	logtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// fromShell returns a connection that a bash of that name holds.
func fromShell(t *testing.T, name string, account *syscall.Credential) net.Conn {
	t.Helper()
	listener, program := listen(t, "127.0.0.1:0"), "/bin/bash"
	if name != "bash" {
		program = filepath.Join(t.TempDir(), name)
		logtest.Must(t, os.Symlink("/bin/bash", program))
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	cmd := exec.CommandContext(t.Context(), program, "-c", "read </dev/tcp/127.0.0.1/"+strconv.Itoa(address.Port))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: account}
	logtest.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return accept(t, listener)
}

func TestOnlyThisAccountActingForItselfPasses(t *testing.T) {
	var judge Judge
	want := func(who string, conn net.Conn, want error) {
		t.Helper()
		if got := judge.Check(conn)(); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", who, got, want)
		}
	}
	listener := listen(t, "127.0.0.1:0")
	dial := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
		logtest.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	want("a shell", fromShell(t, "bash", nil), nil)
	want("a known relay", fromShell(t, "nginx", nil), errRelayed)
	if os.Geteuid() == 0 {
		want("another account", fromShell(t, "bash", &syscall.Credential{Uid: 65534, Gid: 65534}), errStranger)
	}
	dial()
	want("a program that listens on loopback", accept(t, listener), nil)
	logtest.Must(t, dial().Close())
	want("a caller that has hung up", accept(t, listener), errUntold)
	listen(t, ":0")
	dial()
	want("a program that faces the network", accept(t, listener), errRelayed)
}
