package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// bundleLedger is a ledger of bundles and their deletions. A team may make and
// delete them without end, so they are most of a round's state, and are kept in
// rows that hold no pointers for the garbage collector to follow.
type bundleLedger struct {
	rows   []bundleRow
	ids    []event.ID // by row
	byID   map[event.ID]int
	byTask map[symbol][]int
	texts  symbols[string]
}

type bundleRow struct {
	time                                      int64
	fact                                      [64]byte
	task, team, pov, patch, broadcast, status symbol
	// A deletion may come before its bundle is offered.
	offered, deleted bool
}

func newBundleLedger() *bundleLedger {
	return &bundleLedger{byID: map[event.ID]int{}, byTask: map[symbol][]int{}}
}

// row finds the row of a bundle, or adds it.
func (l *bundleLedger) row(id event.ID) int {
	i, known := l.byID[id]
	if !known {
		i = len(l.rows)
		l.byID[id], l.ids, l.rows = i, append(l.ids, id), append(l.rows, bundleRow{})
	}
	return i
}

func (l *bundleLedger) line(i int) *line[event.Bundle] {
	r, id, texts := &l.rows[i], l.ids[i], l.texts.values
	return &line[event.Bundle]{
		stamp: stamp{task: texts[r.task], team: texts[r.team], time: r.time, fact: strings.TrimRight(string(r.fact[:]), "\x00")},
		id:    id,
		body: &event.Bundle{
			ID: id, PoV: event.ID(texts[r.pov]), Patch: event.ID(texts[r.patch]),
			Broadcast: event.ID(texts[r.broadcast]), Status: event.Word(texts[r.status]),
		},
	}
}

// offer is that of a ledger.
func (l *bundleLedger) offer(at stamp, b *event.Bundle) []string {
	i, task := l.row(b.ID), l.texts.of(at.task)
	r, tasks := &l.rows[i], []string{l.texts.values[task]}
	if r.offered {
		held := l.line(i)
		if cmp.Or(betterBundle(&line[event.Bundle]{stamp: at, body: b}, held), cmp.Compare(at.fact, held.fact)) <= 0 {
			return tasks
		}
		if r.task != task {
			l.byTask[r.task] = slices.DeleteFunc(l.byTask[r.task], func(other int) bool { return other == i })
			tasks = append(tasks, held.task)
		}
	}
	if !r.offered || r.task != task {
		l.byTask[task] = append(l.byTask[task], i)
	}
	*r = bundleRow{
		time: at.time, task: task, team: l.texts.of(at.team), offered: true, deleted: r.deleted,
		pov: l.texts.of(string(b.PoV)), patch: l.texts.of(string(b.Patch)),
		broadcast: l.texts.of(string(b.Broadcast)), status: l.texts.of(string(b.Status)),
	}
	copy(r.fact[:], at.fact)
	return tasks
}

// withdraw deletes a bundle, and names its task if the log has shown it yet.
func (l *bundleLedger) withdraw(id event.ID) []string {
	i := l.row(id)
	r := &l.rows[i]
	if r.deleted = true; !r.offered {
		return nil
	}
	return []string{l.texts.values[r.task]}
}

func (l *bundleLedger) deleted(id event.ID) bool {
	i, known := l.byID[id]
	return known && l.rows[i].deleted
}

// in returns a task's lines by time, then id.
func (l *bundleLedger) in(task string) []*line[event.Bundle] {
	s, known := l.texts.known[task]
	if !known {
		return nil
	}
	lines := make([]*line[event.Bundle], len(l.byTask[s]))
	for n, i := range l.byTask[s] {
		lines[n] = l.line(i)
	}
	return byTimeAndID(lines)
}
