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
	return grading.TotalAll(c, tasks, run)
}

func (c *contest) Line(entrant string, tasks []grading.Task, _ grading.Run) (line schemas.Standing, listed bool) {
	total, figures := tally{Standing: schemas.Standing{Entrant: entrant, Figures: map[string]float64{}}}, 0
	for _, t := range tasks {
		m, _ := t.Memo.(memo)
		figures += len(m.figures)
		if at, found := t.Find(entrant); found {
			total.add(t.Sheets[at], m)
			listed = true
		}
	}
	if total.figures == figures {
		total.Score = new(total.sum / float64(figures))
	}
	return total.Standing, listed
}

func (c *contest) Frame(tasks []grading.Task, entries []schemas.Standing, run grading.Run) grading.Board {
	board := grading.Board{
		Method:   "The score is the mean of all metrics of all tasks. An entrant who lacks a task has none.",
		Withheld: run.Split == event.Test && run.Rules[ruleReveal] == "false",
	}
	figures := 0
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
	}
	board.Weights = map[string]float64{}
	for _, t := range tasks {
		m, _ := t.Memo.(memo)
		board.Weights[t.ID] = float64(len(m.figures)) / float64(figures)
	}
	board.Columns = append(board.Columns, intervals...)
	for _, name := range about {
		if slices.ContainsFunc(entries, func(e schemas.Standing) bool { return e.Labels[name] != "" }) {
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
				if t.Labels == nil {
					t.Labels = map[string]string{}
				}
				t.Labels[name] = value
			}
		}
		t.describes = max(t.describes, s.Time)
	}
}
