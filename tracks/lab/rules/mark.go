package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// work is one version of one student's.
type work struct {
	student, id string
	version     grading.Slot[event.HandIn]
}

// mark is the judgement of a work. Its Points are a percentage.
type mark struct {
	schemas.Submission
	working, waiting []string
}

// consult is Jobs.Ask or Run.Recall.
type consult func(grading.Request) grading.Answer

func (g gradedTask) blank(w work) mark {
	return mark{Submission: schemas.Submission{
		ID: w.id, Kind: kindSource, Time: g.clock.handedIn(w.student, w.version), Recorded: w.version.Fact.Time, Details: map[string]string{},
		Evidence: append([]string(nil), w.version.Value.Notes...), Exhibits: sourceExhibits(w.version.Value),
	}}
}

// decide marks a work, unless an override has set its verdict. Nothing is then run.
func (g gradedTask) decide(w work, assignment event.Assignment, consult consult) mark {
	verdict, reason := g.run.Overrides.Verdict(w.student, w.id)
	if verdict == "" || verdict == unbanned {
		return g.mark(w, assignment, consult)
	}
	m := g.mark(w, assignment, g.run.Recall)
	m.Evidence = append(m.Evidence, fmt.Sprintf("Without the override it is %s: %s", m.Verdict, m.Reason))
	m.Verdict, m.Reason, m.Points, m.waiting = verdict, reason, 0, nil
	if verdict == event.Passed {
		m.Points = 100
	}
	m.working = []string{fmt.Sprintf("An override sets it to %s, which is %s%%.", verdict, figure(m.Points))}
	g.deduct(&m, w, nil)
	return m
}

func (g gradedTask) mark(w work, assignment event.Assignment, consult consult) mark {
	m, source := g.blank(w), w.version.Value.Source
	if source == "" {
		m.Verdict, m.Reason = event.NoSources, w.version.Value.Problem
		return m
	}
	ask := func(kind, what string, spec any) grading.Answer {
		return consult(grading.Request{
			Kind: kind, Spec: spec, Label: w.student + ": " + what, Entrants: []string{w.student}, Submissions: []string{w.id}, Build: source,
		})
	}
	answer := ask(event.JobBuild, "build", event.BuildJob{Version: event.CacheVersion, Source: source, Recipe: assignment.Recipe, Banned: assignment.Banned})
	if answer.State != grading.Done {
		m.wait(answer.Unfinished("its build"))
		return m
	}
	build := grading.Decode[event.Build](answer)
	m.Job, m.Details["language"] = answer.Key, build.Language
	m.Evidence, m.Exhibits = append(m.Evidence, buildEvidence(build)...), append(m.Exhibits, buildExhibits(build)...)
	if build.Verdict != event.Pass {
		m.failBuild(build, assignment.Tests)
		return m
	}
	units := &unitRun{ask: func() grading.Answer { return ask(event.JobUnits, "unit tests", assignment.UnitJob(source)) }}
	for _, test := range assignment.Tests {
		if verdict, reason := g.run.Overrides.TestVerdict(w.student, w.id, test.Name); verdict != "" {
			m.setTest(test, verdict, reason)
			continue
		}
		if test.Unit != nil {
			m.addUnitTest(test, units)
			continue
		}
		m.addTest(test, ask(event.JobTest, "test "+test.Name, event.TestJob{
			Version: event.CacheVersion, Source: source, Recipe: assignment.Recipe, Checker: assignment.Checker, Case: test.Case,
		}))
	}
	m.total(assignment)
	if verdict, _ := g.run.Overrides.Verdict(w.student, w.id); verdict == unbanned {
		build.Hits = nil
	}
	g.deduct(&m, w, build.Hits)
	return m
}

// wait notes a job that is not done. An error outranks a mere wait.
func (m *mark) wait(verdict, reason string) {
	if m.Verdict != schemas.VerdictErrored {
		m.Verdict, m.Reason = verdict, reason
	}
	m.waiting = append(m.waiting, fmt.Sprintf("version %s: %s", m.ID, reason))
}

func (m *mark) failBuild(build event.Build, tests []event.Test) {
	if m.Verdict, m.Reason = build.Verdict, build.Reason; build.Verdict != event.CompileError {
		return
	}
	for _, test := range tests {
		m.Tests = append(m.Tests, schemas.Test{Name: test.Name, Verdict: build.Verdict, Reason: build.Reason, MaxPoints: test.Points, Hidden: test.Hidden})
	}
	m.working = []string{"It does not compile, so it passes no test."}
}

