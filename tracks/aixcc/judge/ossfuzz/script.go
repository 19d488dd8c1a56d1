package ossfuzz

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator/replay"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// scriptLimits hold for build.sh and for test.sh, which together get a job's 8 hours.
var scriptLimits = sandbox.Limits{
	Wall: 4 * time.Hour, CPU: 64 * time.Hour, MemoryBytes: 16 << 30, FileBytes: 8 << 30, DiskBytes: 64 << 30, Files: 2_000_000,
	Processes: 4096, OutputBytes: 1 << 20, TrimOutput: true,
}

// script is one run of build.sh or test.sh, in a branch of the site.
type script struct {
	target
	src     source
	testing bool
	// changes are made to the source first.
	changes []unidiff.Change
	// home is the folder that $HOME starts as. A pristine target leaves what becomes of it in keptHome.
	home, keptHome string
	// out is where $OUT is kept, and seeds are the folders that it starts with.
	out   string
	seeds []string
	// recording, if set, is where the run is recorded.
	recording string
}

// online reports whether the script may download. Maven fetches a project's dependencies as it
// builds, so the organisers' own code gets the network, and patches get what that downloaded.
func (sc script) online() bool { return sc.src.JVM && sc.pristine() }

// scriptSpec is a script's spec, but for the folders that furnish adds.
func (s session) scriptSpec(ctx context.Context, sc script) (spec sandbox.Spec, err error) {
	found, err := s.tools(ctx, sc.Toolchain)
	if err == nil {
		err = found.lack(sc.src.project, sc.Sanitizer)
	}
	if err != nil {
		return spec, err
	}
	env, mode := buildVariables(found, sc.src, sc.Sanitizer), map[bool]string{true: "host", false: "image"}[s.Image().Dir == ""]
	if sc.testing {
		env, mode = testVariables(found, sc.src), "tests"
	}
	spec = sandbox.Spec{
		Limits: scriptLimits, Home: homeDir, WritableRoot: true, Network: sc.online(), Mounts: []sandbox.Mount{found.mount},
		Processes: []sandbox.Process{{Args: []string{"bash", kitDir + "/compile.sh", kitDir, mode}, Env: env.list(), Dir: sc.src.WorkDir, MergeOutput: true}},
	}
	if sc.src.JVM && !found.Jazzer {
		jazzer, err := s.jazzer(ctx)
		if err != nil {
			return spec, err
		}
		spec.Mounts = append(spec.Mounts, jazzer)
	}
	return spec, nil
}

// trialSpec is the spec of a patch's script with other changes in the patch's place, in folders that go with the job.
func (s session) trialSpec(ctx context.Context, sc script, changes []unidiff.Change) (sandbox.Spec, error) {
	spec, err := s.scriptSpec(ctx, sc)
	if err == nil {
		sc.out, err = s.Scratch()
	}
	if sc.changes = changes; err == nil {
		_, err = s.furnish(sc, &spec)
	}
	return spec, err
}

func (s session) runScript(ctx context.Context, sc script) (exit sandbox.Exit, err error) {
	spec, err := s.scriptSpec(ctx, sc)
	if err != nil {
		return exit, err
	}
	finish, err := s.furnish(sc, &spec)
	if err != nil {
		return exit, err
	}
	var result sandbox.Result
	if sc.recording == "" {
		result, err = s.Run(ctx, spec)
	} else {
		result, err = replay.Record(ctx, s.Work, sc.recording, variablesOf(spec.Processes[0].Env)["CC"], spec)
	}
	if err = errors.Join(err, finish()); err != nil {
		return exit, err
	}
	if exit = result.Exits[0]; !exit.OK() && sc.Patch != "" {
		err = s.proveTools(ctx, sc.target, sc.src)
	}
	return exit, err
}

// furnish gives a spec the script's folders, and a way to restore them. Its result is to be called after the run.
func (s session) furnish(sc script, spec *sandbox.Spec) (func() error, error) {
	site, err := s.Branch(sc.src.site("."))
	if err != nil {
		return nil, err
	}
	work, err := s.Scratch()
	if err != nil {
		return nil, err
	}
	finish := func() error { return nil }
	home := sandbox.Mount{Source: sc.keptHome, Target: homeDir, Writable: true}
	resetHome := func() (err error) {
		if err = errors.Join(tree.Remove(sc.keptHome), tree.Copy(sc.home, sc.keptHome)); err == nil && sc.online() {
			finish, err = lendMavenSettings(sc.keptHome)
		}
		return err
	}
	if sc.pristine() {
		err = resetHome()
	} else {
		var branch *sandbox.Branch
		if branch, err = s.Branch(sc.home); err == nil {
			home, resetHome = branch.Mount(".", homeDir), branch.Reset
		}
	}
	if err != nil {
		return nil, err
	}
	fill := func() error {
		err := errors.Join(tree.Remove(work), tree.Remove(sc.out), os.Mkdir(work, 0o755), os.Mkdir(sc.out, 0o755), site.Write(sc.src.Repo, sc.changes))
		for _, seed := range sc.seeds {
			err = errors.Join(err, tree.Copy(seed, filepath.Join(sc.out, filepath.Base(seed))))
		}
		if sc.testing {
			err = errors.Join(err, site.Write("src", []unidiff.Change{{Path: "test.sh", Content: sc.src.Tests, Executable: true}}))
		}
		return err
	}
	spec.Reset = func() error { return errors.Join(site.Reset(), resetHome(), fill()) }
	spec.Mounts = slices.Concat(spec.Mounts, []sandbox.Mount{
		home, {Source: work, Target: "/work", Writable: true}, {Source: sc.out, Target: "/out", Writable: true},
	}, sc.src.mounts(site.Mount))
	return func() error { return finish() }, fill()
}

// taskFault is the error of a script that fails with no patch.
func (sc script) taskFault(what string, exit sandbox.Exit) error {
	if sc.Control {
		what += " when it is run as for a patch, which never has the network"
	}
	var passedOver string
	if len(sc.src.PassedOver) > 0 {
		passedOver = fmt.Sprintf("\nThese steps of its Dockerfile were passed over; install what they would, or use --environment own:\n  %s",
			strings.Join(sc.src.PassedOver, "\n  "))
	}
	return lasting("%s (%s). Its log ends:\n%s%s", what, exit, endOf(exit.Stdout), passedOver)
}
