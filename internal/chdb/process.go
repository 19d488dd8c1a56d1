package chdb

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// process is the parent's handle on one run of the engine.
type process struct {
	cmd      *exec.Cmd
	lifeline *os.File
	log      tail
	exited   chan struct{}
}

func spawn(dir, library string, port int, more []string) (*process, error) {
	self, err := executable()
	if err != nil {
		return nil, fmt.Errorf("find this program's file: %w", err)
	}
	childEnd, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()

	p := &process{
		cmd:      exec.Command(self, append([]string{childCommand, library, strconv.Itoa(port)}, more...)...),
		lifeline: lifeline,
		exited:   make(chan struct{}),
	}
	p.cmd.Args[0] = os.Args[0]
	p.cmd.Dir = dir
	p.cmd.Env = childEnv()
	p.cmd.ExtraFiles = []*os.File{childEnd}
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	// In a session of its own the child misses the terminal's Ctrl-C, and so is
	// still there while the parent finishes its last writes.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := p.cmd.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // failure reports the state
		_ = p.lifeline.Close()
	}()
	return p, nil
}

// childEnv leaves out the user's environment, where CLICKHOUSE_USER and the
// like are meant for some other server.
func childEnv() []string {
	env := []string{"TZ=UTC", childMarker + "=1"}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// stop returns once the process is gone and its locks are free.
func (p *process) stop() {
	_ = p.cmd.Process.Kill() // fails only if it has exited already
	<-p.exited
}

// failure says why the process ended. It is valid once exited is closed.
func (p *process) failure() error {
	return &exitError{state: p.cmd.ProcessState.String(), log: p.log.String()}
}

// exitError is an exit of the engine that nobody asked for.
type exitError struct{ state, log string }

func (e *exitError) Error() string {
	if e.log == "" {
		return fmt.Sprintf("the ClickHouse engine stopped (%s)", e.state)
	}
	return fmt.Sprintf("the ClickHouse engine stopped (%s): %s", e.state, e.log)
}

// tail keeps the end of a command's output. It is in memory so that a full
// disk can be reported, and may be read once the command has been waited for.
type tail struct{ end []byte }

const tailSize = 4 << 10

func (t *tail) Write(p []byte) (int, error) {
	t.end = append(t.end, p...)
	t.end = t.end[max(0, len(t.end)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(t.end), ""))
}
