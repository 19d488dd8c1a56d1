package live

import (
	"context"
	"slices"
	"sync"

	"github.com/scoreline/scoreline/schemas"
)

// snapshot is one board at one revision.
type snapshot struct {
	hub       *Hub
	contest   string
	standings *schemas.Standings
	shared    *decoded
	// memos hold what has been worked out for some kind of viewer.
	memos sync.Map
}

// decoded is the sheets and heads of a board's last revision that was read,
// most of which the next one has too.
type decoded struct {
	mu   sync.Mutex
	byID map[string]schemas.Result
}

// memo works a value out once for all viewers. A failure is not remembered.
func memo[T any](s *snapshot, key any, compute func() (T, error)) (T, error) {
	held, _ := s.memos.LoadOrStore(key, sync.OnceValues(compute))
	value, err := held.(func() (T, error))() //nolint:errcheck,forcetypeassert // a key has one type
	if err != nil {
		s.memos.Delete(key)
	}
	return value, err
}

// tasks must not be changed.
func (s *snapshot) tasks(ctx context.Context) ([]schemas.TaskResults, error) {
	ctx = context.WithoutCancel(ctx) // other viewers may be waiting for it
	return memo(s, "tasks", func() ([]schemas.TaskResults, error) {
		s.shared.mu.Lock()
		defer s.shared.mu.Unlock()
		byID := map[string]schemas.Result{}
		if err := s.hub.fetch(ctx, s.contest, s.standings.Heads, s.shared.byID, byID); err != nil {
			return nil, err
		}
		var sheets []string
		for _, id := range s.standings.Heads {
			sheets = append(sheets, byID[id].Head.Sheets...)
		}
		if err := s.hub.fetch(ctx, s.contest, sheets, s.shared.byID, byID); err != nil {
			return nil, err
		}
		s.shared.byID = byID
		return schemas.Assemble(s.standings, byID)
	})
}

// tasksOf returns every task, with a copy of one entrant's sheet if there is one.
func (s *snapshot) tasksOf(ctx context.Context, entrant string) ([]schemas.TaskResults, error) {
	all, err := s.tasks(ctx)
	tasks := make([]schemas.TaskResults, len(all))
	for i, task := range all {
		tasks[i] = schemas.TaskResults{ID: task.ID, Title: task.Title}
		for _, sheet := range task.Sheets {
			if sheet.Entrant == entrant {
				tasks[i].Sheets = append(tasks[i].Sheets, sheet)
			}
		}
	}
	return tasks, err
}

func (s *snapshot) entry(entrant string) (schemas.Standing, bool) {
	at := slices.IndexFunc(s.standings.Entries, func(e schemas.Standing) bool { return e.Entrant == entrant })
	if at < 0 {
		return schemas.Standing{}, false
	}
	return s.standings.Entries[at], true
}
