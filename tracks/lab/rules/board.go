package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Board makes the term grade.
func (c *contest) Board(tasks []grading.Task, run grading.Run) grading.Board {
	return grading.TotalAll(c, tasks, run)
}

// weightOf a task is its Memo.
func weightOf(t grading.Task) float64 {
	weight, _ := t.Memo.(float64)
	return weight
}

func (c *contest) Line(student string, tasks []grading.Task, _ grading.Run) (schemas.Standing, bool) {
	listed := c.roster.Value.Students[student]
	labels := map[string]string{"name": listed.Name, "email": listed.Email}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	entry := schemas.Standing{Entrant: student, Score: new(0.0), Labels: labels, Figures: map[string]float64{}}
	var weights float64
	for _, t := range tasks {
		weights += weightOf(t)
		if at, found := t.Find(student); found && t.Sheets[at].Score != nil {
			score := t.Sheets[at].Score
			*entry.Score += weightOf(t) * score.Points
			entry.Provisional = entry.Provisional || score.Provisional
			entry.Figures[t.ID] = score.Points
		}
	}
	if weights > 0 {
		*entry.Score /= weights
	}
	return entry, len(entry.Figures) > 0
}

func (c *contest) Frame(tasks []grading.Task, _ []schemas.Standing, _ grading.Run) grading.Board {
	board := grading.Board{
		Method:  "The score is the mean of the labs' percentages, each by its weight; a lab with nothing handed in counts as 0.",
		Aliases: c.aliases, Weights: map[string]float64{},
	}
	var weights float64
	for _, t := range tasks {
		weights += weightOf(t)
		board.Columns = append(board.Columns, schemas.Column{Name: t.ID, Type: schemas.ColumnPoints})
	}
	for _, t := range tasks {
		board.Weights[t.ID] = weightOf(t) / cmp.Or(weights, 1)
	}
	named := func(sheet schemas.Sheet) bool { return c.roster.Value.Students[sheet.Entrant].Name != "" }
	if len(c.roster.Value.Students) > 0 && slices.ContainsFunc(tasks, func(t grading.Task) bool { return slices.ContainsFunc(t.Sheets, named) }) {
		board.Columns = append(board.Columns, schemas.Column{Name: "name", Type: schemas.ColumnText})
	}
	return board
}
