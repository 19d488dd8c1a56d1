package witness_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const cases = `import os, subprocess, sys, unittest
seen = []
class T(unittest.TestCase):
    def test_a(self): self.assertEqual(seen, []); seen.append(1)
    def test_b(self): self.assertEqual(seen, [], "50%\tof\nit")
    @unittest.skip("no")
    def test_c(self): pass
    @unittest.expectedFailure
    def test_d(self): self.fail()
    def test_nested(self):
        unittest.TestSuite([T("test_d")]).run(unittest.TestResult())
        subprocess.check_call([sys.executable, "-m", "unittest", "test_it.T.test_a"])
class Odd(unittest.TestCase):
    def quit(self): os._exit(0)
    def hang(self): os.read(os.pipe()[0], 1)
`

// watch runs a script beside the tests, and spells the record out.
func watch(t *testing.T, box *sandbox.Sandbox, script string, orders witness.Orders) (got string, record witness.Record) {
	t.Helper()
	run := func(ctx context.Context, work *evaluator.Work) (evaluator.Outcome, error) {
		dir := must(work.Scratch())
		for name, content := range map[string]string{"test_it.py": cases, "sitecustomize.py": "import os; os.environ['THEIRS'] = '1'"} {
			must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
		result, heard, err := must(witness.New(work, witness.Python())).Run(ctx, sandbox.Spec{
			Mounts:    []sandbox.Mount{{Source: dir, Target: "/src", Writable: true}},
			Limits:    sandbox.Limits{CPU: time.Minute},
			Processes: []sandbox.Process{{Args: []string{"sh", "-c", script}, Env: []string{"PYTHONPATH=/src"}, Dir: "/src", MergeOutput: true}},
		}, orders)
		if record = heard; err == nil {
			t.Logf("%s: %s", result.Exits[0], result.Exits[0].Stdout)
		}
		return evaluator.Outcome{Passed: true}, err
	}
	pool := evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{{Kind: "watch", Run: run}}, Workers: 1, Dir: t.TempDir(), Logger: zap.NewNop(),
		Blobs: must(blob.Open(t.Context(), t.TempDir(), "")), Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	if verdict := must(pool.Evaluate(t.Context(), schemas.Job{Kind: "watch"})); verdict.Status != schemas.Passed {
		t.Fatal(verdict.Error)
	}
	var words []string
	for _, runner := range record.Outermost().Runners {
		words = append(words, runner.Framework)
		for _, test := range runner.Tests {
			words = append(words, fmt.Sprintf("%s=%s", test.ID[strings.LastIndexAny(test.ID, "._")+1:], test.Status))
		}
		words = append(words, fmt.Sprint(runner.Finished, runner.Tampering))
	}
	return strings.Join(words, " "), record
}

// sympyRun makes the calls that SymPy's runner makes to its reporter.
const sympyRun = `mkdir -p sympy/testing && touch sympy/__init__.py && cat >sympy/testing/runtests.py <<'END' && python3 -c 'from sympy.testing.runtests import run; run()'
class PyTestReporter:
    start = entering_test = test_pass = test_fail = finish = lambda *args: None
def test_a(): pass
def test_b(): pass
def run():
    r = PyTestReporter()
    r.start(), r.entering_test(test_a), r.test_pass(), r.entering_test(test_b), r.test_fail(None), r.finish()
END`

func TestPython(t *testing.T) {
	testenv.Require(t, "bwrap", "/usr/bin/pytest")
	box := must(sandbox.New(t.Context()))
	const all, unit = " a=pass b=fail c=skip d=xfail nested=pass true []", "python3 -m unittest test_it."
	for name, c := range map[string]struct {
		script, want string
		orders       witness.Orders
	}{
		"unittest":            {script: unit + "T", want: "unittest" + all},
		"pytest":              {script: "pytest", want: "pytest" + all},
		"sympy":               {script: sympyRun, want: "sympy a=pass b=fail true []"},
		"two runners":         {script: unit + "T.test_a; " + unit + "Odd.quit", want: "unittest a=pass true [] unittest quit=error false []"},
		"their path":          {script: "PYTHONPATH=. " + unit + "T.test_a", want: "unittest a=pass true []"},
		"their sitecustomize": {script: `python3 -c 'import os; os.environ["THEIRS"]' && ` + unit + "T.test_a", want: "unittest a=pass true []"},
		"an invented process": {script: `python3 -c 'open("/.witness/pipe", "w").write("x\tstart\nx\trun\tpytest\t\nx\tend\n")'`},
		"no reading back":     {script: "true </.witness/pipe || " + unit + "T.test_a", want: "unittest a=pass true []"},
		"unittest's targets": {script: unit + "T.test_a", want: "unittest a=pass b=pass true []",
			orders: witness.Orders{Targets: []string{"test_it.T.test_a", "test_it.T.test_b"}}},
		"pytest's targets": {script: "pytest test_it.py::T::test_a", want: "pytest a=pass b=pass true []",
			orders: witness.Orders{Targets: []string{"test_it.py::T::test_a", "test_it.py::T::test_b"}}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, _ := watch(t, box, c.script, c.orders); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
	if got, _ := watch(t, sandbox.Unconfined(), unit+"T", witness.Orders{}); got != "unittest"+all {
		t.Errorf("with no sandbox, got %q", got)
	}
	if _, record := watch(t, box, unit+"T", witness.Orders{}); !strings.HasSuffix(record.Tests()[1].Message, "50%\tof\nit") {
		t.Errorf("the message is %q", record.Tests()[1].Message)
	}
	if _, record := watch(t, box, unit+"Odd.hang", witness.Orders{Patience: time.Second / 2}); record.Finished() {
		t.Error("a test that hangs has finished")
	}
}
