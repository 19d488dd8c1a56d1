// Package peer tells whether a loopback connection comes from the account that runs
// this process, acting for itself. It reads Linux's /proc; without that, the answer is no.
package peer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// listening is TCP_LISTEN, among the states in /proc/net/tcp.
const listening = 10

// relays pass on others' requests even when they hold no port that faces a network.
var relays = []string{"apache2", "caddy", "envoy", "haproxy", "httpd", "lighttpd", "ncat", "nginx", "socat", "ssh", "sshd", "sshd-session", "stunnel", "traefik"}

// Judge is safe for concurrent use. Its zero value is ready.
type Judge struct {
	mu sync.Mutex
	// table serves every connection that was made before it was read.
	table  table
	readAt time.Time
}

// table is the machine's TCP sockets. A socket goes by the name that /proc/PID/fd gives it.
type table struct {
	byEnds map[ends]socket
	// doors listen beyond loopback, or were accepted by one that does.
	doors map[string]bool
}

type ends struct{ local, remote netip.AddrPort }

type socket struct {
	name string
	uid  uint64
}

// Check returns a function that says why the other end of a new connection is not this
// account's own, or else nil. It looks when it is first called.
func (j *Judge) Check(conn net.Conn) func() error {
	accepted := time.Now()
	return sync.OnceValue(func() error {
		from, okFrom := conn.RemoteAddr().(*net.TCPAddr)
		to, okTo := conn.LocalAddr().(*net.TCPAddr)
		if !okFrom || !okTo {
			return errUntold
		}
		return j.check(ends{address(from.IP, uint64(from.Port)), address(to.IP, uint64(to.Port))}, accepted)
	})
}

var (
	errUntold   = errors.New("the server cannot tell which account is calling")
	errStranger = errors.New("the call is from another account than the server's")
	errRelayed  = errors.New("the call is from a program that serves others, as a proxy does")
)

func (j *Judge) check(caller ends, since time.Time) error {
	// The kernel may skip a line while other sockets come and go.
	for range 3 {
		t, err := j.tableSince(since)
		if err != nil {
			return errUntold
		}
		if s, found := t.byEnds[caller]; found && s.uid != uint64(os.Geteuid()) {
			return errStranger
		} else if found {
			return checkHolder(s.name, t.doors)
		}
		since = time.Now()
	}
	return errUntold
}

func (j *Judge) tableSince(since time.Time) (table, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if now := time.Now(); !j.readAt.After(since) {
		t, err := readTable()
		if err != nil {
			return t, err
		}
		j.table, j.readAt = t, now
	}
	return j.table, nil
}

func readTable() (table, error) {
	t := table{byEnds: map[ends]socket{}, doors: map[string]bool{}}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return t, err
	}
	four, err := proc.NetTCP()    //nolint:staticcheck // netlink would be quicker, but this is read once for a connection
	six, errSix := proc.NetTCP6() //nolint:staticcheck // likewise
	if !errors.Is(errSix, fs.ErrNotExist) {
		err = cmp.Or(err, errSix)
	}
	lines, facing := slices.Concat(four, six), map[uint64]bool{}
	for _, line := range lines {
		if line.St == listening && !line.LocalAddr.IsLoopback() {
			facing[line.LocalPort] = true
		}
	}
	for _, line := range lines {
		if line.Inode == 0 { // its process has closed it, and it may now be listed as root's
			continue
		}
		s := socket{fmt.Sprintf("socket:[%d]", line.Inode), line.UID}
		t.byEnds[ends{address(line.LocalAddr, line.LocalPort), address(line.RemAddr, line.RemPort)}] = s
		if facing[line.LocalPort] {
			t.doors[s.name] = true
		}
	}
	return t, err
}

func address(ip net.IP, port uint64) netip.AddrPort {
	addr, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port))
}

// checkHolder finds the process that holds a socket, trying the newest first.
func checkHolder(name string, doors map[string]bool) error {
	processes, _ := procfs.AllProcs() // with none, the caller is untold
	slices.SortFunc(processes, func(a, b procfs.Proc) int { return cmp.Compare(b.PID, a.PID) })
	for _, p := range processes {
		files, _ := p.FileDescriptorTargets() // it may have ended, or be another account's
		if !slices.Contains(files, name) {
			continue
		}
		if program, _ := p.Comm(); slices.Contains(relays, program) || slices.ContainsFunc(files, func(file string) bool { return doors[file] }) {
			return errRelayed
		}
		return nil
	}
	return errUntold
}
