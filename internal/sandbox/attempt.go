package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// grace is how long a supervisor gets to do its work before it is killed.
const grace = 10 * time.Second

// launch is one start of a supervisor.
type launch struct {
	plan supervisor.Plan
	// overlays are mounted before bubblewrap starts, if there are any.
	overlays supervisor.Overlays
	room     *openRoom
	disk     *diskWatch
	// files become the supervisor's descriptors, from ControlFD on.
	files []*os.File
	// handed are closed once the supervisor has them, so that pipes end with their users.
	handed          []*os.File
	control, report *os.File
	captures        [][2]capture
	readers         sync.WaitGroup
	cleanups        []func() error
}

// share passes f to the supervisor, and returns its number there.
func (l *launch) share(f *os.File) int {
	l.files = append(l.files, f)
	return supervisor.ControlFD + len(l.files) - 1
}

// hand is share for a file that we have no more use for.
func (l *launch) hand(f *os.File) int {
	l.handed = append(l.handed, f)
	return l.share(f)
}

func (l *launch) closeHanded() {
	for _, f := range l.handed {
		_ = f.Close()
	}
	l.handed = nil
}

func (l *launch) close() (err error) {
	l.closeHanded()
	_, _ = l.control.Close(), l.report.Close()
	for _, cleanup := range slices.Backward(l.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// attempt runs the spec once, and says whether load may have caused a wall time-out.
func (s *Sandbox) attempt(ctx context.Context, spec Spec) (result Result, starved bool, err error) {
	if spec.Starting != nil {
		spec.Starting()
	}
	if err := ctx.Err(); err != nil {
		return Result{}, false, err
	}
	limits := spec.Limits
	l := &launch{plan: supervisor.Plan{
		Confined: s.Confined(), OwnUser: s.ownUser, CPU: limits.CPU, Wall: limits.Wall,
		MemoryBytes: limits.MemoryBytes, FileBytes: limits.FileBytes, Processes: limits.Processes,
		DiskBytes: limits.DiskBytes, Files: limits.Files, WatchMemory: s.cgroups == nil || spec.roomApart,
	}, disk: newDiskWatch(limits)}
	defer func() {
		if closeErr := l.close(); closeErr != nil {
			err = errors.Join(err, fmt.Errorf("clean up the sandbox: %w", closeErr))
		}
	}()
	var killedBefore int64
	if s.cgroups == nil {
		killedBefore = killedForMemory()
	}
	args, group, err := s.prepare(l, spec)
	if err != nil {
		return Result{}, false, fmt.Errorf("prepare the sandbox: %w", err)
	}
	stopWatching := l.disk.start(l.control.Close)
	report, err := l.supervise(ctx, args)
	stopWatching()
	if err != nil {
		return Result{}, false, err
	}
	if report.CannotStart != "" {
		return Result{}, false, fmt.Errorf("%w %s", ErrCannotStart, report.CannotStart)
	}
	exits := l.exits(report)
	if err := errors.Join(l.disk.blame(exits), l.room.collect()); err != nil {
		return Result{}, false, err
	}
	if group != nil {
		if err := group.blame(exits); err != nil {
			return Result{}, false, err
		}
	} else if slices.ContainsFunc(exits, Exit.failedWithinLimits) && killedForMemory() > killedBefore {
		return Result{}, false, errMachineMemory
	}
	timedOut := slices.ContainsFunc(exits, func(e Exit) bool { return e.Exceeded == WallLimit })
	crowded := !l.plan.WatchMemory && slices.ContainsFunc(exits, func(e Exit) bool { return e.Exceeded == MemoryLimit }) && l.room.tookMemory()
	return Result{Exits: exits, Enforced: s.Enforced(), Stopped: report.Stopped, crowded: crowded}, timedOut && report.Starved, nil
}

// prepare returns the command line that starts the supervisor, and its cgroup if there is one.
func (s *Sandbox) prepare(l *launch, spec Spec) (args []string, group *cgroup, err error) {
	if err := l.connect(spec); err != nil {
		return nil, nil, err
	}
	if spec.shells != nil {
		l.plan.ShellFD = l.hand(spec.shells)
	}
	if spec.Room.Source != "" {
		if spec.Mounts, err = l.planRoom(spec); err != nil {
			return nil, nil, err
		}
	}
	spec.rootFS = cmp.Or(spec.rootFS, s.image.Dir)
	if spec, err = spec.resolved(); err != nil {
		return nil, nil, err
	}
	if err := l.takeBranches(spec.Mounts); err != nil {
		return nil, nil, err
	}
	if err := l.borrow(spec, s.Confined() && os.Geteuid() == 0); err != nil {
		return nil, nil, err
	}
	if err := l.disk.addMounts(spec.Mounts); err != nil {
		return nil, nil, err
	}
	if s.cgroups != nil {
		if group, err = s.cgroups.create(spec.cgroupBytes()); err != nil {
			return nil, nil, err
		}
		l.cleanups = append(l.cleanups, group.remove)
		l.plan.CgroupFD = l.hand(group.entry)
	}
	if !s.Confined() {
		args, err = l.unconfined(spec)
		return args, group, err
	}
	for _, p := range spec.Processes {
		l.plan.Commands = append(l.plan.Commands, p.command(s.image.Env, cmp.Or(spec.Home, "/tmp"), s.image.startDir(spec)))
	}
	if args, err = s.bubblewrap(l, spec); err == nil && len(l.overlays.Layers) > 0 {
		args, err = l.mountFirst(args)
	}
	return args, group, err
}

func (spec Spec) cgroupBytes() int64 {
	const bytesPerFile = 2 << 10
	if spec.roomApart {
		return spec.Limits.MemoryBytes + spec.Limits.tmpfsBytes() + spec.Limits.Files*bytesPerFile
	}
	return spec.Limits.MemoryBytes
}

// resolved gives every host path one absolute name, without links.
func (spec Spec) resolved() (_ Spec, err error) {
	spec.Mounts = slices.Clone(spec.Mounts)
	for i, m := range spec.Mounts {
		spec.Mounts[i].Target = filepath.Clean(m.Target)
		if m.branch != nil {
			continue
		}
		if spec.Mounts[i].Source, err = realPath(m.Source); err != nil {
			return spec, err
		}
	}
	if spec.rootFS != "" {
		spec.rootFS, err = realPath(spec.rootFS)
	}
	return spec, err
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (p Process) command(imageEnv []string, home, dir string) supervisor.Command {
	var env []string
	defaults := []string{"PATH=/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin", "LANG=C.UTF-8"}
	for _, variable := range slices.Concat(defaults, imageEnv, []string{"HOME=" + home}, p.Env) {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
	return supervisor.Command{Args: slices.Clone(p.Args), Env: env, Dir: cmp.Or(p.Dir, dir), Delay: p.Delay}
}

// supervise runs the supervisor to its end. It needs no parent-death signal, which
// would follow a thread and not our process: it ends everything when the control pipe closes.
func (l *launch) supervise(ctx context.Context, args []string) (supervisor.Report, error) {
	last := slices.MaxFunc(l.plan.Commands, func(a, b supervisor.Command) int { return cmp.Compare(a.Delay, b.Delay) })
	bounded, cancel := context.WithDeadline(ctx, time.Now().Add(last.Delay).Add(l.plan.Wall).Add(grace))
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(bounded, args[0], args[1:]...)
	cmd.Env, cmd.Dir, cmd.ExtraFiles, cmd.Stderr = supervisor.Environment(), "/", l.files, &complaint
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders := l.plan.Encode()
	if len(l.overlays.Layers) > 0 {
		cmd.SysProcAttr, orders = ownMounts(), append(l.overlays.Encode(), orders...)
	}
	cmd.Cancel, cmd.WaitDelay = l.control.Close, grace
	if err := cmd.Start(); err != nil {
		return supervisor.Report{}, fmt.Errorf("start the sandbox: %w", err)
	}
	l.closeHanded()
	// A failure here shows below, as a supervisor that never got ready.
	_, _ = l.control.Write(orders)
	deadline, _ := bounded.Deadline()
	unfilled := l.room.fill(l.plan.UID, deadline)
	_ = l.report.SetReadDeadline(deadline.Add(grace))
	data, err := io.ReadAll(l.report)
	if err != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	exit := cmd.Wait()
	data, ready := bytes.CutPrefix(data, []byte{supervisor.Ready})
	report, whole := supervisor.DecodeReport(data)
	l.drain(whole)
	switch {
	case ctx.Err() != nil:
		return report, ctx.Err()
	case unfilled != nil:
		return report, fmt.Errorf("fill the working folder: %w", unfilled)
	case !ready:
		return report, fmt.Errorf("start the sandbox: %s: %w", bytes.TrimSpace(complaint.Bytes()), cmp.Or(exit, io.ErrUnexpectedEOF))
	case whole && bounded.Err() == nil:
		return report, nil
	}
	// The payload could otherwise turn a bad verdict into a retry by wrecking its supervisor.
	outcome := supervisor.Outcome{Status: syscall.WaitStatus(syscall.SIGKILL)}
	if bounded.Err() != nil {
		outcome.Over, outcome.Wall = supervisor.OverWall, l.plan.Wall
	}
	return supervisor.Report{Starved: true, Outcomes: slices.Repeat([]supervisor.Outcome{outcome}, len(l.plan.Commands))}, nil
}

var limitNames = map[supervisor.Limit]Limit{
	supervisor.OverCPU: CPULimit, supervisor.OverWall: WallLimit, supervisor.OverMemory: MemoryLimit,
	supervisor.OverDisk: DiskLimit, supervisor.OverFiles: FilesLimit,
}

func (l *launch) exits(report supervisor.Report) []Exit {
	exits := make([]Exit, len(report.Outcomes))
	for i, o := range report.Outcomes {
		stdout, stderr := &l.captures[i][0], &l.captures[i][1]
		exits[i] = Exit{
			Code: o.Status.ExitStatus(), Exceeded: limitNames[o.Over], CPU: o.CPU, Wall: o.Wall,
			PeakBytes: o.PeakBytes, Stdout: stdout.bytes(), Stderr: stderr.bytes(),
		}
		if !o.Status.Exited() {
			exits[i].Signal = o.Status.Signal()
		}
		if stdout.flooded || stderr.flooded {
			exits[i].Exceeded = OutputLimit
		}
	}
	return exits
}
