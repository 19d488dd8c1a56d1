package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestEndingsAreToldApart(t *testing.T) {
	bothWays(t, func(t *testing.T, s *Sandbox) {
		for _, c := range []struct {
			script, want string
			limits       Limits
		}{
			{"exec /probe return 139", "exit status 139", Limits{}},
			{"exec /probe crash", "killed by SIGSEGV (segmentation fault)", Limits{}},
			{"/probe spin-unwaited", "over the CPU time limit", Limits{CPU: 200 * time.Millisecond}},
			{"sleep 60", "over the wall time limit", Limits{Wall: 200 * time.Millisecond}},
			{"/probe allocate 128; true", "over the memory limit", Limits{MemoryBytes: 32 << 20}},
			{"/probe allocate 8", "exit status 0", Limits{MemoryBytes: 32 << 20}},
			{"trap '' PIPE; yes; sleep 60", "over the output limit", Limits{OutputBytes: 100}},
			{"printf 123", "exit status 0", Limits{OutputBytes: 3}},
			{"exec head -c 9000 /dev/zero >f", "killed by SIGXFSZ (file size limit exceeded)", Limits{FileBytes: 8192}},
		} {
			if e := run(t, s, script(c.script, c.limits)); e.String() != c.want {
				t.Errorf("%s: %s (%q), want %s", c.script, e, e.Stderr, c.want)
			}
		}
	})
}

func TestTrimmedOutputKeepsBothEnds(t *testing.T) {
	e := run(t, confined(t), script("echo start; head -c 100000 /dev/zero; echo 'an end'", Limits{OutputBytes: 12, TrimOutput: true}))
	wantOutput(t, e, "start\n\n[100001 bytes left out]\nn end\n")
}

func TestTmpCountsAsMemory(t *testing.T) {
	const fill = "for i in $(seq 64); do head -c 1000000 /dev/zero >/tmp/$i; done; sleep 60"
	if e := run(t, confined(t), script(fill, Limits{MemoryBytes: 24 << 20})); e.Exceeded != MemoryLimit {
		t.Errorf("%s, want the memory limit", e)
	}
}

func TestMissingProgramCannotStart(t *testing.T) {
	bothWays(t, func(t *testing.T, s *Sandbox) {
		for _, name := range []string{"no-such-program", "/etc/passwd"} {
			if _, err := s.Run(t.Context(), Spec{Processes: []Process{{Args: []string{name}}}}); !errors.Is(err, ErrCannotStart) {
				t.Errorf("%s: %v, want ErrCannotStart", name, err)
			}
		}
	})
}

func TestOnlyStarvedTimeOutsRunAgain(t *testing.T) {
	s := confined(t)
	for _, c := range []struct {
		script string
		wall   time.Duration
		resets int
	}{{"/probe crowd", 400 * time.Millisecond, 1}, {"exec sleep 60", 2 * time.Second, 0}} {
		resets := 0
		spec := script(c.script, Limits{Wall: c.wall, CPU: time.Minute})
		spec.Reset = func() error { resets++; return nil }
		if e := run(t, s, spec); e.Exceeded != WallLimit || resets != c.resets {
			t.Errorf("%s: %s after %d resets, want a time-out after %d", c.script, e, resets, c.resets)
		}
	}
}

// background starts a run that is joined to the test by pipes.
func background(ctx context.Context, t *testing.T, s *Sandbox, spec Spec) (stdout *bufio.Reader, done <-chan error) {
	input, feed, err := os.Pipe()
	check(t, err)
	r, output, err := os.Pipe()
	check(t, err)
	check(t, r.SetReadDeadline(time.Now().Add(15*time.Second)))
	t.Cleanup(func() { _, _ = feed.Close(), r.Close() })
	spec.Processes[0].Input, spec.Processes[0].Output = input, output
	ended := make(chan error, 1)
	go func() { _, err := s.Run(ctx, spec); ended <- err }()
	return bufio.NewReader(r), ended
}

func TestForkBombLeavesOthersTheirProcesses(t *testing.T) {
	s := confined(t)
	if !s.ownUser {
		t.Skip("needs Linux 5.14")
	}
	ctx, cancel := context.WithCancel(t.Context())
	stdout, done := background(ctx, t, s, script("exec /probe fork 60", Limits{Processes: 20}))
	var made int
	if _, err := fmt.Fscan(stdout, &made); err != nil || made < 19 || made > 24 {
		t.Errorf("made %d processes (%v), want about 20", made, err)
	}
	wantOutput(t, run(t, s, script("exec /probe fork 15", Limits{Processes: 20})), "15\n")
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	// Long enough at the limit for the supervisor to collect garbage.
	if e := run(t, s, script("exec /probe fork-and-stay 150", Limits{Processes: 100, Wall: time.Second})); e.Exceeded != WallLimit {
		t.Errorf("%s: the supervisor did not survive to report", e)
	}
}

// The pipe reaches its end only when every process that holds it is gone.
func TestNothingOutlivesItsRun(t *testing.T) {
	bothWays(t, func(t *testing.T, s *Sandbox) {
		stdout, done := background(t.Context(), t, s, script("setsid sleep 60 &", Limits{}))
		check(t, <-done)
		must(io.ReadAll(stdout))

		ctx, cancel := context.WithCancel(t.Context())
		stdout, done = background(ctx, t, s, script("setsid sleep 60 & echo up; sleep 60", Limits{}))
		must(stdout.ReadString('\n'))
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("after cancelling: %v", err)
		}
		must(io.ReadAll(stdout))

		parent := exec.Command("/proc/self/exe")
		parent.Env = append(os.Environ(), "SANDBOX_TEST_PARENT="+strings.Split(t.Name(), "/")[1])
		pipe := must(parent.StdoutPipe()).(*os.File)
		check(t, parent.Start())
		check(t, pipe.SetReadDeadline(time.Now().Add(15*time.Second)))
		must(bufio.NewReader(pipe).ReadString('\n'))
		check(t, parent.Process.Kill())
		must(io.ReadAll(pipe))
		_ = parent.Wait()
	})
}

func TestAProgramsOwnTimeOutRunsAgain(t *testing.T) {
	resets := 0
	spec := script("sleep 0.2; exit 70", Limits{})
	spec.Reset = func() error { resets++; return nil }
	spec.TimedOut = func(e Exit) bool { return e.Code == 70 }
	if e := run(t, confined(t), spec); e.Code != 70 || resets != 1 {
		t.Errorf("%s after %d resets, want status 70 after 1", e, resets)
	}
}
