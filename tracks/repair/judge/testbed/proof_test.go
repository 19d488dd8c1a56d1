package testbed

import (
	"testing"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

func TestACutOffIDNeedsAllItsTestsToPass(t *testing.T) {
	claim := testlog.Outcome{Test: "t.py::test_add[a", Status: testlog.Passed, OK: true}
	for second, want := range map[witness.Status]proof{witness.Pass: byFunction | byName | outermost, witness.Fail: 0} {
		tests := []witness.Test{
			{ID: "t.py::test_add[a b]", Status: witness.Pass},
			{ID: "t.py::test_add[a c]", Status: second},
			{ID: "t.py::test_add[unlisted]", Status: witness.Fail},
		}
		if got := index(witness.Record{Runners: []witness.Runner{{Tests: tests}}}).proves(claim); got != want {
			t.Errorf("with a second test's %v, the proof is %b, want %b", second, got, want)
		}
	}
}
