package rules

import (
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// unitRun is the one job that answers for all of a work's unit tests. It is asked for when the first needs it.
// If it errs, the cause quotes nothing that a hidden test printed, so the student may read it.
type unitRun struct {
	ask     func() grading.Answer
	answer  *grading.Answer
	outcome event.UnitOutcome
}

func (m *mark) addUnitTest(test event.Test, run *unitRun) {
	if run.answer == nil {
		if run.answer = new(run.ask()); run.answer.State == grading.Done {
			run.outcome = grading.Decode[event.UnitOutcome](*run.answer)
		} else {
			m.wait(run.answer.Unfinished("the job of its unit tests"))
		}
	}
	result := schemas.Test{Name: test.Name, MaxPoints: test.Points, Hidden: test.Hidden, Job: run.answer.Key}
	if run.answer.State != grading.Done {
		result.Verdict, result.Reason = run.answer.Unfinished("it")
		m.Tests = append(m.Tests, result)
		return
	}
	ended := run.outcome.Tests[test.Name]
	if result.Verdict, result.Reason = ended.Verdict, ended.Reason; ended.Verdict == event.Pass {
		result.Points = test.Points
	}
	for _, exhibit := range []schemas.Exhibit{{Title: "Message", Blob: ended.Message}, {Title: "Output", Blob: ended.Output}} {
		if exhibit.Kind = schemas.ExhibitLog; exhibit.Blob != "" {
			result.Exhibits = append(result.Exhibits, exhibit)
		}
	}
	m.Tests = append(m.Tests, result)
}
