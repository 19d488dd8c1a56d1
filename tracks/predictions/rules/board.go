package rules

import (
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

func (c *contest) Board(tasks []grading.Task, run grading.Run) grading.Board {
	return grading.TotalAll(c, tasks, run)
}

func (c *contest) Line(entrant string, tasks []grading.Task, _ grading.Run) (line schemas.Standing, listed bool) {
	line = schemas.Standing{Entrant: entrant, Figures: map[string]float64{}}
	var scored []schemas.Sheet
	sum, figures, earned := 0.0, 0, 0
	for _, t := range tasks {
		m, _ := t.Memo.(memo)
		figures += len(m.figures)
		at, found := t.Find(entrant)
		if !found {
			continue
		}
		listed, line.Provisional = true, line.Provisional || m.waiting[entrant]
		if sheet := t.Sheets[at]; sheet.Score != nil {
			scored, sum = append(scored, sheet), sum+sheet.Score.Points*float64(len(m.figures))
			earned += len(m.figures)
			maps.Copy(line.Figures, sheet.Score.Figures)
		}
	}
	if earned == figures {
		line.Score = new(sum / float64(figures))
	}
	line.Labels = credits(scored, len(tasks) > 1)
	return line, listed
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
	board.Columns = slices.Concat(board.Columns, intervals, creditColumns(tasks, entries))
	return board
}