func (m *mark) setTest(test event.Test, verdict, reason string) {
	result := schemas.Test{Name: test.Name, Verdict: verdict, Reason: reason, MaxPoints: test.Points, Hidden: test.Hidden}
	if verdict == event.Pass {
		result.Points = test.Points
	}
	m.Tests = append(m.Tests, result)
}

func (m *mark) addTest(test event.Test, answer grading.Answer) {
	result := schemas.Test{Name: test.Name, MaxPoints: test.Points, Hidden: test.Hidden, Job: answer.Key}
	if answer.State == grading.Done {
		outcome := grading.Decode[event.Outcome](answer)
		result.Verdict, result.Reason, result.Exhibits = outcome.Verdict, outcome.Reason, testExhibits(test, outcome)
		var err error
		if result.Points, err = earned(test, outcome); err != nil {
			result.Verdict, result.Reason = schemas.VerdictErrored, err.Error()
			m.wait(schemas.VerdictErrored, "the validator's score for "+mention(result)+" is not one that the package allows")
		}
	} else {
		result.Verdict, result.Reason = answer.Unfinished("it")
		if test.Hidden {
			answer.Problem = "the instructor can see why"
		}
		m.wait(answer.Unfinished(mention(result)))
	}
	m.Tests = append(m.Tests, result)
}

// mention names a test in a text that the student may read.
func mention(test schemas.Test) string {
	if test.Hidden {
		return "a hidden test"
	}
	return "test " + test.Name
}

// total adds up the tests, which are in the assignment's order.
func (m *mark) total(assignment event.Assignment) {
	firstFailure := map[string]int{} // by group
	var failures []schemas.Test
	judged := 0
	for i, test := range assignment.Tests {
		if test.Unjudged {
			continue
		}
		if judged++; m.Tests[i].Verdict != event.Pass {
			if _, failed := firstFailure[test.Group]; !failed {
				firstFailure[test.Group] = i
			}
			failures = append(failures, m.Tests[i])
		}
	}
	if _, err := aggregate(assignment.Subtasks, m.Tests); err != nil {
		m.wait(schemas.VerdictErrored, err.Error())
	}
	var earned, possible float64
	for i, test := range assignment.Tests {
		first, failed := firstFailure[test.Group]
		scoring, result := assignment.Groups[test.Group].Scoring, &m.Tests[i]
		if failed && result.Points > 0 && (scoring == event.GroupAll || scoring == event.GroupBreak && first < i) {
			result.Points, result.Reason = 0, fmt.Sprintf("it earns nothing, since %s of its group did not pass", mention(m.Tests[first]))
		}
		earned, possible = earned+result.Points, possible+test.Points
	}
	if possible > 0 {
		m.Points = 100 * earned / possible
	} else if len(failures) == 0 {
		m.Points = 100
	}
	m.Details["earned"], m.Details["possible"] = figure(earned), figure(possible)
	m.working = append(m.working, fmt.Sprintf("The tests earn %s of %s points, which is %s%%.", figure(earned), figure(possible), figure(m.Points)))
	if len(m.waiting) == 0 {
		m.Verdict, m.Reason = summary(judged, failures)
	}
}

func summary(judged int, failures []schemas.Test) (verdict, reason string) {
	reason = fmt.Sprintf("%d of %d tests pass", judged-len(failures), judged)
	if len(failures) == 0 {
		return event.Passed, reason
	}
	for _, test := range failures {
		if !test.Hidden {
			return event.Failed, strings.TrimSuffix(fmt.Sprintf("%s; %s: %s: %s", reason, mention(test), test.Verdict, test.Reason), ": ")
		}
	}
	return event.Failed, reason + "; those that fail are hidden"
}

// deduct applies the ban on functions and the deadline.
func (g gradedTask) deduct(m *mark, w work, hits []event.Hit) {
	if len(hits) > 0 {
		m.Verdict, m.Reason = event.Banned, describeHit(hits[0])
		if g.run.Rules[ruleBanned] == "zero" {
			m.Points, m.working = 0, append(m.working, "It uses a banned function, so the grade is 0.")
		}
	}
	percent, why := g.clock.penalty(w.student, w.version)
	switch {
	case why == "":
		return
	case percent > 0 && g.run.Rules[ruleLate] == "waive":
		why += " The penalty is waived."
	case percent > 0:
		m.Points = m.Points * (100 - percent) / 100
		m.Details["late_penalty"] = figure(percent)
		m.Reason += fmt.Sprintf("; late, %s%% off", figure(percent))
		why += fmt.Sprintf(" That takes %s%% off, leaving %s%%.", figure(percent), figure(m.Points))
	}
	m.working = append(m.working, why)
}

func figure(n float64) string { return strconv.FormatFloat(n, 'g', 8, 64) }
