package replay

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
)

//go:embed c/tracer.c
var tracerSource string

// A recording's folder holds the built tree, with a numbered folder for each writable mount, and a kit:
// the tracer, and numbered copies of the files that the build made and did not leave in place.
const (
	treeFolder    = "tree"
	kitFolder     = "kit"
	recordingFile = "recording"

	kitDir = "/replay-kit"
	runDir = "/replay-run"
	tracer = kitDir + "/tracer"
)

// Record does what work.Run does, for a spec of one process that builds trusted sources and has a Reset.
// It keeps in dir, which it makes, the built tree and how that came about. The tracer is built with
// the C compiler cc. A build that cannot be traced is run plainly, and Update then refuses.
func Record(ctx context.Context, work *evaluator.Work, dir, cc string, spec sandbox.Spec) (sandbox.Result, error) {
	result, err := record(ctx, work, dir, cc, spec)
	if !errors.Is(err, ErrCannot) {
		return result, err
	}
	if err := errors.Join(emptyFolder(dir), os.WriteFile(filepath.Join(dir, refusalFile), []byte(Reason(err)), 0o600)); err != nil {
		return result, err
	}
	if result.Exits != nil {
		return result, nil
	}
	return work.Run(ctx, spec)
}

// record returns a result beside a refusal if the build is good all the same.
func record(ctx context.Context, work *evaluator.Work, dir, cc string, spec sandbox.Spec) (none sandbox.Result, err error) {
	if !work.Confined() {
		return none, cannot("there is no sandbox")
	}
	kit := filepath.Join(dir, kitFolder)
	if err := InstallTracer(ctx, work, cc, kit); err != nil {
		return none, err
	}
	scratch, err := work.Scratch()
	if err != nil {
		return none, err
	}
	defer tree.Remove(scratch) //nolint:errcheck // it goes with the job at the latest
	traced, process := spec, spec.Processes[0]
	process.Args = slices.Concat([]string{tracer, runDir + "/log", runDir, process.Args[0]}, process.Args)
	traced.Processes = []sandbox.Process{process}
	traced.Mounts = slices.Concat(spec.Mounts, []sandbox.Mount{{Source: kit, Target: kitDir}, {Source: scratch, Target: runDir, Writable: true}})
	traced.Reset = func() error { return errors.Join(spec.Reset(), emptyFolder(scratch)) }
	result, err := work.Run(ctx, traced)
	if err != nil {
		return none, err
	}
	own := slices.DeleteFunc(slices.Clone(spec.Mounts), func(m sandbox.Mount) bool { return !m.Writable })
	r := &recording{dir: dir, CPU: result.Exits[0].CPU}
	for _, m := range own {
		r.Folders = append(r.Folders, m.Target)
	}
	t, err := follow(r, filepath.Join(scratch, "log"))
	if err != nil || !result.Exits[0].OK() || t.debugs {
		if err := spec.Reset(); err != nil {
			return none, err
		}
		return none, cannot("the build does not work under a tracer")
	}
	if t.blind != "" {
		return result, cannot("the build cannot be followed: %s", t.blind)
	}
	if r.prune(); len(r.Steps) < 2 {
		return result, cannot("the build has no separate compile and link commands")
	}
	for i, m := range own {
		if err := m.Visit(func(from string) error { return tree.Copy(from, filepath.Join(dir, treeFolder, strconv.Itoa(i))) }); err != nil {
			return result, cannot("the built tree cannot be kept")
		}
	}
	if err := r.keep(scratch); err != nil {
		return result, err
	}
	if err := r.askMake(ctx, work, spec, t.makes); err != nil {
		return result, err
	}
	return result, r.save()
}

// InstallTracer puts the program "tracer" in the folder kit. c/tracer.c says how it is called.
func InstallTracer(ctx context.Context, work *evaluator.Work, cc, kit string) error {
	built, err := work.Shared(ctx, []string{"tracer", cc, tracerSource}, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "tracer.c"), []byte(tracerSource), 0o644); err != nil {
			return err
		}
		_, err := work.Run(ctx, sandbox.Spec{
			Mounts: []sandbox.Mount{{Source: dir, Target: "/out", Writable: true}}, Limits: sandbox.Limits{CPU: time.Minute},
			Processes: []sandbox.Process{{Dir: "/out", Args: []string{"sh", "-c", "$0 -o tracer tracer.c", cc}}},
		})
		return err
	})
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(built, "tracer")); err != nil {
		return cannot("%s cannot build the tracer", cc)
	}
	return errors.Join(os.MkdirAll(kit, 0o755), tree.CopyEntry(filepath.Join(built, "tracer"), filepath.Join(kit, "tracer")))
}
