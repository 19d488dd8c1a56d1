package rules

import (
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// about names the details of an entry that a leaderboard shows.
var about = []string{"team", "model", "institution", "paper", "code"}

// tally is one entrant's line, while it is being added up.
type tally struct {
	schemas.Standing
	sum       float64
	figures   int
	describes int64 // the time of the entry that gave the Labels
}

func (c *contest) Board(tasks []grading.Task, run grading.Run) grading.Board {
	board := grading.Board{
		Method:   "The score is the mean of all metrics of all tasks. An entrant who lacks a task has none.",
		Withheld: run.Split == event.Test && run.Rules[ruleReveal] == "false",
	}
	tallies, figures := map[string]*tally{}, 0
	var intervals []schemas.Column
	for _, t := range tasks {
		m, _ := t.Memo.(memo)
		figures += len(m.figures)
		for _, name := range m.figures {
			board.Columns = append(board.Columns, schemas.Column{Name: t.ID + "_" + name, Type: schemas.ColumnPoints})
			for _, end := range []string{"_low", "_high"} {
				intervals = append(intervals, schemas.Column{Name: t.ID + "_" + name + end, Type: schemas.ColumnPoints, Minor: len(tasks) > 1})
			}
		}
		for _, sheet := range t.Sheets {
			if tallies[sheet.Entrant] == nil {
				tallies[sheet.Entrant] = &tally{Standing: schemas.Standing{Entrant: sheet.Entrant, Labels: map[string]string{}, Figures: map[string]float64{}}}
			}
			tallies[sheet.Entrant].add(sheet, m)
		}
	}
	for _, entrant := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[entrant]
		if t.figures == figures {
			t.Score = new(t.sum / float64(figures))
		}
		board.Entries = append(board.Entries, t.Standing)
	}
	board.Weights = map[string]float64{}
	for _, t := range tasks {
		m, _ := t.Memo.(memo)
		board.Weights[t.ID] = float64(len(m.figures)) / float64(figures)
	}
	board.Columns = append(board.Columns, intervals...)
	for _, name := range about {
		if slices.ContainsFunc(board.Entries, func(e schemas.Standing) bool { return e.Labels[name] != "" }) {
			board.Columns = append(board.Columns, schemas.Column{Name: name, Type: schemas.ColumnText})
		}
	}
	return board
}

func (t *tally) add(sheet schemas.Sheet, m memo) {
	if t.Provisional = t.Provisional || m.waiting[sheet.Entrant]; sheet.Score == nil {
		return
	}
	t.sum, t.figures = t.sum+sheet.Score.Points*float64(len(m.figures)), t.figures+len(m.figures)
	maps.Copy(t.Figures, sheet.Score.Figures)
	for _, s := range sheet.Submissions {
		if s.Version != schemas.VersionCounts {
			continue
		}
		for _, name := range about {
			if value := s.Details[name]; value != "" && (s.Time >= t.describes || t.Labels[name] == "") {
				t.Labels[name] = value
			}
		}
		t.describes = max(t.describes, s.Time)
	}
}
