//go:build linux

package chaos

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// site is the environment of one deployment.
type site struct {
	t   *testing.T
	env []string
	// logs is the folder for what its processes say.
	logs string
}

func newSite(t *testing.T, logs string) site {
	env := []string{"SCORELINE_DATA=" + t.TempDir()}
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "CHDB_LIB_PATH", "TMPDIR"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return site{t, env, logs}
}

// with adds settings, which win over earlier ones.
func (s site) with(settings ...string) site {
	s.env = slices.Concat(s.env, settings)
	return s
}

func (s site) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	check(s.t, err)
	cmd := exec.Command(self, args...)
	cmd.Env, cmd.SysProcAttr = s.env, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// run returns the output of a command that must succeed.
func (s site) run(args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("scoreline %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(output)
}

// process is one life of a server. To end unasked is a failure of the test.
type process struct {
	name, log string
	cmd       *exec.Cmd
	doomed    atomic.Bool
	exited    chan struct{}
	// heard is how much of the log has been looked at.
	heard int64
}

func (s site) start(name string, cmd *exec.Cmd) *process {
	p := &process{name: name, log: filepath.Join(s.logs, name+".log"), cmd: cmd, exited: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(s.t, err)
	defer log.Close()
	p.news()
	cmd.Stdout, cmd.Stderr = log, log
	check(s.t, cmd.Start())
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); !p.doomed.Load() {
			s.t.Errorf("%s ended by itself (%v); see %s", name, err, p.log)
		}
	}()
	s.t.Cleanup(p.kill)
	return p
}

// everyStage is for a server on one machine.
const everyStage = dedup + "," + evaluate + "," + grade + "," + sink + "," + api

// serve starts `scoreline serve`, and returns once it is at work. Only the API has a URL.
func (s site) serve(name, stages string) (p *process, url string) {
	args, greeting := []string{"serve", "--stages", stages, "--workers", "2"}, "Running "
	if strings.HasSuffix(stages, api) {
		args, greeting = append(args, "--listen", "127.0.0.1:0"), "Listening on "
	}
	p = s.start(name, s.command(args...))
	var said string
	eventually(s.t, name+" starts", func() bool {
		said += p.news()
		_, rest, _ := strings.Cut(said, greeting)
		var whole bool
		url, _, whole = strings.Cut(rest, "\n")
		return whole
	})
	return p, url
}

func (p *process) kill() {
	p.doomed.Store(true)
	_ = p.cmd.Process.Kill() // fails only if it has gone
	<-p.exited
}

// news returns what the process has logged since the last call.
func (p *process) news() string {
	log, err := os.Open(p.log)
	if err != nil {
		return ""
	}
	defer log.Close()
	content, _ := io.ReadAll(io.NewSectionReader(log, p.heard, math.MaxInt32)) // what is missed is read next time
	p.heard += int64(len(content))
	return string(content)
}

// ownerOf finds the process whose socket has this loopback address.
func ownerOf(address net.Addr, among []*process) *process {
	const localField, inodeField = 1, 9
	tcp, _ := address.(*net.TCPAddr)
	table, _ := os.ReadFile("/proc/net/tcp")
	port := fmt.Sprintf(":%04X", tcp.Port)
	var sockets []string
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > inodeField && strings.HasSuffix(fields[localField], port) {
			sockets = append(sockets, "socket:["+fields[inodeField]+"]")
		}
	}
	for _, p := range among {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.cmd.Process.Pid))
		for _, file := range files {
			if target, _ := os.Readlink(file); slices.Contains(sockets, target) {
				return p
			}
		}
	}
	return nil
}
