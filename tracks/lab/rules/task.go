package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	t, graded := c.tasks[id], grading.Task{ID: id}
	if len(t.assignments) == 0 {
		graded.Warnings = []string{fmt.Sprintf("lab %s has no policy yet, so nothing of it is graded", id)}
		return graded
	}
	assignment := t.assignments[len(t.assignments)-1].Value
	g, class := c.grading(id, run), c.register.class(t.handIns)
	for student, versions := range class {
		class[student] = g.inRun(versions)
		if _, listed := c.roster.Value.Students[student]; !listed && len(class[student]) == 0 {
			delete(class, student)
		}
	}
	for _, student := range slices.Sorted(maps.Keys(class)) {
		graded.Sheets = append(graded.Sheets, g.sheet(student, class[student]))
	}
	graded.Memo, graded.Warnings = assignment.Weight, g.warnings(class, c.roster.Value)
	return graded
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

func (g gradedTask) warnings(class map[string][]work, roster event.Roster) []string {
	var untimed, charged, spared, strangers, missing, warnings []string
	bySource := map[string][]string{}
	for _, student := range slices.Sorted(maps.Keys(class)) {
		versions := class[student]
		if len(versions) == 0 {
			missing = append(missing, student)
			continue
		}
		last := versions[len(versions)-1].version
		switch percent, _ := g.clock.leastPenalty(student); {
		case g.clock.markedLate(student, last) && percent > 0 && g.run.Rules[ruleLate] != "waive":
			charged = append(charged, student)
		case g.clock.markedLate(student, last):
			spared = append(spared, student)
		case g.clock.deadline != nil && g.clock.handedIn(student, last) == 0:
			untimed = append(untimed, student)
		}
		if _, listed := roster.Students[student]; !listed && len(roster.Students) > 0 {
			strangers = append(strangers, student)
		}
		if last.Value.Source != "" {
			bySource[last.Value.Source] = append(bySource[last.Value.Source], student)
		}
	}
	warn := func(what string, students []string) {
		const most = 10
		if len(students) > most {
			students = append(students[:most:most], fmt.Sprintf("and %d more", len(students)-most))
		}
		if len(students) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %s: %s", g.id, what, strings.Join(students, ", ")))
		}
	}
	warn("there is a deadline but no hand-in time (see --times), so nothing is taken off for", untimed)
	warn("marked late with no hand-in time (see --times), so the least penalty is taken off for", charged)
	warn("marked late with no hand-in time (see --times), and nothing is taken off for", spared)
	warn("graded, but not on the roster", strangers)
	warn("handed in nothing", missing)
	warn("a hand-in time or extension names nobody in the class", slices.DeleteFunc(g.clock.named(), func(name string) bool {
		_, known := class[name]
		return known
	}))
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		if len(bySource[source]) > 1 {
			warn("handed in identical files", bySource[source])
		}
	}
	return warnings
}
