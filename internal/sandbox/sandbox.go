package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// Main must be the first call in main and TestMain. In the copy of the program
// that supervises a sandbox it never returns; anywhere else it returns at once.
func Main() { supervisor.Main() }

// Sandbox runs specs. It is safe for concurrent use.
type Sandbox struct {
	// bwrap is empty if nothing is confined.
	bwrap  string
	hidden []string
	image  Image
	// sizedTmp says that bwrap has --size, which came in 0.7.
	sizedTmp bool
	// ownUser says that the kernel counts each sandbox's processes apart.
	ownUser bool
	// cgroups is nil if memory has to be watched.
	cgroups *hierarchy
	// overlays is nil if nothing is confined.
	overlays *trials
}

const installCommands = "`apt-get install bubblewrap` or `dnf install bubblewrap`"

// New returns a sandbox after running a program in it. The hidden paths stay
// unseen even if they lie under a system folder.
func New(ctx context.Context, hidden ...string) (*Sandbox, error) {
	const escape = "or pass --no-sandbox to run submitted code unconfined"
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox needs bubblewrap, which only Linux has: use Linux, " + escape)
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, fmt.Errorf("the sandbox needs bubblewrap (%w): install it with %s, %s", err, installCommands, escape)
	}
	s := &Sandbox{bwrap: bwrap, hidden: slices.Clone(hidden), ownUser: os.Geteuid() == 0 || countsPerNamespace(), cgroups: ownHierarchy()}
	s.overlays = &trials{known: map[trial]bool{}}
	if err := s.prove(ctx); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("the sandbox does not work here (%w): %s, %s", err, namespaceCure("/"), escape)
	}
	return s, nil
}

func (s *Sandbox) prove(ctx context.Context) error {
	help, err := exec.CommandContext(ctx, s.bwrap, "--help").Output()
	if err != nil {
		return fmt.Errorf("%s --help: %w", s.bwrap, err)
	}
	s.sizedTmp = bytes.Contains(help, []byte("--size "))
	result, err := s.Run(ctx, Spec{Processes: []Process{{Args: []string{"true"}}}})
	if err == nil && !result.Exits[0].OK() {
		return fmt.Errorf("true: %s", result.Exits[0])
	}
	return err
}

// Unconfined returns a Sandbox that keeps the limits and clears the environment
// but isolates nothing. Paths under a mount's Target are rewritten to its Source.
// It refuses to run in an image.
func Unconfined() *Sandbox { return &Sandbox{cgroups: ownHierarchy()} }

// Confined is false for a sandbox that isolates nothing.
func (s *Sandbox) Confined() bool { return s.bwrap != "" }

// Enforced lists the limits that are in force, and how.
func (s *Sandbox) Enforced() []string {
	limits := []string{"wall time (watched)", "output (counted)", "file size (rlimit)", "disk space and file count (watched)"}
	if runtime.GOOS != "linux" {
		return append(limits, "CPU time (rlimit)")
	}
	memory, processes := "memory (watched)", "processes (watched)"
	if s.cgroups != nil {
		memory = "memory (cgroup)"
	}
	if s.ownUser {
		processes = "processes (rlimit)"
	}
	limits = append(limits, "CPU time (watched)", memory, processes)
	if s.sizedTmp {
		limits = append(limits, "/tmp size (tmpfs)")
	}
	if s.Confined() {
		limits = append(limits, "system calls (seccomp)", "isolation (bubblewrap)")
	}
	return limits
}

// machine lets a re-run be alone: it takes every share, where a first run takes one.
var machine = semaphore.NewWeighted(allShares)

const allShares = math.MaxInt32

// Run runs the spec to its end. What the payload does is in the Result; an error is our fault, or ctx's.
// A wall time-out that load may have caused is run once more, with no other run beside it.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (Result, error) {
	defer spec.closePipes()
	spec.Limits = spec.Limits.withDefaults()
	if err := spec.check(); err != nil {
		return Result{}, fmt.Errorf("sandbox: %w", err)
	}
	if spec.Piped() {
		spec.roomApart = spec.Room.Source != ""
		// Its peer may be running already, so it must not queue behind a re-run.
		result, _, err := s.attempt(ctx, spec)
		return result, err
	}
	if err := machine.Acquire(ctx, 1); err != nil {
		return Result{}, err
	}
	result, starved, err := s.attemptFairly(ctx, spec)
	machine.Release(1)
	if spec.TimedOut != nil && !starved {
		starved = slices.ContainsFunc(result.Exits, func(e Exit) bool { return e.CPU < e.Wall*9/10 && spec.TimedOut(e) })
	}
	if err != nil || !starved {
		return result, err
	}
	if err := spec.reset(); err != nil {
		return Result{}, err
	}
	if err := machine.Acquire(ctx, allShares); err != nil {
		return Result{}, err
	}
	defer machine.Release(allShares)
	result, _, err = s.attemptFairly(ctx, spec)
	return result, err
}

// attemptFairly does not let the files in a Room count as memory.
func (s *Sandbox) attemptFairly(ctx context.Context, spec Spec) (result Result, starved bool, err error) {
	if result, starved, err = s.attempt(ctx, spec); err != nil || !result.crowded {
		return result, starved, err
	}
	if err := spec.reset(); err != nil {
		return Result{}, false, err
	}
	spec.roomApart = true
	return s.attempt(ctx, spec)
}

func (spec Spec) reset() error {
	if spec.Reset == nil {
		return nil
	}
	if err := spec.Reset(); err != nil {
		return fmt.Errorf("reset before a re-run: %w", err)
	}
	return nil
}

func (spec Spec) closePipes() {
	for _, p := range spec.Processes {
		_, _ = p.Input.Close(), p.Output.Close()
	}
}

func (spec Spec) check() error {
	if l := spec.Limits; min(int64(l.CPU), int64(l.Wall), l.MemoryBytes, l.OutputBytes, l.FileBytes, l.DiskBytes, l.Files, int64(l.Processes)) < 0 {
		return errors.New("a limit is negative")
	}
	if spec.Home != "" && (spec.Home[0] != '/' || strings.ContainsAny(spec.Home, ":\n\x00")) {
		return fmt.Errorf("the home %q is not a plain absolute path", spec.Home)
	}
	if len(spec.Processes) == 0 {
		return errors.New("no process to run")
	}
	for _, p := range spec.Processes {
		if len(p.Args) == 0 {
			return errors.New("a process has no program")
		}
		if strings.ContainsRune(strings.Join(slices.Concat(p.Args, p.Env), "")+p.Dir, 0) {
			return fmt.Errorf("%w %q: an argument, variable or folder holds a NUL", ErrCannotStart, p.Args[0])
		}
	}
	for _, m := range spec.Mounts {
		if m.Source == "" || !strings.HasPrefix(m.Target, "/") {
			return fmt.Errorf("mount of %q at %q needs a source and an absolute target", m.Source, m.Target)
		}
	}
	return nil
}
