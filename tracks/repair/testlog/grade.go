package testlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// EvalType is an instance's eval_type.
type EvalType string

const (
	// PassAndFail wants each listed test to be reported as passing.
	PassAndFail EvalType = "pass_and_fail"
	// FailOnly is for runners that name only the tests that fail: any other has passed.
	FailOnly EvalType = "fail_only"
)

var failOnlyRepos = []string{
	"bpmn-io/bpmn-js", "chartjs/chart.js", "eslint/eslint", "markedjs/marked", "openlayers/openlayers", "processing/p5.js",
}

// FindEvalType checks an instance's eval_type. If that is empty, the repository decides.
func FindEvalType(evalType, repo string) (EvalType, error) {
	switch given := EvalType(evalType); {
	case given == PassAndFail, given == FailOnly:
		return given, nil
	case given != "":
		return "", fmt.Errorf("eval_type %q is neither %s nor %s", evalType, PassAndFail, FailOnly)
	case slices.Contains(failOnlyRepos, strings.ToLower(repo)):
		return FailOnly, nil
	default:
		return PassAndFail, nil
	}
}

// Outcome is how one listed test fared.
type Outcome struct {
	Test   string
	Status Status
	// OK says that the status is good enough for the test's list.
	OK bool
}

// Report has an outcome for each listed test, in the order of the lists.
type Report struct {
	FailToPass []Outcome
	PassToPass []Outcome
}

// Resolved says whether every listed test is OK.
func (r Report) Resolved() bool {
	bad := func(o Outcome) bool { return !o.OK }
	return !slices.ContainsFunc(r.FailToPass, bad) && !slices.ContainsFunc(r.PassToPass, bad)
}

// Grade holds the statuses against an instance's lists. An expected failure passes, a missing test fails,
// and a skipped one passes only in passToPass.
func Grade(found Statuses, failToPass, passToPass []string, evalType EvalType) Report {
	names := slices.Sorted(maps.Keys(found))
	outcomes := func(tests []string, maySkip bool) []Outcome {
		all := make([]Outcome, len(tests))
		for i, test := range tests {
			if evalType == FailOnly {
				all[i] = Outcome{Test: test, Status: found[test], OK: found[test] != Failed}
				continue
			}
			status := found.lookUp(test, names)
			all[i] = Outcome{Test: test, Status: status, OK: status.passes() || maySkip && status == Skipped}
		}
		return all
	}
	return Report{FailToPass: outcomes(failToPass, false), PassToPass: outcomes(passToPass, true)}
}

func (s Status) passes() bool { return s == Passed || s == ExpectedFailure }

// lookUp finds a test's status. An id that is cut off inside its brackets stands for all the tests that begin with it,
// and gets the worst of their statuses.
func (s Statuses) lookUp(test string, sortedNames []string) Status {
	if status, ok := s[test]; ok || strings.Count(test, "[") <= strings.Count(test, "]") {
		return status
	}
	first, _ := slices.BinarySearch(sortedNames, test)
	status := Missing
	for _, name := range sortedNames[first:] {
		if !strings.HasPrefix(name, test) {
			break
		}
		switch next := s[name]; {
		case !next.passes() && next != Skipped:
			return next
		case status == Missing:
			status = next
		case status.passes() != next.passes():
			// Some pass and some are skipped, which the harness takes for no answer.
			return Missing
		}
	}
	return status
}
