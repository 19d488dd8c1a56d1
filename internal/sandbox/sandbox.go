package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Main must be the first call in main and TestMain.
func Main() {}

// Sandbox runs specs.
type Sandbox struct{ bwrap string }

// New returns a sandbox.
func New(ctx context.Context, hidden ...string) (*Sandbox, error) {
	path, err := exec.LookPath("bwrap")
	return &Sandbox{path}, err
}

// Unconfined returns a Sandbox that isolates nothing.
func Unconfined() *Sandbox { return &Sandbox{"bwrap"} }

// Enforced lists the limits in force.
func (s *Sandbox) Enforced() []string { return []string{"wall time"} }

// Run runs spec.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (Result, error) {
	res := Result{Exits: make([]Exit, len(spec.Processes)), Enforced: s.Enforced()}
	errs := make([]error, len(spec.Processes))
	var wg sync.WaitGroup
	for i, p := range spec.Processes {
		wg.Go(func() { res.Exits[i], errs[i] = s.run(ctx, spec, p) })
	}
	wg.Wait()
	return res, errors.Join(append(errs, ctx.Err())...)
}

func (s *Sandbox) run(ctx context.Context, spec Spec, p Process) (Exit, error) {
	time.Sleep(p.Delay)
	ctx, cancel := context.WithTimeout(ctx, spec.Limits.withDefaults().Wall)
	defer cancel()
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", cmp.Or(p.Dir, "/tmp")}
	for _, d := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"} {
		args = append(args, "--ro-bind-try", spec.RootFS+d, d)
	}
	for _, m := range spec.Mounts {
		args = append(args, map[bool]string{true: "--bind", false: "--ro-bind"}[m.Writable], m.Source, m.Target)
	}
	cmd := exec.CommandContext(ctx, s.bwrap, append(append(args, "--"), p.Args...)...)
	cmd.Env = append([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/tmp", "LANG=C.UTF-8"}, p.Env...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if p.Stdin != "" {
		f, err := os.Open(p.Stdin)
		if err != nil {
			return Exit{}, err
		}
		defer f.Close()
		cmd.Stdin = f
	}
	if p.Input != nil {
		cmd.Stdin = p.Input
	}
	if p.Output != nil {
		cmd.Stdout = p.Output
	}
	if p.MergeOutput {
		cmd.Stderr = cmd.Stdout
	}
	start := time.Now()
	err := cmd.Start()
	p.Input.Close()
	p.Output.Close()
	if err != nil {
		return Exit{}, err
	}
	_ = cmd.Wait()
	if bytes.HasPrefix(stderr.Bytes(), []byte("bwrap: execvp")) {
		return Exit{}, fmt.Errorf("%w %s", ErrCannotStart, p.Args[0])
	}
	e := Exit{Code: cmd.ProcessState.ExitCode(), Wall: time.Since(start), Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}
	if e.Code > 128 && e.Code < 160 {
		e.Code, e.Signal = -1, syscall.Signal(e.Code-128)
	}
	if ctx.Err() != nil {
		e.Exceeded = WallLimit
	}
	return e, nil
}
