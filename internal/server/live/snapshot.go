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
	// published is set once standings are whole, and has their long lists still in parts.
	published *schemas.Standings
	shared    *shared
	// memos hold what has been worked out for some kind of viewer.
	memos sync.Map
}

// shared is what all revisions of a board have in common.
type shared struct{ lists, tasks decoded }

// decoded is the results of the last revision that was read, most of which the next one has too.
type decoded struct {
	mu   sync.Mutex
	byID map[string]schemas.Result
}

// read gives work a way to fetch results, and then keeps just those that it asked for.
func (d *decoded) read(ctx context.Context, s *snapshot, work func(schemas.Fetch) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	used := make(map[string]schemas.Result, len(d.byID))
	err := work(func(ids []string) ([]schemas.Result, error) {
		found := make([]schemas.Result, 0, len(ids))
		var missing []string
		for _, id := range ids {
			if result, held := d.byID[id]; held {
				found = append(found, result)
			} else {
				missing = append(missing, id)
			}
		}
		more, err := s.hub.fetch(ctx, s.contest, missing)
		found = append(found, more...)
		for _, result := range found {
			used[result.ID] = result
		}
		return found, err
	})
	if err == nil {
		d.byID = used
	}
	return err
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

// whole returns the board with its long lists in place. Until a viewer asks, a revision costs only its own record.
func (s *snapshot) whole(ctx context.Context) (*snapshot, error) {
	return memo(s, "whole", func() (*snapshot, error) {
		whole := &snapshot{hub: s.hub, contest: s.contest, published: s.standings, shared: s.shared}
		return whole, s.shared.lists.read(ctx, s, func(fetch schemas.Fetch) (err error) {
			whole.standings, err = s.standings.Whole(fetch)
			return err
		})
	})
}

// tasks must not be changed.
func (s *snapshot) tasks(ctx context.Context) ([]schemas.TaskResults, error) {
	ctx = context.WithoutCancel(ctx) // other viewers may be waiting for it
	return memo(s, "tasks", func() (tasks []schemas.TaskResults, err error) {
		err = s.shared.tasks.read(ctx, s, func(fetch schemas.Fetch) error {
			byID, err := fetch.Gather(s.standings.Heads)
			if err == nil {
				tasks, err = schemas.Assemble(s.standings, byID)
			}
			return err
		})
		return tasks, err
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
