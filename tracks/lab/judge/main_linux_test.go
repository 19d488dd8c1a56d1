package judge

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

var (
	scratch  string
	store    *blob.Store
	confined = sync.OnceValues(func() (*sandbox.Sandbox, error) { return sandbox.New(context.Background()) })
	pool     = sync.OnceValue(func() *evaluator.Pool { return newPool(confined) })
)

func TestMain(m *testing.M) {
	sandbox.Main()
	scratch = must(os.MkdirTemp("", "lab-test-"))
	defer func() { _ = tree.Remove(scratch) }()
	store = must(blob.Open(context.Background(), scratch+"/blobs", ""))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPool(box func() (*sandbox.Sandbox, error)) *evaluator.Pool {
	return evaluator.NewPool(evaluator.Config{
		Evaluators: Evaluators(), Workers: 2, Dir: must(os.MkdirTemp(scratch, "")), Blobs: store, Sandbox: box, Logger: zap.NewNop(),
	})
}

// needs marks a test that runs the tools in the sandbox, beside other tests.
func needs(t *testing.T, tools ...string) {
	t.Helper()
	testenv.Require(t, append(tools, "bwrap")...)
	t.Parallel()
}

type files map[string]string

func (f files) pack() string {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	return must(store.PutTree(context.Background(), fsys, nil))
}

func text(content string) string { return must(store.PutBytes(context.Background(), []byte(content))) }

func read(hash string) string {
	if hash == "" {
		return ""
	}
	return string(must(store.Bytes(context.Background(), hash)))
}

func recipe(language string, programs ...string) event.Recipe {
	languages := slices.DeleteFunc(labpolicy.Languages(), func(l event.Language) bool { return l.Name != language })
	return event.Recipe{Languages: languages, Programs: programs}
}

func checker(t *testing.T, mode string) event.Checker {
	return must(memcheck.Resolve(t.Context(), must(confined()), sandbox.Image{}, mode, plainC))
}

// prints is a test that expects an output for an input.
func prints(source files, r event.Recipe, stdin, expected string) event.TestJob {
	return event.TestJob{Source: source.pack(), Recipe: r, Checker: event.Checker{Mode: event.Off}, Case: event.Case{
		Limits:    event.Limits{CPUSeconds: 10, WallSeconds: 30, MemoryBytes: 128 << 20, OutputBytes: 1 << 20},
		Processes: []event.Process{{Stdin: text(stdin), Expected: []string{text(expected)}, Match: event.Match{Style: event.AutOScan}}},
	}}
}

func evaluate(t *testing.T, p *evaluator.Pool, kind string, spec any) schemas.Verdict {
	return must(p.Evaluate(t.Context(), schemas.Job{Kind: kind, Spec: must(schemas.Marshal(spec))}))
}

func decode[T any](t *testing.T, verdict schemas.Verdict) (outcome T) {
	t.Helper()
	if verdict.Status == schemas.Errored {
		t.Fatalf("errored: %s", verdict.Error)
	}
	if err := schemas.Unmarshal(verdict.Outcome, &outcome); err != nil {
		t.Fatal(err)
	}
	return outcome
}

// wantTest runs a test, which must get the verdict for a reason that holds the given text.
func wantTest(t *testing.T, job event.TestJob, verdict, reason string) event.Outcome {
	t.Helper()
	outcome := decode[event.Outcome](t, evaluate(t, pool(), event.JobTest, job))
	if outcome.Verdict != verdict || !strings.Contains(outcome.Reason, reason) {
		for _, run := range outcome.Runs {
			t.Logf("stdout %q, stderr %q\n%s%s", read(run.Stdout), read(run.Stderr), read(run.Backtrace), read(run.Report))
		}
		t.Fatalf("got %s (%s), want %s (%s)", outcome.Verdict, outcome.Reason, verdict, reason)
	}
	return outcome
}

func wantBuild(t *testing.T, job event.BuildJob, verdict, reason string) event.Build {
	t.Helper()
	build := decode[event.Build](t, evaluate(t, pool(), event.JobBuild, job))
	if build.Verdict != verdict || !strings.Contains(build.Reason, reason) {
		t.Fatalf("got %s (%s), want %s (%s)\n%s", build.Verdict, build.Reason, verdict, reason, read(build.Log))
	}
	return build
}

// wantOurFault runs a job that must end in an error, and not in a grade.
func wantOurFault(t *testing.T, kind string, spec any, cause string) {
	t.Helper()
	if verdict := evaluate(t, pool(), kind, spec); verdict.Status != schemas.Errored || !strings.Contains(verdict.Error, cause) {
		t.Errorf("got %s, %s %s; want an error with %q", verdict.Status, verdict.Error, verdict.Outcome, cause)
	}
}

// inMain is a C program with body on its second line.
func inMain(body string) files {
	return files{"a.c": "int main(int argc, char **argv) {\n" + body + "\n}\n"}
}

// withHeaders is a recipe for C whose sources need no #include.
func withHeaders(programs ...string) event.Recipe {
	r := recipe("c", programs...)
	for _, header := range []string{"stdio.h", "stdlib.h", "string.h", "unistd.h"} {
		r.Flags = append(r.Flags, "-include", header)
	}
	return r
}
