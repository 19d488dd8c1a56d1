package rules

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// asker asks for a job on behalf of one patch.
type asker func(kind, verb string, spec any) grading.Answer

func (j *judge) checkInstance() {
	instance := j.bug.Instance
	j.check = j.run.Jobs.Ask(grading.Request{Kind: event.JobInstanceCheck, Spec: instance.Check(), Label: "check " + j.task, Blocked: instance.Missing})
	if j.check.State == grading.Done {
		j.instance = grading.Decode[event.InstanceChecked](j.check)
		j.checked.Fault = j.instance.Fault
	}
}

// judgePrediction runs nothing that the instance's check has run.
func (j *judge) judgePrediction(s schemas.Submission, tool string, patch event.Patch, ask asker) schemas.Submission {
	instance, applied := j.bug.Instance, j.instance.Gold
	if patch.Blob != instance.Gold {
		answer := ask(event.JobInstanceApply, "apply", event.InstanceApply{
			Version: event.Version, Testbed: instance.Testbed, Sources: j.instance.Sources, Patch: patch.Blob})
		if answer.State != grading.Done {
			s.Verdict, s.Reason = answer.Unfinished("the diff")
			return s
		}
		if applied = grading.Decode[event.Applied](answer); applied.Fault != nil {
			return withApplied(faulted(s, applied.Fault, ""), applied)
		}
	}
	j.applied[patchID{tool, s.ID}] = applied
	for _, note := range j.instance.Notes {
		s.Evidence = append(s.Evidence, "The instance's check notes: "+note)
	}
	tried, answer := j.instance.GoldTried, j.check
	if applied.Changes != j.instance.Gold.Changes {
		tried, answer = j.tryPrediction(applied.Changes, ask)
	}
	if answer.State == grading.Done {
		s = predicted(s, tried)
	} else {
		s.Verdict, s.Reason = answer.Unfinished("the patched program")
	}
	return withApplied(s, applied)
}

// tryPrediction returns the last answer that the outcome rests on.
func (j *judge) tryPrediction(changes string, ask asker) (event.InstanceTried, grading.Answer) {
	testbed := j.bug.Instance.Testbed
	answer := ask(event.JobInstanceTrial, "test", event.InstanceTrial{Version: event.Version, Testbed: testbed, Baseline: j.instance.Baseline, Changes: changes})
	if answer.State != grading.Done {
		return event.InstanceTried{}, answer
	}
	tried := grading.Decode[event.InstanceTried](answer)
	if !tried.Doubtful {
		return tried, answer
	}
	recheck, failures := event.Recheck{Version: event.Version, Testbed: testbed, Changes: j.instance.Gold.Changes}, tried.Tests[:tried.Failed]
	for _, test := range failures {
		if j.instance.Selective {
			recheck.Tests = append(recheck.Tests, test.Name)
		}
	}
	if answer = ask(event.JobRecheck, "look for flaky tests for", recheck); answer.State != grading.Done {
		return tried, answer
	}
	flaky := grading.Decode[event.Rechecked](answer).Flaky
	for i, test := range failures {
		if slices.Contains(flaky, test.Name) {
			failures[i].Verdict, failures[i].Reason = event.TestFlaky, event.FlakyReason
			tried.Failed, tried.Flaky = tried.Failed-1, tried.Flaky+1
		}
	}
	return tried, answer
}

func predicted(s schemas.Submission, tried event.InstanceTried) schemas.Submission {
	for _, test := range tried.Tests {
		s.Tests = append(s.Tests, schemas.Test{Name: test.Name, Verdict: test.Verdict, Reason: test.Reason})
	}
	s.Details["tests_passed"], s.Details["tests_failed"] = strconv.Itoa(tried.Passed), strconv.Itoa(tried.Failed)
	if total := tried.Passed + tried.Failed + tried.Flaky; total > len(tried.Tests) {
		s.Evidence = append(s.Evidence, fmt.Sprintf("Of %d tests, %d pass and %d fail. Only %d are listed here.", total, tried.Passed, tried.Failed, len(tried.Tests)))
	}
	s.Exhibits = append(s.Exhibits, logOf(&event.Fault{Log: tried.Log}, "Output of the tests")...)
	first := func(verdict string) event.TestResult {
		return tried.Tests[slices.IndexFunc(tried.Tests, func(t event.TestResult) bool { return t.Verdict == verdict })]
	}
	switch {
	case tried.Fault != nil:
		s.Verdict, s.Reason = tried.Fault.Verdict, tried.Fault.Reason
	case tried.Failed == 0:
		s.Verdict, s.Reason = event.Plausible, "resolved: passes the tests of FAIL_TO_PASS and PASS_TO_PASS"
	default:
		test, how := first(event.TestFailed), "fails"
		if s.Verdict = event.BreaksPassing; test.ShowsBug {
			s.Verdict, how = event.StillFailing, "still fails"
		}
		s.Reason = fmt.Sprintf("test %s %s: %s", test.Name, how, test.Reason)
		if tried.Failed > 1 {
			s.Reason += fmt.Sprintf("; %d tests fail in all", tried.Failed)
		}
	}
	if tried.Flaky > 0 {
		s.Details["tests_flaky"] = strconv.Itoa(tried.Flaky)
		s.Reason += "; flaky, and deciding nothing: " + first(event.TestFlaky).Name + andMore(tried.Flaky-1)
	}
	return s
}
