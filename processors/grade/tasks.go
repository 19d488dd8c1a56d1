package grade

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

type gradedTask struct {
	grading.Task
	encoded encodedTask
	// ignored tasks have results, but no part in a score.
	ignored   bool
	overrides []grading.Override
	jobs      view.Tally
	// whole means that the last grading was of all entrants. If not, touched has the keys of the jobs that it met.
	whole   bool
	touched []string

	// The rest is set only for a grading.Separable. The sheets of stale entrants need grading.
	marker grading.Marker
	ledger *view.Ledger
	stale  map[string]bool
}

// gradeTask grades all entrants on a task.
func (c *contest) gradeTask(b *board, id string) (*gradedTask, error) {
	past, run := c.pasts[b.cut], b.Run
	t := &gradedTask{overrides: past.Overrides(id, b.Split), whole: true}
	run.Overrides = grading.InForce(t.overrides)
	err := guard(func() {
		if separable, ok := past.Facts().(grading.Separable); ok {
			t.marker, t.ledger, t.stale = separable.Marker(id, run), view.NewLedger(), map[string]bool{}
			t.Task = t.mark(past, b, id, t.marker.Entrants())
			return
		}
		asked := past.Jobs(id, b.Plan)
		run.Jobs = asked
		t.Task = past.Facts().Grade(id, run)
		t.jobs = asked.Tally
	})
	if err != nil {
		return nil, err
	}
	t.Warnings = append(t.Warnings, jobWarnings(id, t.jobs)...)
	t.ignored = amendTask(&t.Task, t.overrides)
	return t, nil
}

// mark returns the task with the sheets of some entrants alone.
func (t *gradedTask) mark(past *past, b *board, id string, entrants []string) grading.Task {
	var sheets []schemas.Sheet
	for _, entrant := range entrants {
		asked := past.Jobs(id, b.Plan)
		if sheet, ok := t.marker.Mark(entrant, asked); ok {
			sheets = append(sheets, sheet)
		}
		if keys := t.ledger.Enter(entrant, asked); !t.whole {
			t.touched = append(t.touched, keys...)
		}
	}
	task := t.marker.Task()
	task.Sheets, t.jobs = sheets, t.ledger.Tally()
	return task
}

// gradeStale grades the stale entrants of a task, in place.
func (c *contest) gradeStale(b *board, t *gradedTask) error {
	entrants := slices.Sorted(maps.Keys(t.stale))
	var part grading.Task
	if err := guard(func() { part = t.mark(c.pasts[b.cut], b, t.ID, entrants) }); err != nil {
		return err
	}
	part.Warnings = append(part.Warnings, jobWarnings(t.ID, t.jobs)...)
	amendTask(&part, slices.DeleteFunc(slices.Clone(t.overrides), func(o grading.Override) bool { return o.Entrant != "" && !t.stale[o.Entrant] }))
	part.Sheets = replace(t.Sheets, entrants, part.Sheets, func(s schemas.Sheet) string { return s.Entrant })
	t.Task = part
	return nil
}

// replace puts fresh items, in place, where those of some entrants were. All three are in order of entrant.
func replace[T any](items []T, entrants []string, fresh []T, entrantOf func(T) string) []T {
	for _, entrant := range entrants {
		at, had := slices.BinarySearchFunc(items, entrant, func(item T, entrant string) int { return cmp.Compare(entrantOf(item), entrant) })
		end, count := at, 0
		if had {
			end++
		}
		if len(fresh) > 0 && entrantOf(fresh[0]) == entrant {
			count++
		}
		items, fresh = slices.Replace(items, at, end, fresh[:count]...), fresh[count:]
	}
	return items
}

// outdate notes the entrants whom a fact concerns. It reports false if the whole task needs grading.
func (t *gradedTask) outdate(facts grading.Contest, fact schemas.Fact) bool {
	separable, ok := facts.(grading.Separable)
	switch {
	case !ok:
		return false
	case fact.Kind == schemas.KindAnswer:
		var answer struct {
			Key string `json:"key"`
		}
		_ = schemas.Unmarshal(fact.Data, &answer) // the view has taken it
		for _, entrant := range t.ledger.Readers(answer.Key) {
			t.stale[entrant] = true
		}
		return true
	case grading.IsCommon(fact.Kind):
		return false
	}
	entrant := separable.Concerns(fact)
	t.stale[entrant] = true
	return entrant != ""
}
