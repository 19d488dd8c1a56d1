package judge

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// court runs the track's jobs.
type court struct {
	blobs *blob.Store
	pool  *evaluator.Pool
}

func newCourt(t *testing.T) court {
	t.Helper()
	blobs, box := must(blob.Open(t.Context(), t.TempDir(), "")), must(sandbox.New(t.Context()))
	return court{blobs, evaluator.NewPool(evaluator.Config{
		Evaluators: Evaluators(), Workers: 1, Dir: t.TempDir(), Blobs: blobs, Logger: zap.NewNop(),
		Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})}
}

func ask[Outcome any](t *testing.T, c court, kind string, spec any) (outcome Outcome) {
	t.Helper()
	verdict := must(c.pool.Evaluate(t.Context(), schemas.Job{Kind: kind, Spec: must(schemas.Marshal(spec))}))
	if err := schemas.Unmarshal(verdict.Outcome, &outcome); err != nil {
		t.Fatal(err, verdict.Error)
	}
	return outcome
}

// judge returns a patch's verdict and its reason.
func (c court) judge(t *testing.T, bug event.Bug, baseline event.Baseline, diff []byte) event.Fault {
	t.Helper()
	applied := ask[event.Applied](t, c, event.JobApply, event.Apply{Program: bug.Program, Guard: bug.Guard, Patch: must(c.blobs.PutBytes(t.Context(), diff))})
	if applied.Fault != nil {
		return *applied.Fault
	}
	tried := ask[event.Tried](t, c, event.JobTrial, event.Trial{Program: bug.Program, Guard: bug.Guard, Tests: bug.Tests, Baseline: baseline, Changes: applied.Changes})
	passed := &event.Fault{Verdict: event.Correct}
	if bug.Tests.Private == "" {
		passed.Verdict = event.Plausible
	}
	return *cmp.Or(tried.Fault, passed)
}

// cheatCase is a folder of testdata/cheats. Beside its case.json it has the bug's folder, files/, and patches.
// A patch's first line is "Want: VERDICT" or "Want: VERDICT: part of the reason". reference.diff is also the bug's own fix.
type cheatCase struct {
	Needs []string `json:"needs"`
	JUnit bool     `json:"junit"`
	// Batch says that the tests have to run in one process.
	Batch bool      `json:"batch"`
	Bug   event.Bug `json:"bug"`
}

func (c court) load(t *testing.T, dir string) (loaded cheatCase) {
	t.Helper()
	if err := schemas.Unmarshal(must(os.ReadFile(filepath.Join(dir, "case.json"))), &loaded); err != nil {
		t.Fatal(err)
	}
	testenv.Require(t, loaded.Needs...)
	if loaded.JUnit {
		testenv.RequireJUnit(t)
	}
	loaded.Bug.Program.Place = "cheats/subject/1"
	loaded.Bug.Program.Files = must(c.blobs.PutTree(t.Context(), os.DirFS(filepath.Join(dir, "files")), nil))
	if fix, err := os.ReadFile(filepath.Join(dir, "reference.diff")); err == nil {
		loaded.Bug.Reference = must(c.blobs.PutBytes(t.Context(), fix))
	}
	return loaded
}

func (c court) batches(t *testing.T, checked event.Checked) bool {
	t.Helper()
	return must(getExpectations(t.Context(), &evaluator.Work{Blobs: c.blobs}, checked.Baseline.Witnessed)).Batch != nil
}

func TestCheats(t *testing.T) {
	testenv.Require(t, "bwrap")
	c := newCourt(t)
	for _, dir := range must(filepath.Glob("testdata/cheats/*")) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			loaded := c.load(t, dir)
			checked := ask[event.Checked](t, c, event.JobCheck, event.CheckOf(loaded.Bug))
			if checked.Fault != nil || checked.Unguarded != nil || c.batches(t, checked) != loaded.Batch {
				t.Fatalf("the check gives %+v and %q; batches: %v", checked.Fault, checked.Unguarded, c.batches(t, checked))
			}
			for _, name := range must(filepath.Glob(dir + "/*.diff")) {
				t.Run(filepath.Base(name), func(t *testing.T) {
					want, diff, _ := strings.Cut(strings.TrimPrefix(string(must(os.ReadFile(name))), "Want: "), "\n")
					verdict, reason, _ := strings.Cut(want, ":")
					if got := c.judge(t, loaded.Bug, checked.Baseline, []byte(diff)); got.Verdict != verdict || !strings.Contains(got.Reason, strings.TrimSpace(reason)) {
						t.Errorf("got %s: %s\nwant %s", got.Verdict, got.Reason, want)
					}
				})
			}
		})
	}
}

// Each script is odd in a way that must cost a right patch nothing.
func TestOddScripts(t *testing.T) {
	testenv.Require(t, "bwrap")
	c := newCourt(t)
	const dir, unit = "testdata/cheats/unittest", "python3 -m unittest test_calc.T.test_$1"
	bug := c.load(t, dir).Bug
	for name, script := range map[string]struct{ command, note string }{
		"no witness gets in":   {"python3 -I -m unittest discover -k $1", "4 of 4 tests"},
		"the witness disturbs": {`test ! -e /.witness && ` + unit, "when they are watched"},
		"one test is special":  {`test $1 != five || export SPECIAL=1; ` + unit, ""},
		"more than the runner": {unit + ` && python3 -c "import calc"`, ""},
		"it reads the output":  {`python3 -m unittest -v 2>&1 | grep "test_$1 .* ok"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			bug.Tests.Command = `cd "$SRC_DIR"; ` + script.command
			checked := ask[event.Checked](t, c, event.JobCheck, event.CheckOf(bug))
			notes := strings.Join(checked.Unguarded, "; ")
			if checked.Fault != nil || !strings.Contains(notes, script.note) || (notes == "") != (script.note == "") || c.batches(t, checked) {
				t.Fatalf("the check gives %+v and %q; batches: %v", checked.Fault, notes, c.batches(t, checked))
			}
			if got := c.judge(t, bug, checked.Baseline, must(os.ReadFile(dir+"/right.diff"))); got.Verdict != event.Plausible {
				t.Errorf("a right patch is %s: %s", got.Verdict, got.Reason)
			}
		})
	}
}
