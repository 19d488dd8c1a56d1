package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
)

const (
	// fileBytes bounds each file that a program writes, and all of them together.
	fileBytes          = 256 << 20
	maxFiles           = 100_000
	defaultOutputBytes = 8 << 20
	// javaOverhead is what the virtual machine gets on top of the heap, which is the test's limit.
	javaOverhead = 256 << 20
)

// trial is one Case on one project.
type trial struct {
	*project
	event.Case
	checker event.Checker
	// ruled is the validator's ruling on this pass, and feedback the folder that it left in the one before.
	ruled    *ruling
	feedback string
	how      plan
	// box is the plain build's.
	box         string
	data, files folder
}

// playing is what one run of a Case left.
type playing struct {
	exits []sandbox.Exit
	// left has those of the files to be produced that were there.
	left map[string][]byte
	// ruling is an interactive validator's.
	ruling *ruling
}

func runTest(ctx context.Context, work *evaluator.Work, job event.TestJob) (event.Outcome, error) {
	p, err := openHandIn(ctx, work, job.Source, job.Recipe)
	if err != nil {
		return event.Outcome{}, err
	}
	if p.absent != "" {
		return notBuilt(p.noSources()), nil
	}
	t := &trial{project: p, Case: job.Case, checker: job.Checker, how: plan{Flags: job.Recipe.Flags, Autotest: job.Case.Autotest}}
	t.Limits.OutputBytes = cmp.Or(t.Limits.OutputBytes, defaultOutputBytes)
	if len(job.Recipe.TestFlags) > 0 {
		t.how.Flags = job.Recipe.TestFlags
	}
	if t.Autotest != nil {
		if t.how.patched, err = labcheck.Patch(p.language.Family, p.patchable(), p.programs[0].main, *t.Autotest); err != nil {
			return event.Outcome{}, evaluator.Lasting(err)
		}
		if patched := t.how.patched; patched.Missing != "" {
			return event.Outcome{Verdict: event.MissingSymbol, Symbol: patched.Missing, Reason: patched.Reason}, nil
		}
	}
	b, err := p.build(ctx, t.how)
	if err != nil {
		return event.Outcome{}, err
	}
	if reason := p.unrunnable(b, t.how.patched); reason != "" && b.Report.Verdict == event.Pass {
		b.Report.Verdict, b.Report.Reason = event.CompileError, oneLine(reason)
	}
	if b.Report.Verdict != event.Pass {
		return notBuilt(b.Report), nil
	}
	t.box = b.box
	if t.data, err = openFolder(ctx, work, t.Data); err != nil {
		return event.Outcome{}, err
	}
	if t.files, err = openFolder(ctx, work, t.Files); err != nil {
		return event.Outcome{}, err
	}
	return t.judgePasses(ctx)
}

func notBuilt(report event.Build) event.Outcome {
	return event.Outcome{Verdict: event.CompileError, Reason: report.Reason, Build: &report}
}

// patchable leaves out C and C++ sources that the program is not built from, which may have a main of their own.
func (p *project) patchable() labcheck.Files {
	files := labcheck.Files{}
	for name, text := range p.texts {
		if !p.native() || !hasExtension(name, p.language.Extensions) || slices.Contains(p.programs[0].sources, name) {
			files[name] = text
		}
	}
	return files
}

func (t *trial) limits() sandbox.Limits {
	memory := t.Limits.MemoryBytes
	if memory > 0 && t.language.Family == java {
		memory += javaOverhead
	}
	return sandbox.Limits{
		CPU: seconds(t.Limits.CPUSeconds), Wall: seconds(t.Limits.WallSeconds),
		MemoryBytes: memory * int64(len(t.Processes)), OutputBytes: t.Limits.OutputBytes,
		FileBytes: fileBytes, DiskBytes: fileBytes, Files: maxFiles,
	}
}

// play runs the Case on the programs in box, in one sandbox and a new working folder.
func (t *trial) play(ctx context.Context, box string, launch memcheck.Launch) (played playing, err error) {
	spec := sandbox.Spec{
		Mounts: append([]sandbox.Mount{{Source: box, Target: boxDir}}, launch.Mounts...),
		Limits: t.limits(), Reset: launch.Reset, Bare: launch.Bare,
	}
	if launch.Limits != nil {
		spec.Limits = launch.Limits(spec.Limits)
	}
	for i := range t.Processes {
		process, err := t.process(ctx, i, launch)
		if err != nil {
			return played, err
		}
		spec.Processes = append(spec.Processes, process)
	}
	if !launch.Bare {
		played.left = map[string][]byte{}
		if err := t.addFolders(&spec, box, played.left); err != nil {
			return played, err
		}
	}
	if len(t.Processes) == 1 && interactive(t.Processes[0]) {
		played.exits, played.ruling, err = t.interact(ctx, t.withTools(spec))
		return played, err
	}
	result, err := t.work.Run(ctx, t.withTools(spec))
	played.exits = result.Exits
	return played, err
}

