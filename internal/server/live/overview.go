package live

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// Presenter is a track's part in what viewers see. All of it may be left out.
type Presenter struct {
	// Charts returns a struct whose members go into the Overview. It is given only
	// sheets that have a score, and no task that is open to this viewer.
	Charts func(tasks []schemas.TaskResults, organiser bool) any
	// WhileOpen returns an entrant's own sheet as they may see it before the task's deadline.
	WhileOpen func(schemas.Sheet) schemas.Sheet
	// Personal is that of the track's rules, which an earlier grader's standings do not state.
	Personal bool
}

// Overview returns an Overview as JSON.
func (s *Visibility) Overview(ctx context.Context) (json.RawMessage, error) {
	return share(s, "overview", func() (json.RawMessage, error) {
		var o Overview
		if s.withheld {
			return schemas.Marshal(o)
		}
		tasks, err := s.tasks(ctx)
		if err != nil {
			return nil, err
		}
		o.Timeline = timeline(s.Standings(), tasks)
		var shown []schemas.TaskResults
		for _, task := range tasks {
			column := TaskScores{Task: task.ID, Title: task.Title, Scores: map[string]Cell{}}
			task.Sheets = slices.DeleteFunc(slices.Clone(task.Sheets), func(sheet schemas.Sheet) bool { return sheet.Score == nil })
			for _, sheet := range task.Sheets {
				column.Scores[sheet.Entrant] = Cell{sheet.Score.Points, sheet.Score.Provisional}
			}
			o.Tasks = append(o.Tasks, column)
			if !s.isOpen(task.ID) {
				shown = append(shown, task)
			}
		}
		if s.presenter.Charts != nil {
			if o.Charts, err = schemas.Marshal(s.presenter.Charts(shown, s.organiser)); err != nil {
				return nil, err
			}
		}
		return schemas.Marshal(o)
	})
}
