package memcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func newBox(t *testing.T) *sandbox.Sandbox {
	t.Helper()
	testenv.Require(t, "bwrap", "gcc", "g++", "clang", "valgrind")
	box, err := sandbox.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// grader checks one of the programs in testdata, whose argument picks a behaviour.
type grader struct {
	box                 *sandbox.Sandbox
	dir, file, compiler string
	// unaided forbids asking valgrind.
	unaided bool
}

func (g grader) subject(work *evaluator.Work, arg string, strict bool) Subject {
	source, _ := filepath.Abs("testdata")
	family := map[string]string{".c": "c", ".cpp": "c++"}[filepath.Ext(g.file)]
	return Subject{
		Family: family, Compiler: g.compiler, Files: []string{g.file}, Strict: strict, Processes: 1,
		Build: func(ctx context.Context, v Variant) (Programs, error) {
			dir, err := work.Shared(ctx, []any{g.file, v}, func(dir string) error {
				mounts := slices.Concat(v.Mounts, []sandbox.Mount{{Source: source, Target: "/src"}, {Source: dir, Target: "/out", Writable: true}})
				if _, err := runner(work.Run).command(ctx, mounts, append([]string{v.Compiler, "/src/" + g.file, "-o", "/out/a"}, v.Flags...)...); err != nil {
					return os.WriteFile(filepath.Join(dir, "refusal"), []byte(err.Error()), 0o600)
				}
				return nil
			})
			refusal, _ := os.ReadFile(filepath.Join(dir, "refusal"))
			return Programs{Dir: dir, Refusal: string(refusal)}, err
		},
		Run: func(ctx context.Context, programs Programs, launch Launch) ([]sandbox.Exit, error) {
			start := launch.Processes[0]
			if g.unaided && start.Wrapper[0] == "valgrind" {
				return nil, errors.New("valgrind was asked")
			}
			result, err := work.Run(ctx, sandbox.Spec{
				Mounts: append(launch.Mounts, sandbox.Mount{Source: programs.Dir, Target: "/out"}), Reset: launch.Reset,
				Processes: []sandbox.Process{{Args: append(start.Wrapper, "/out/a", arg, "\xff\x01<"), Env: start.Env}},
			})
			return result.Exits, err
		},
	}
}

func (g grader) check(t *testing.T, mode, arg string, strict bool) Finding {
	t.Helper()
	var findings []Finding
	pool := evaluator.NewPool(evaluator.Config{
		Workers: 1, Dir: g.dir, Logger: zap.NewNop(), Sandbox: func() (*sandbox.Sandbox, error) { return g.box, nil },
		Evaluators: []evaluator.Evaluator{{Kind: "check", Run: func(ctx context.Context, work *evaluator.Work) (_ evaluator.Outcome, err error) {
			if findings, err = Check(ctx, work, event.Checker{Mode: mode}, g.subject(work, arg, strict)); err != nil {
				err = evaluator.Lasting(err)
			}
			return evaluator.Outcome{}, err
		}}},
	})
	if verdict, _ := pool.Evaluate(t.Context(), schemas.Job{Kind: "check"}); len(findings) != 1 {
		t.Fatalf("no finding: %s", verdict.Error)
	}
	return findings[0]
}

// behaviour is a line of a test program: CASE(name, verdict, verdict when strict).
type behaviour struct{ name, lax, strict, place string }

func behaviours(t *testing.T, file string) (all []behaviour) {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(string(source), "\n") {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "CASE("); ok {
			list, _, _ := strings.Cut(rest, ")")
			words := strings.Split(list, ", ")
			all = append(all, behaviour{words[0], words[1], words[2], fmt.Sprintf("%s:%d", file, i+1)})
		}
	}
	if len(all) == 0 {
		t.Fatalf("%s has no cases", file)
	}
	return all
}