// addFolders gives the processes the test's data and a new working folder. What they are to produce there goes to left.
func (t *trial) addFolders(spec *sandbox.Spec, box string, left map[string][]byte) error {
	dir, err := t.work.Scratch()
	if err != nil {
		return err
	}
	spec.Room = sandbox.Room{Source: dir, Target: workDir, Collect: func(dir string) error { return t.collect(dir, left) }}
	if t.data.dir != "" {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: t.data.dir, Target: dataDir})
	}
	for i := range spec.Processes {
		spec.Processes[i].Dir = workDir
	}
	resetOthers := spec.Reset
	spec.Reset = func() error {
		err := errors.Join(tree.Remove(dir), t.furnish(dir, box))
		if resetOthers != nil {
			err = errors.Join(err, resetOthers())
		}
		return err
	}
	return t.furnish(dir, box)
}

func (t *trial) collect(dir string, left map[string][]byte) error {
	clear(left)
	for _, part := range t.Processes {
		if part.Produces == "" {
			continue
		}
		content, found, err := readLeft(dir, part.Produces, t.Limits.OutputBytes)
		if err != nil {
			return err
		}
		if found {
			left[part.Produces] = content
		}
	}
	return nil
}

func (t *trial) process(ctx context.Context, i int, launch memcheck.Launch) (process sandbox.Process, err error) {
	part := t.Processes[i]
	n := slices.IndexFunc(t.programs, func(p program) bool { return p.name == part.Program || part.Program == "" })
	if n < 0 {
		return process, evaluator.Lasting(fmt.Errorf("the test runs %s, which the assignment does not build", part.Program))
	}
	process = sandbox.Process{
		Args: t.runCommand(n, t.target(n, t.how.patched)), Env: t.runEnv(),
		Delay: time.Duration(part.DelayMillis*max(launch.Slowdown, 1)) * time.Millisecond,
	}
	if t.language.Family == java && t.Limits.MemoryBytes > 0 {
		// Left to itself, it would size its heap by the machine's memory.
		process.Args = slices.Insert(process.Args, 1, fmt.Sprintf("-Xmx%dm", max(t.Limits.MemoryBytes>>20, 16)))
	}
	for _, arg := range part.Args {
		process.Args = append(process.Args, strings.ReplaceAll(arg, event.DataDir, dataDir))
	}
	if i < len(launch.Processes) {
		process.Args = slices.Concat(launch.Processes[i].Wrapper, process.Args)
		process.Env = append(process.Env, launch.Processes[i].Env...)
	}
	if part.Stdin != "" {
		process.Stdin, err = t.work.Blobs.Path(ctx, part.Stdin)
	}
	return process, err
}

// plainly is how the run that is judged starts. Contests let the stack grow to the memory limit.
func (t *trial) plainly() (launch memcheck.Launch) {
	for _, part := range t.Processes {
		var start memcheck.Start
		if part.Match.Style == event.ICPC && t.native() && t.Limits.MemoryBytes > 0 {
			start.Wrapper = []string{"sh", "-c", fmt.Sprintf(`ulimit -s %d 2>/dev/null; exec "$@"`, t.Limits.MemoryBytes>>10), "sh"}
		}
		launch.Processes = append(launch.Processes, start)
	}
	return launch
}

// furnish fills a working folder with the student's files. Those beside a nested
// main file are also put at the top, where the program had them when it was written.
func (t *trial) furnish(dir, box string) error {
	err := errors.Join(os.MkdirAll(dir, 0o755), t.handedIn.copyOver(dir), t.overlay.copyOver(dir))
	for _, name := range t.handedIn.files {
		if inner, nested := strings.CutPrefix(name, path.Dir(t.programs[0].file)+"/"); nested {
			if _, taken := os.Lstat(filepath.Join(dir, inner)); errors.Is(taken, os.ErrNotExist) {
				err = errors.Join(err, t.handedIn.copyFile(name, dir, inner))
			}
		}
	}
	// A file that was handed in was not produced.
	for _, part := range t.Processes {
		if filepath.IsLocal(part.Produces) {
			_ = os.RemoveAll(filepath.Join(dir, part.Produces)) // it fails only if a folder above it is a file
		}
	}
	err = errors.Join(err, t.files.copyOver(dir))
	if len(t.programs) > 1 && t.native() {
		err = errors.Join(err, t.linkPrograms(dir, box))
	}
	return err
}

// linkPrograms lets one program of a scenario start another as ./name.
func (t *trial) linkPrograms(dir, box string) (err error) {
	for n := range t.programs {
		target := t.programPath(n)
		if !t.work.Confined() {
			target = hostPath(box, target)
		}
		link := filepath.Join(dir, path.Base(target))
		if _, taken := os.Lstat(link); taken == nil {
			_ = os.Remove(link) // the student's own binary goes; a folder with files in it stays
		}
		if failed := os.Symlink(target, link); !errors.Is(failed, os.ErrExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
