package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
)

// Details returns one entrant's sheets. With "" it returns all for an organiser,
// and their own for an entrant.
func (s *Visibility) Details(ctx context.Context, entrant string) ([]schemas.TaskResults, error) {
	switch {
	case s.organiser && entrant == "":
		return s.own.tasks(ctx)
	case s.organiser:
		return s.own.tasksOf(ctx, s.own.idOf(entrant))
	case !s.Is(cmp.Or(entrant, s.entrant)):
		return nil, ErrForbidden
	}
	tasks, err := s.own.tasksOf(ctx, s.entrant)
	for _, task := range tasks {
		for i, sheet := range task.Sheets {
			switch {
			case s.ownWithheld:
				task.Sheets[i] = report.Withhold(sheet)
			case s.isOpen(task.ID) && s.presenter.WhileOpen != nil:
				task.Sheets[i] = s.presenter.WhileOpen(report.ForEntrant(sheet))
			default:
				task.Sheets[i] = report.ForEntrant(sheet)
			}
		}
	}
	return tasks, err
}

// Explain returns one entrant's results in full.
func (s *Visibility) Explain(ctx context.Context, entrant string) (Explanation, error) {
	tasks, err := s.Details(ctx, entrant)
	if err != nil {
		return Explanation{}, err
	}
	standings := s.Standings()
	e := Explanation{Contest: s.board.contest, Entrant: s.own.idOf(entrant), Method: standings.Method, Tasks: []TaskSheet{}}
	if at := slices.IndexFunc(standings.Entries, func(entry schemas.Standing) bool { return entry.Entrant == e.Entrant }); at >= 0 {
		whole, _ := s.board.entry(e.Entrant)
		e.Standing = new(standings.Entries[at])
		e.Standing.Notes = whole.Notes // the viewer is this entrant, or an organiser
	}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			e.Tasks = append(e.Tasks, TaskSheet{Title: task.Title, Sheet: sheet})
		}
	}
	if e.Standing == nil && len(e.Tasks) == 0 && s.organiser {
		return e, fmt.Errorf("the entrant %q was %w", entrant, ErrNotFound)
	}
	return e, nil
}

// Exhibit finds a blob among the exhibits that the viewer may see of an entrant.
func (s *Visibility) Exhibit(ctx context.Context, entrant, blob string) (schemas.Exhibit, error) {
	tasks, err := s.Details(ctx, entrant)
	if err != nil {
		return schemas.Exhibit{}, err
	}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			for _, submission := range sheet.Submissions {
				exhibits := slices.Clone(submission.Exhibits)
				for _, test := range submission.Tests {
					exhibits = append(exhibits, test.Exhibits...)
				}
				if at := slices.IndexFunc(exhibits, func(e schemas.Exhibit) bool { return e.Blob == blob }); at >= 0 {
					return exhibits[at], nil
				}
			}
		}
	}
	return schemas.Exhibit{}, fmt.Errorf("the exhibit was %w", ErrNotFound)
}