func (g grader) expect(t *testing.T, mode string, b behaviour) {
	t.Helper()
	finding := g.check(t, mode, b.name, true)
	verdict, reason := Verdict(finding.Faults)
	if verdict != b.strict || verdict != event.Pass && !strings.Contains(reason, b.place) {
		t.Errorf("%s: %s; want %s at %s\n%s", verdict, reason, b.strict, b.place, finding.Report)
	}
	// Valgrind is slow, and its lax run differs only in what is kept of the report.
	lax := slices.DeleteFunc(finding.Faults, func(f event.Fault) bool { return gravity[f.Kind] >= gravity[event.PossiblyLost] })
	if mode == event.Sanitizers && b.lax != b.strict {
		lax = g.check(t, mode, b.name, false).Faults
	}
	if verdict, reason := Verdict(lax); verdict != b.lax {
		t.Errorf("when not strict, %s: %s; want %s", verdict, reason, b.lax)
	}
}

func TestBothCheckersReachTheSameVerdicts(t *testing.T) {
	box := newBox(t)
	for file, compiler := range map[string]string{"cases.c": "gcc", "cases.cpp": "g++", "nested.c": "gcc", "uninitialised.c": "gcc"} {
		g := grader{box, t.TempDir(), file, compiler, false}
		for _, b := range behaviours(t, file) {
			for _, mode := range []string{event.Sanitizers, event.Valgrind} {
				t.Run(file+"/"+b.name+"/"+mode, func(t *testing.T) {
					t.Parallel()
					g.expect(t, mode, b)
				})
			}
		}
	}
}

func TestSanitizersAloneWithClangAndWithoutASandbox(t *testing.T) {
	for _, g := range []grader{
		{newBox(t), t.TempDir(), "cases.c", "clang", true},
		{newBox(t), t.TempDir(), "uninitialised.c", "gcc", true},
		{sandbox.Unconfined(), t.TempDir(), "cases.c", "gcc", true},
	} {
		for _, b := range behaviours(t, g.file) {
			if slices.Contains([]string{"sound", "lost", "unclosed_file", "printed", "unterminated", "quick_end"}, b.name) {
				t.Run(g.compiler+"/"+b.name, func(t *testing.T) { g.expect(t, event.Sanitizers, b) })
			}
		}
	}
}

func TestResolve(t *testing.T) {
	box := newBox(t)
	for _, c := range [][3]string{{"auto", "c", "sanitizers"}, {"auto", "c++", "valgrind"}, {"auto", "java", "off"}, {"sanitizers", "c++"}, {"valgrind", "c"}, {"off", "c"}} {
		if checker, err := Resolve(t.Context(), box, sandbox.Image{}, c[0], c[1]); err != nil || checker.Mode != cmp.Or(c[2], c[0]) {
			t.Errorf("%v: got %v, %v", c, checker, err)
		}
	}
	if _, err := Resolve(t.Context(), box, sandbox.Image{}, "drmemory", "c"); err == nil {
		t.Error("an unknown checker was accepted")
	}
}

func TestABlindCheckerFailsItsProof(t *testing.T) {
	box := newBox(t)
	blind := func(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
		spec.Processes[0].Args = slices.DeleteFunc(spec.Processes[0].Args, func(arg string) bool { return arg == "-fsanitize=address" })
		return box.Run(ctx, spec)
	}
	if _, err := (machine{run: blind}).proved(t.Context(), asan, "/usr/bin/gcc"); err == nil || !strings.Contains(err.Error(), "misses a known fault") || !strings.Contains(err.Error(), "apt-get install") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingReportIsNoPass(t *testing.T) {
	if _, err := readTrace(asan, t.TempDir()); err == nil {
		t.Error("no logs at all passed")
	}
	for _, c := range []struct {
		tool         tool
		journal, log string
	}{
		{valgrind, "start /a\nending\nend\n", ""},
		{valgrind, "start /a\nending\nend\n", "<valgrindoutput><status></status><err"},
		{asan, "start /a\nending\n", ""},
		{asan, "start /a\n", "==1==ERROR: AddressSanitizer: stack-overflow on address 0x1"},
	} {
		if _, err := parseProcess(c.tool, c.journal, c.log); err == nil {
			t.Errorf("%v passed", c)
		}
	}
}
