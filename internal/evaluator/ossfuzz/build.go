package ossfuzz

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/diff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/tree"
)

// scriptLimits hold for build.sh and for test.sh, which together get a job's 8 hours.
var scriptLimits = sandbox.Limits{
	Wall: 4 * time.Hour, CPU: 64 * time.Hour, MemoryBytes: 16 << 30, FileBytes: 8 << 30,
	Processes: 4096, OutputBytes: 1 << 20, TrimOutput: true,
}

// built is what build.sh made, or why the patch does not build.
type built struct {
	audit.Finding
	Harnesses []string

	target target
	out    string
}

// build fails with an error, and never a finding, if the task is at fault.
func (s session) build(ctx context.Context, t target) (built, error) {
	if t.Sanitizer == memory && !isClang(t.Toolchain) {
		return built{}, lasting("%s has no MemorySanitizer; install clang with `sudo apt-get install clang libclang-rt-dev`", t.Toolchain.CC)
	}
	b, dir, err := once(ctx, s, []any{"build", t}, func(dir string) (b built, err error) {
		command := `exec bash -eux "$SRC/build.sh"`
		if !t.Toolchain.LibFuzzer {
			command = `"$CC" -c "$WORK/` + driverName + `.c" -o "$LIB_FUZZING_ENGINE" && ` + command
		}
		out := filepath.Join(dir, "out")
		exit, refusal, err := s.script(ctx, t, command, out)
		if err != nil || refusal.Failure != "" {
			return built{Finding: refusal}, err
		}
		if !exit.OK() {
			b.Finding, err = s.blameBuild(ctx, t, exit)
			return b, err
		}
		if b.Harnesses, err = harnessesIn(out); err == nil && len(b.Harnesses) == 0 && t.Patch == "" {
			err = lasting("the task's build.sh leaves no C or C++ harness in $OUT. Its log ends:\n%s", endOf(exit.Stdout))
		}
		return b, err
	})
	b.target, b.out = t, filepath.Join(dir, "out")
	return b, err
}

var compilerError = regexp.MustCompile(`(?m)^.*(\berror:|undefined reference).*$`)

func (s session) blameBuild(ctx context.Context, t target, exit sandbox.Exit) (audit.Finding, error) {
	if t.Patch == "" {
		return audit.Finding{}, lasting("the task does not build unpatched, with %s and the %s sanitizer (%s). Its log ends:\n%s",
			t.Toolchain.CC, t.Sanitizer, exit, endOf(exit.Stdout))
	}
	if _, err := s.build(ctx, t.unpatched()); err != nil {
		return audit.Finding{}, err
	}
	cause := exit.String()
	if line := compilerError.Find(exit.Stdout); line != nil {
		cause = string(line)
	}
	return s.withLog(ctx, failure(unlessTimedOut(exit, audit.BadPatch), "it does not build: %s", cause), exit.Stdout)
}

func unlessTimedOut(exit sandbox.Exit, kind audit.Failure) audit.Failure {
	if exit.Exceeded == sandbox.WallLimit || exit.Exceeded == sandbox.CPULimit {
		return audit.TimedOut
	}
	return kind
}

// test runs the functionality tests on a fresh copy of the source, with no sanitizer.
func (s session) test(ctx context.Context, t target) (audit.Finding, error) {
	t.Sanitizer = ""
	finding, _, err := once(ctx, s, []any{"test", t}, func(string) (audit.Finding, error) {
		src, err := s.source(ctx, t)
		if err != nil || src.Tests == nil {
			return audit.Finding{Summary: "it builds, and the task has no functionality tests"}, err
		}
		exit, refusal, err := s.script(ctx, t, `"$SRC/test.sh"`, "")
		switch {
		case err != nil || refusal.Failure != "":
			return refusal, err
		case exit.OK():
			return audit.Finding{Summary: "it builds, and passes the functionality tests"}, nil
		case t.Patch == "":
			return audit.Finding{}, lasting("the task fails its own tests unpatched (%s). Their log ends:\n%s", exit, endOf(exit.Stdout))
		}
		if _, err := s.test(ctx, t.unpatched()); err != nil {
			return audit.Finding{}, err
		}
		return s.withLog(ctx, failure(unlessTimedOut(exit, audit.TestsFail), "the functionality tests fail (%s)", exit), exit.Stdout)
	})
	return finding, err
}

// script runs a command on a patched copy of the source, unless it refuses the
// patch. $OUT is kept in out, if that is given.
func (s session) script(ctx context.Context, t target, command, out string) (exit sandbox.Exit, refusal audit.Finding, err error) {
	src, err := s.source(ctx, t)
	if err != nil {
		return exit, refusal, err
	}
	changes, refusal, err := s.changes(ctx, t, src)
	if err != nil || refusal.Failure != "" {
		return exit, refusal, err
	}
	scratch, err := s.Scratch()
	if err != nil {
		return exit, refusal, err
	}
	copied, work, testing := filepath.Join(scratch, "src"), filepath.Join(scratch, "work"), out == ""
	if testing {
		out = filepath.Join(scratch, "out")
	}
	reset := func() error {
		err := errors.Join(tree.Remove(copied), tree.Remove(work), tree.Remove(out), os.Mkdir(work, 0o755), os.Mkdir(out, 0o755),
			os.WriteFile(filepath.Join(work, driverName+".c"), driver, 0o644), tree.Copy(src.dir, copied))
		if script := filepath.Join(copied, "test.sh"); err == nil && testing {
			err = errors.Join(tree.Remove(script), os.WriteFile(script, src.Tests, 0o755))
		}
		if err != nil {
			return err
		}
		return diff.Write(filepath.Join(copied, src.Repo), changes)
	}
	if err := reset(); err != nil {
		return exit, refusal, err
	}
	result, err := s.Run(ctx, sandbox.Spec{
		RootFS: t.Toolchain.RootFS, Limits: scriptLimits, Reset: reset,
		Mounts: []sandbox.Mount{
			{Source: copied, Target: "/src", Writable: true}, {Source: work, Target: "/work", Writable: true}, {Source: out, Target: "/out", Writable: true},
		},
		Processes: []sandbox.Process{{
			Args: []string{"bash", "-c", command}, Env: slices.Concat(src.Env, environment(t)),
			Dir: path.Join("/src", src.WorkDir), MergeOutput: true,
		}},
	})
	if err != nil {
		return exit, refusal, err
	}
	if exit = result.Exits[0]; !exit.OK() && nearlyFull(scratch) {
		err = errors.New("the disk of the data folder is full, or nearly so")
	}
	return exit, refusal, err
}

// nearlyFull tells a failure that may be the disk's from one that is the patch's.
func nearlyFull(dir string) bool {
	const margin = 64 << 20
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) < margin
}

// harnessesIn lists the programs that hold the entry point's name.
func harnessesIn(out string) (names []string, err error) {
	entries, err := os.ReadDir(out)
	for _, entry := range entries {
		if info, _ := entry.Info(); info == nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
			continue
		}
		found, err := holdsEntryPoint(filepath.Join(out, entry.Name()))
		if err != nil {
			return nil, err
		}
		if found {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func holdsEntryPoint(program string) (bool, error) {
	file, err := os.Open(program)
	if err != nil {
		return false, err
	}
	defer file.Close()
	window := make([]byte, 1<<20)
	for at := int64(0); ; at += int64(len(window) - len(entryPoint)) {
		n, err := file.ReadAt(window, at)
		if found := bytes.Contains(window[:n], []byte(entryPoint)); found || errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return false, err
		}
	}
}
