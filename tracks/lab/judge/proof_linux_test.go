package judge

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

func TestADamagedInputIsNotTheStudentsFault(t *testing.T) {
	needs(t, "gcc")
	const input = "z is about to be damaged"
	job := prints(inMain("putchar(getchar());"), withHeaders(), input, "z")
	must(0, os.WriteFile(must(store.Path(t.Context(), text(input))), []byte("y"), 0o644))
	wantOurFault(t, event.JobTest, job, "supply the file again")
	text(input)
	wantTest(t, job, event.Pass, "")
}

func TestADamagedUnpackedFolderIsUnpackedAgain(t *testing.T) {
	needs(t, "gcc")
	job := prints(inMain(`putchar(fgetc(fopen(argv[1], "r")));`), withHeaders(), "", "z")
	job.Case.Data, job.Case.Processes[0].Args = files{"fragile": "z"}.pack(), []string{event.DataDir + "/fragile"}
	wantTest(t, job, event.Pass, "")
	copies := must(fs.Glob(os.DirFS(scratch), "*/*/files/fragile"))
	must(0, os.WriteFile(filepath.Join(scratch, copies[0]), []byte("y"), 0o644))
	wantTest(t, job, event.Pass, "")
}

func TestMissingHeadersAreNotTheStudentsFault(t *testing.T) {
	needs(t, "gcc")
	box := must(sandbox.New(t.Context(), "/usr/include"))
	p := newPool(func() (*sandbox.Sandbox, error) { return box, nil })
	job := event.BuildJob{Source: inMain(`puts("");`).pack(), Recipe: withHeaders()}
	if verdict := evaluate(t, p, event.JobBuild, job); !strings.Contains(verdict.Error, "known to be good") {
		t.Errorf("got %s %s", verdict.Error, verdict.Outcome)
	}
	box = must(confined())
	if verdict := must(p.Evaluate(t.Context(), schemas.Job{Kind: event.JobBuild, Spec: must(schemas.Marshal(job)), Attempt: 1})); verdict.Status != schemas.Passed {
		t.Errorf("with the headers back: %s %s", verdict.Error, verdict.Outcome)
	}
}

func TestFlagsThatNameAStudentsFileLeaveTheVerdictTheirs(t *testing.T) {
	needs(t, "gcc")
	job := event.BuildJob{Source: inMain("").pack(), Recipe: recipe("c")}
	job.Recipe.Flags = []string{"-include", "config.h", "helper.c", "-Wall", "-Werror"}
	wantBuild(t, job, event.CompileError, "")
}

func TestAProgramThatKillsItselfGetsItsVerdict(t *testing.T) {
	needs(t, "gcc")
	job := prints(inMain("raise(SIGKILL);"), recipe("c"), "", "")
	job.Recipe.Flags = []string{"-include", "signal.h"}
	wantTest(t, job, event.Crash, "SIGKILL")
}

func TestAWorkerWithOtherToolsDoesNotJudge(t *testing.T) {
	needs(t, "gcc")
	job := event.BuildJob{Source: inMain("").pack(), Recipe: recipe("c")}
	job.Recipe.Languages[0].Toolchain = "gcc 2.95"
	wantOurFault(t, event.JobBuild, job, "set up with gcc 2.95")
	job.Recipe.Languages[0].Toolchain = Toolchain(t.Context(), must(confined()), job.Recipe.Languages[0])
	wantBuild(t, job, event.Pass, "")

	bare := evaluator.NewPool(evaluator.Config{
		Evaluators: Evaluators(), Workers: 1, Dir: t.TempDir(), Blobs: store, Logger: zap.NewNop(),
		Sandbox: func() (*sandbox.Sandbox, error) { return sandbox.Unconfined(), nil }, Unconfined: true,
	})
	if verdict := evaluate(t, bare, event.JobBuild, job); !strings.Contains(verdict.Error, "--no-sandbox") {
		t.Errorf("with no sandbox: %s %s", verdict.Error, verdict.Outcome)
	}
}
