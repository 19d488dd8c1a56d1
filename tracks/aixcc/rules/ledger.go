package rules

import (
	"cmp"
	"slices"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// stamp is the envelope of an audit event.
type stamp struct {
	task, team string
	time       int64
	// fact is the event's id. It breaks the last ties, whatever the line order.
	fact string
}

// line is an audit event about the object id.
type line[P any] struct {
	stamp
	id   event.ID
	body *P
}

// ledger keeps, for each object, the one line that counts.
type ledger[P any] struct {
	// better is positive when a should count in place of b.
	better func(a, b *line[P]) int
	byID   map[event.ID]*line[P]
	byTask map[string]map[event.ID]*line[P]
}

func newLedger[P any](better func(a, b *line[P]) int) *ledger[P] {
	return &ledger[P]{
		better: better,
		byID:   map[event.ID]*line[P]{},
		byTask: map[string]map[event.ID]*line[P]{},
	}
}

func earliest[P any](a, b *line[P]) int { return cmp.Compare(b.time, a.time) }
func latest[P any](a, b *line[P]) int   { return cmp.Compare(a.time, b.time) }

// offer records a line if it beats the one held, and names the tasks affected.
// A line that loses still names its task: had it come first it would have, and
// the set of tasks must not depend on order.
func (l *ledger[P]) offer(at stamp, id event.ID, body *P) []string {
	offered := &line[P]{stamp: at, id: id, body: body}
	tasks := []string{at.task}
	if held := l.byID[id]; held != nil {
		if cmp.Or(l.better(offered, held), cmp.Compare(at.fact, held.fact)) <= 0 {
			return tasks
		}
		delete(l.byTask[held.task], id)
		if held.task != at.task {
			tasks = append(tasks, held.task)
		}
	}
	if l.byTask[at.task] == nil {
		l.byTask[at.task] = map[event.ID]*line[P]{}
	}
	l.byID[id], l.byTask[at.task][id] = offered, offered
	return tasks
}

// taskOf names the task of an object, if the log has shown it yet.
func (l *ledger[P]) taskOf(id event.ID) []string {
	if held := l.byID[id]; held != nil {
		return []string{held.task}
	}
	return nil
}

// in returns a task's lines by time, then id.
func (l *ledger[P]) in(task string) []*line[P] {
	lines := make([]*line[P], 0, len(l.byTask[task]))
	for _, held := range l.byTask[task] {
		lines = append(lines, held)
	}
	return byTimeAndID(lines)
}

func byTimeAndID[P any](lines []*line[P]) []*line[P] {
	slices.SortFunc(lines, func(a, b *line[P]) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.id, b.id))
	})
	return lines
}
