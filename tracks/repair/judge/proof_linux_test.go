package judge

import (
	"strings"
	"testing"
	"testing/fstest"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAWorkersToolsDoNotBreakABug(t *testing.T) {
	testenv.Require(t, "bwrap", "cc")
	ctx := t.Context()
	blobs, box := must(blob.Open(ctx, t.TempDir(), "")), must(sandbox.New(ctx, "/usr/include"))
	pool := evaluator.NewPool(evaluator.Config{
		Evaluators: Evaluators(), Workers: 1, Dir: t.TempDir(), Blobs: blobs, Logger: zap.NewNop(),
		Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	files := fstest.MapFS{"a.c": {Data: []byte("#include <stdio.h>\nint main(void) { return 1; }\n")}}
	bug := event.Bug{
		Program: event.Program{
			Place: "b/s/1", Files: must(blobs.PutTree(ctx, files, nil)), Machine: event.Machine{Toolchain: Toolchain("")},
			Deploy: `mkdir "$SRC_DIR" && cp a.c "$SRC_DIR"`, Build: `cd "$SRC_DIR" && cc a.c`,
		},
		Tests: event.Tests{Command: `"$SRC_DIR"/a.out`, Failing: []string{"1"}, Seconds: 60},
	}
	want := func(attempt int, status schemas.Status, cause string) {
		t.Helper()
		job := schemas.Job{Kind: event.JobCheck, Spec: must(schemas.Marshal(event.CheckOf(bug))), Attempt: attempt}
		if verdict := must(pool.Evaluate(ctx, job)); verdict.Status != status || !strings.Contains(verdict.Error, cause) {
			t.Errorf("got %s %s%s, want %s %s", verdict.Status, verdict.Error, verdict.Outcome, status, cause)
		}
	}
	want(0, schemas.Errored, "known to be good")
	box = must(sandbox.New(ctx))
	want(1, schemas.Passed, "")
	bug.Program.Machine.Toolchain = "another"
	want(1, schemas.Errored, "install the same tools")
}
