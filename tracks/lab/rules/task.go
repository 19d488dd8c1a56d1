package rules

import (
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const kindSource = "source"

// gradedTask is one grading of one lab.
type gradedTask struct {
	id          string
	run         grading.Run
	assignments grading.History[event.Assignment]
	clock       clock
}

func (c *contest) grading(id string, run grading.Run) gradedTask {
	t := c.tasks[id]
	var deadline *event.Deadline
	if len(t.assignments) > 0 {
		deadline = t.assignments[len(t.assignments)-1].Value.Deadline
	}
	return gradedTask{id: id, run: run, assignments: t.assignments, clock: newClock(deadline, t.times.Value, t.downloads.Value.Stamps, c.register)}
}

func (c *contest) Grade(id string, run grading.Run) grading.Task {
	return grading.MarkAll(c.Marker(id, run), run.Jobs)
}

// marker grades a lab a student at a time.
type marker struct {
	gradedTask
	contest *contest
	remarks remarks
}

func (c *contest) Marker(id string, run grading.Run) grading.Marker {
	m := &marker{gradedTask: c.grading(id, run), contest: c, remarks: newRemarks()}
	for _, name := range m.clock.named() { // until they are marked
		m.remarks.set(name, remark{what: warnNobody})
	}
	return m
}

func (m *marker) Entrants() []string { return m.contest.class(m.contest.tasks[m.id]) }

func (m *marker) Mark(student string, jobs grading.Jobs) (schemas.Sheet, bool) {
	g, roster := m.gradedTask, m.contest.roster.Value.Students
	g.run.Jobs = jobs
	versions := g.inRun(m.contest.tasks[m.id].worksOf(student))
	_, listed := roster[student]
	if len(g.assignments) == 0 || !listed && len(versions) == 0 {
		return schemas.Sheet{}, false
	}
	m.remarks.set(student, g.remarksOn(student, versions, !listed && len(roster) > 0)...)
	return g.sheet(student, versions), true
}

func (m *marker) Task() grading.Task {
	if len(m.assignments) == 0 {
		return grading.Task{ID: m.id, Warnings: []string{fmt.Sprintf("lab %s has no policy yet, so nothing of it is graded", m.id)}}
	}
	return grading.Task{ID: m.id, Memo: m.assignments[len(m.assignments)-1].Value.Weight, Warnings: m.remarks.warnings(m.id)}
}

func (g gradedTask) sheet(student string, versions []work) schemas.Sheet {
	sheet := schemas.Sheet{Task: g.id, Entrant: student, Score: &schemas.TaskScore{}}
	if len(versions) == 0 {
		sheet.Submissions = []schemas.Submission{{Kind: kindSource, Verdict: event.Missing, Reason: "on the roster, and handed in nothing"}}
		sheet.Score.Figures = map[string]float64{g.id: 0}
		return sheet
	}
	chosen, decided := g.choose(g.candidates(versions))
	marks, counted := make([]mark, len(versions)), slices.IndexFunc(versions, func(w work) bool { return w.id == chosen.id })
	for i, work := range versions {
		m, candidate := decided[work.id]
		if ignored := g.run.Overrides.Ignoring(student, work.id); ignored != "" {
			m = g.blank(work)
			m.Verdict, m.Reason = schemas.VerdictIgnored, ignored
		} else if !candidate {
			m = g.recall(work)
		}
		marks[i], sheet.Score.Waiting = m, append(sheet.Score.Waiting, m.waiting...)
	}
	for i, m := range marks {
		m.MarkVersion(i == counted)
		if i != counted && m.Verdict != schemas.VerdictIgnored {
			m.Reason = fmt.Sprintf("version %s counts in its place; %s", marks[counted].ID, m.Reason)
		}
		sheet.Submissions = append(sheet.Submissions, m.Submission)
	}
	if counted < 0 {
		sheet.Score.Figures, sheet.Score.Working = map[string]float64{g.id: 0}, []string{"Every version is ignored, which is like handing in nothing."}
		return sheet
	}
	m := marks[counted]
	sheet.Score.Points, sheet.Score.Working, sheet.Score.Provisional = m.Points, m.working, len(sheet.Score.Waiting) > 0
	if len(marks) > 1 {
		sheet.Score.Working = slices.Insert(m.working, 0, fmt.Sprintf("Version %s counts, as the %s of %d.", m.ID, g.run.Rules[ruleCounts], len(marks)))
	}
	if last := marks[len(marks)-1]; last.ID != m.ID && last.Verdict == event.NoSources {
		sheet.Score.Working = slices.Insert(sheet.Score.Working, 1, fmt.Sprintf("Version %s has nothing to build, so it is passed over.", last.ID))
	}
	if weight := g.assignments[len(g.assignments)-1].Value.Weight; weight != 1 {
		sheet.Score.Working = append(sheet.Score.Working, fmt.Sprintf("This lab's weight is %g.", weight))
	}
	sheet.Score.Figures = map[string]float64{g.id: m.Points}
	return sheet
}

// recall marks a replaced version under the newest policy that it was fully
// evaluated for. It has nothing run, since the result could change no grade.
func (g gradedTask) recall(w work) mark {
	for age := range g.assignments {
		if m := g.decide(w, g.assignments[len(g.assignments)-1-age].Value, g.run.Recall); len(m.waiting) == 0 {
			if age > 0 {
				m.Evidence = append(m.Evidence, "Graded under an earlier version of the policy.")
			}
			return m
		}
	}
	m := g.blank(w)
	m.Verdict, m.Reason = schemas.VerdictPending, "it was replaced before it was graded"
	return m
}
