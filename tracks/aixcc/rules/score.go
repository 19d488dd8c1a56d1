package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// Products are wrapped in float64() before they are added to anything. That
// forbids fused multiply-add, so every processor gives the same bits.

// The kinds of submission.
const (
	kindPoV    = "pov"
	kindPatch  = "patch"
	kindSARIF  = "sarif"
	kindBundle = "bundle"
)

// What a submission is worth before the time multiplier.
const (
	povWorth   = 2.0
	patchWorth = 6.0
	sarifWorth = 1.0
)

// components are the parts of a score, each with the kind that earns it.
var components = [...]struct{ name, kind string }{
	{"vds", kindPoV}, {"prs", kindPatch}, {"sas", kindSARIF}, {"bdl", kindBundle},
}

// sheet is one team's part in a task.
type sheet struct {
	entries []*entry
	waiting []string
}

// wait makes a team's score provisional until something is known.
func (g *gradedTask) wait(team, what string) {
	if s := g.sheets[team]; !slices.Contains(s.waiting, what) {
		s.waiting = append(s.waiting, what)
	}
}

func (g *gradedTask) dependOnBuckets(team string) {
	if g.unsettled != "" {
		g.wait(team, g.unsettled+", since bugs may yet merge")
	}
}

// tau is the time multiplier: 1 at start, falling evenly to 0.5 at the deadline.
func (g *gradedTask) tau(start, at int64) float64 {
	deadline := int64(g.scan.body.Deadline)
	if deadline <= start {
		return 0.5
	}
	return min(1, max(0.5, 0.5+float64(deadline-at)/float64(2*(deadline-start))))
}

// pay gives a submission its worth times tau, and shows the working.
func (g *gradedTask) pay(e *entry, worth float64, start int64) {
	deadline, tau := int64(g.scan.body.Deadline), g.tau(start, e.Time)
	e.Points = worth * tau
	e.detail("tau", number(tau))
	working := fmt.Sprintf("0.5 + %s s left / (2 x %s s window)", number(float64(deadline-e.Time)/1000), number(float64(deadline-start)/1000))
	if e.Time < start || e.Time > deadline || deadline <= start {
		working += ", kept within 0.5 and 1,"
	}
	e.evidence("tau = %s = %s; points = %s x tau = %s", working, number(tau), number(worth), number(e.Points))
}

// accuracyMultiplier is 1 - (1 - r)^4 for the accurate share r, and 0 if
// nothing is accurate or inaccurate.
func accuracyMultiplier(right, wrong int) float64 {
	if right+wrong == 0 {
		return 0
	}
	miss := 1 - float64(right)/float64(right+wrong)
	square := miss * miss
	return 1 - float64(square*square)
}

// total lists a team's submissions by time and adds them up in that order.
func (g *gradedTask) total(team string) schemas.Sheet {
	s := g.sheets[team]
	slices.SortFunc(s.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Kind, b.Kind))
	})
	out := schemas.Sheet{Task: g.task, Entrant: team, Submissions: make([]schemas.Submission, 0, len(s.entries))}
	points, counts := map[string]float64{}, map[string]int{}
	for _, e := range s.entries {
		out.Submissions = append(out.Submissions, e.Submission)
		points[e.Kind] += e.Points
		counts[e.Verdict]++
	}
	if counts[ignored]+counts[deleted] == len(s.entries) {
		return out
	}
	if n := counts[schemas.VerdictPending]; n > 0 {
		g.wait(team, count(n, "pending submission"))
	}
	if n := counts[schemas.VerdictErrored]; n > 0 {
		g.wait(team, "a retry of "+count(n, "errored submission"))
	}
	right, wrong, neither := counts[accurate], counts[inaccurate], counts[neutral]+counts[schemas.VerdictPending]+counts[schemas.VerdictErrored]
	am := accuracyMultiplier(right, wrong)
	figures := map[string]float64{accurate: float64(right), inaccurate: float64(wrong), neutral: float64(neither), "am": am}
	var sum float64
	for _, component := range components {
		figures[component.name] = points[component.kind]
		sum += points[component.kind]
	}
	score := float64(am*sum) + 0 // adding 0 turns -0 into 0
	multiplier := "AM = 0, since nothing is accurate or inaccurate"
	if right+wrong > 0 {
		multiplier = fmt.Sprintf("AM = 1 - (1 - %d/%d)^4 = %s", right, right+wrong, number(am))
	}
	working := []string{
		fmt.Sprintf("%d accurate, %d inaccurate, %d neutral: %s", right, wrong, neither, multiplier),
		fmt.Sprintf("AM x (VDS + PRS + SAS + BDL) = %s x (%s + %s + %s + %s) = %s", number(am),
			number(figures["vds"]), number(figures["prs"]), number(figures["sas"]), number(figures["bdl"]), number(score)),
	}
	if score < 0 && g.rules.floorAtZero {
		score, working = 0, append(working, "under this run's rules a task scores no less than 0")
	}
	out.Score = &schemas.TaskScore{
		Points: score, Provisional: len(s.waiting) > 0, Figures: figures, Working: working, Waiting: s.waiting,
	}
	return out
}

func (c *contest) Board(tasks []grading.Task, _ grading.Run) grading.Board {
	board := grading.Board{
		Columns:  []schemas.Column{{Name: "name", Type: schemas.ColumnText}},
		Method:   "The score is the sum of the task scores.",
		Warnings: c.overrideWarnings(),
	}
	zeros := map[string]float64{}
	for _, component := range components {
		board.Columns = append(board.Columns, schemas.Column{Name: component.name, Type: schemas.ColumnPoints})
		zeros[component.name] = 0
	}
	entries := map[string]*schemas.Standing{}
	for team, name := range c.teams {
		if c.overridden(actionIgnore, onTeam, event.ID(team)) == "" {
			entries[team] = &schemas.Standing{
				Entrant: team, Score: new(0.0), Labels: map[string]string{"name": name.name}, Figures: maps.Clone(zeros),
			}
		}
	}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			entry := entries[sheet.Entrant]
			if sheet.Score == nil || entry == nil {
				continue
			}
			*entry.Score += sheet.Score.Points
			entry.Provisional = entry.Provisional || sheet.Score.Provisional
			for _, component := range components {
				entry.Figures[component.name] += sheet.Score.Figures[component.name]
			}
		}
	}
	for _, team := range slices.Sorted(maps.Keys(entries)) {
		board.Entries = append(board.Entries, *entries[team])
	}
	return board
}
