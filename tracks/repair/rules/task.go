package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func (c *contest) Grade(id string, run grading.Run) grading.Task {
	t, scope := c.tasks[id], c.scope.Value
	graded := grading.Task{ID: id, Title: t.bug.Value.Title}
	if c.scope.Fact.ID != "" && !slices.Contains(scope.Tasks, id) {
		return graded
	}
	var j *judge
	m := memo{sound: t.bug.Fact.ID != "" && t.bug.Value.Problem == "", excused: map[string]bool{}}
	var fixers []*schemas.TaskScore
	for _, tool := range slices.Sorted(maps.Keys(t.patches)) {
		patches := t.patches[tool].Value.Files
		if len(patches) == 0 {
			continue
		}
		if j == nil { // a bug that nobody attempts is not even checked
			j = newJudge(id, t.bug, run)
		}
		sheet := j.sheet(tool, patches, scope.Top)
		for i := range sheet.Submissions {
			sheet.Submissions[i].Recorded = t.since[diff{tool, patches[i].Blob}]
		}
		if m.excused[tool] = metBrokenBug(sheet); m.excused[tool] {
			sheet.Score.Figures[attempted] = 0
		}
		if sheet.Score.Points > 0 {
			fixers = append(fixers, sheet.Score)
		}
		graded.Sheets = append(graded.Sheets, sheet)
	}
	if j != nil {
		j.flagDuplicates(graded.Sheets)
	}
	if len(fixers) == 1 {
		fixers[0].Figures[unique] = 1
		fixers[0].Working = append(fixers[0].Working, "No other tool fixed this bug.")
	}
	if j != nil && j.checked.Fault != nil {
		m.sound = false
		graded.Warnings = []string{fmt.Sprintf("bug %s is broken, so no patch for it counts: %s", id, j.checked.Fault.Reason)}
	}
	graded.Memo = m
	return graded
}

// metBrokenBug reports whether all the patches that count, and at least one, have that verdict.
func metBrokenBug(sheet schemas.Sheet) (met bool) {
	for _, s := range sheet.Submissions {
		if s.Verdict != event.BrokenBug && s.Verdict != schemas.VerdictIgnored {
			return false
		}
		met = met || s.Verdict == event.BrokenBug
	}
	return met
}

// sheet judges one tool's patches. The bug's point goes to the first that fixes it.
func (j *judge) sheet(tool string, patches []event.Patch, top int) schemas.Sheet {
	score := &schemas.TaskScore{Figures: map[string]float64{plausible: 0, correct: 0, unique: 0, overfitting: 0}}
	sheet := schemas.Sheet{Task: j.task, Entrant: tool, Score: score}
	counted, reached := 0, map[string]bool{}
	for i, patch := range patches {
		if top > 0 && counted == top {
			score.Working = slices.Insert(score.Working, 0, fmt.Sprintf("Only the first %d of its %d patches count, up to %s.", top, len(patches), patches[i-1].Name))
			break
		}
		s := j.decide(tool, patch)
		if s.Verdict != schemas.VerdictIgnored {
			counted++
		}
		reached[s.Verdict] = true
		switch s.Verdict {
		case schemas.VerdictPending, schemas.VerdictErrored:
			score.Provisional = true
			score.Waiting = append(score.Waiting, s.ID+": "+s.Reason)
		case event.Correct, event.Plausible:
			if score.Points == 0 {
				s.Points, score.Points = 1, 1
				score.Working = append(score.Working, fmt.Sprintf("%s is %s, which earns the bug's 1 point.", s.ID, s.Verdict))
			}
		}
		sheet.Submissions = append(sheet.Submissions, s)
	}
	switch {
	case reached[event.Correct]:
		score.Figures[correct] = 1
	case reached[event.Plausible]:
		score.Figures[plausible] = 1
	case reached[event.Overfitting]:
		score.Figures[overfitting] = 1
	}
	score.Figures[attempted] = float64(min(1, counted))
	if score.Points == 0 && !score.Provisional {
		score.Working = append(score.Working, "No patch is correct or plausible.")
	}
	return sheet
}
