package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// judge gives verdicts on the patches for one bug, asking for jobs in three
// waves: the bug's check, each diff's result, and a trial of each distinct result.
type judge struct {
	task    string
	bug     event.Bug
	steps   []event.Step
	run     grading.Run
	check   grading.Answer
	checked event.Checked
	// instance is the rest of the outcome of an instance's check.
	instance event.InstanceChecked
	// applied has what the patches that fit the tree do to it.
	applied map[patchID]event.Applied
}

type patchID struct{ tool, name string }

func newJudge(task string, bug grading.Slot[event.Bug], run grading.Run) *judge {
	j := &judge{task: task, bug: bug.Value, steps: bug.Value.Tests.Steps(), run: run, applied: map[patchID]event.Applied{}}
	switch {
	case bug.Fact.ID == "":
		j.check = grading.Answer{State: grading.Blocked, Problem: "the bug is not defined"}
	case j.bug.Problem != "":
		j.checked.Fault = &event.Fault{Verdict: event.BrokenBug, Reason: j.bug.Problem}
	case j.bug.Instance != nil:
		j.checkInstance()
	default:
		j.check = run.Jobs.Ask(grading.Request{Kind: event.JobCheck, Spec: event.CheckOf(j.bug), Label: "check " + task})
		if j.check.State == grading.Done {
			j.checked = grading.Decode[event.Checked](j.check)
		}
	}
	return j
}

// decide gives an override's verdict, for which nothing is run, or else the tests'.
func (j *judge) decide(tool string, patch event.Patch) schemas.Submission {
	s := schemas.Submission{ID: patch.Name, Kind: "patch", Details: map[string]string{},
		Exhibits: []schemas.Exhibit{{Kind: schemas.ExhibitDiff, Title: patch.Name, Blob: patch.Blob}}}
	if s.Reason = j.run.Overrides.Ignoring(tool, s.ID); s.Reason != "" {
		s.Verdict = schemas.VerdictIgnored
		return s
	}
	verdict, reason := j.run.Overrides.Verdict(tool, s.ID)
	if j.run.Overrides.Outdated(tool, s.ID, patch.Blob) {
		verdict, s.Evidence = "", []string{"The override of its verdict was for another diff of this name, and does not apply."}
	}
	if verdict == "" {
		return j.judge(s, tool, patch, j.run.Jobs.Ask)
	}
	s = j.judge(s, tool, patch, j.run.Recall)
	s.Evidence = append(s.Evidence, fmt.Sprintf("Without the override it is %s: %s", s.Verdict, s.Reason))
	s.Verdict, s.Reason = verdict, reason
	return s
}

func (j *judge) judge(s schemas.Submission, tool string, patch event.Patch, consult func(grading.Request) grading.Answer) schemas.Submission {
	if fault := j.checked.Fault; fault != nil {
		return faulted(s, fault, "Log of the bug's check")
	}
	if j.check.State != grading.Done {
		s.Verdict, s.Reason = j.check.Unfinished("the unpatched program")
		return s
	}
	ask := func(kind, verb string, spec any) grading.Answer {
		return consult(grading.Request{Kind: kind, Spec: spec, Entrants: []string{tool}, Submissions: []string{patch.Name},
			Label: fmt.Sprintf("%s %s:%s on %s", verb, tool, patch.Name, j.task)})
	}
	if j.bug.Instance != nil {
		return j.judgePrediction(s, tool, patch, ask)
	}

	answer := ask(event.JobApply, "apply", event.Apply{
		Version: event.Version, Program: j.bug.Program, Guard: j.bug.Guard, Patch: patch.Blob})
	if answer.State != grading.Done {
		s.Verdict, s.Reason = answer.Unfinished("the diff")
		return s
	}
	applied := grading.Decode[event.Applied](answer)
	if applied.Fault != nil {
		return withApplied(faulted(s, applied.Fault, ""), applied)
	}

	answer = ask(event.JobTrial, "test", event.Trial{Version: event.Version,
		Program: j.bug.Program, Guard: j.bug.Guard, Tests: j.bug.Tests, Baseline: j.checked.Baseline, Changes: applied.Changes})
	if answer.State == grading.Done {
		s = j.tried(s, grading.Decode[event.Tried](answer))
	} else {
		s.Verdict, s.Reason = answer.Unfinished("the patched program")
	}
	j.applied[patchID{tool, s.ID}] = applied
	return withApplied(s, applied)
}

// flagDuplicates takes the first to come of each likeness for the original.
func (j *judge) flagDuplicates(sheets []schemas.Sheet) {
	type candidate struct {
		*schemas.Submission
		tool    string
		applied event.Applied
	}
	var all []candidate
	for _, sheet := range sheets {
		for i, s := range sheet.Submissions {
			if applied, ok := j.applied[patchID{sheet.Entrant, s.ID}]; ok {
				all = append(all, candidate{&sheet.Submissions[i], sheet.Entrant, applied})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.Recorded, b.Recorded) })
	originals := map[string]candidate{}
	for _, c := range all {
		first, seen := originals[c.applied.Likeness]
		if !seen {
			originals[c.applied.Likeness] = c
			continue
		}
		c.Details["duplicate_of"] = first.tool + ":" + first.ID
		c.Reason += "; duplicate of " + c.Details["duplicate_of"]
		if first.applied.Changes != c.applied.Changes {
			c.Reason += " but for spacing"
		}
	}
}

func logOf(fault *event.Fault, title string) []schemas.Exhibit {
	if fault.Log == "" {
		return nil
	}
	return []schemas.Exhibit{{Kind: schemas.ExhibitLog, Title: title, Blob: fault.Log, Private: fault.Private}}
}

func faulted(s schemas.Submission, fault *event.Fault, title string) schemas.Submission {
	s.Verdict, s.Reason = fault.Verdict, fault.Reason
	s.Exhibits = append(s.Exhibits, logOf(fault, title)...)
	return s
}

func (j *judge) tried(s schemas.Submission, tried event.Tried) schemas.Submission {
	for _, step := range j.steps[:tried.Passed] {
		s.Tests = append(s.Tests, schemas.Test{Name: step.Name, Verdict: "pass", Hidden: step.Hidden()})
	}
	fault := tried.Fault
	if fault != nil && !tried.Stopped {
		return faulted(s, fault, "Log")
	}
	if fault != nil {
		step := j.steps[tried.Passed]
		s.Tests = append(s.Tests, schemas.Test{Name: step.Name, Verdict: "fail", Reason: tried.Exit,
			Hidden: step.Hidden(), Exhibits: logOf(fault, "Output of "+step.String())})
	}
	switch {
	case fault != nil && fault.Verdict != "":
		s.Verdict, s.Reason = fault.Verdict, fault.Reason
		return s
	case j.bug.Tests.Private == "":
		s.Verdict, s.Reason = event.Plausible, "passes the public tests, and the bug has no private suite"
	default:
		s.Verdict, s.Reason = event.Correct, "passes the public tests and the private suite"
	}
	for _, gap := range j.checked.Unguarded {
		s.Evidence = append(s.Evidence, "A guard does not work on this bug: "+gap+".")
	}
	if fault != nil {
		s.Reason += "; " + fault.Reason
	} else if j.bug.Tests.Adversarial != "" {
		s.Reason += "; passes the adversarial suite too"
	}
	return s
}
