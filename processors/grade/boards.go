package grade

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// board is one run of a contest on one split.
type board struct {
	plan
	tasks map[string]*gradedTask // lacks those that need grading whole
	// allJobs is set on main alone.
	allJobs schemas.JobCounts
	encoded encodedBoard
	// lines is nil if all entrants need totalling.
	lines *lines
}

// lines are the entries of a grading.Separable's board.
type lines struct {
	entries   []schemas.Standing // in order of entrant
	stale     map[string]bool    // by entrant
	overrides []grading.Override // those that name no task
}

// outdate notes what needs grading after a fact, which changed some tasks of the board's past.
func (b *board) outdate(facts grading.Contest, fact schemas.Fact, changed []string) {
	if fact.Kind == schemas.KindOverride {
		b.lines = nil
	}
	for _, id := range changed {
		if id == "" {
			clear(b.tasks)
		} else if task := b.tasks[id]; task != nil && !task.outdate(facts, fact) {
			delete(b.tasks, id)
		}
	}
}

// regrade grades what has changed and returns the results that are new, each
// before whatever names it. After an error, all will be graded afresh.
func (c *contest) regrade(plans []plan) (_ []stream.Record, err error) {
	defer func() {
		if err != nil {
			for _, b := range c.boards {
				b.tasks, b.encoded = map[string]*gradedTask{}, encodedBoard{}
			}
		}
	}()
	boards := map[string]*board{}
	var records, standings []stream.Record
	for _, p := range plans {
		b := c.boards[p.name]
		if b == nil || !reflect.DeepEqual(b.plan, p) {
			b, c.otherJobs = &board{plan: p, tasks: map[string]*gradedTask{}}, nil
		}
		results, err := c.gradeBoard(b)
		if err != nil {
			return nil, err
		}
		boards[p.name], records = b, append(records, results...)
	}
	if len(boards) != len(c.boards) {
		c.otherJobs = nil
	}
	boards[schemas.MainRun].allJobs = c.countJobs(plans, boards)
	parts := &output{contest: c}
	for _, p := range plans {
		record, err := c.standings(boards[p.name], parts)
		if err != nil {
			return nil, err
		}
		standings = append(standings, record)
	}
	jobs, err := c.request(plans, boards)
	if err != nil {
		return nil, err
	}
	c.boards = boards
	records = slices.DeleteFunc(append(records, parts.records...), func(record stream.Record) bool { // boards share most sheets
		id := record.Header(schemas.HeaderID)
		repeat := c.published[id]
		c.published[id] = true
		return repeat
	})
	return slices.Concat(jobs, records, standings), nil
}

// gradeBoard grades, in parallel, the tasks that a board lacks and the stale entrants of the others.
func (c *contest) gradeBoard(b *board) ([]stream.Record, error) {
	for _, task := range b.tasks {
		task.whole, task.touched = false, nil
	}
	ids := slices.DeleteFunc(c.pasts[b.cut].taskIDs(), func(id string) bool {
		return b.retired || b.tasks[id] != nil && len(b.tasks[id].stale) == 0
	})
	graded := make([]*gradedTask, len(ids))
	batches := make([][]stream.Record, len(ids))
	failures := make([]error, len(ids))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		group.Go(func() (err error) {
			if graded[i] = b.tasks[id]; graded[i] != nil {
				err = c.gradeStale(b, graded[i])
			} else {
				graded[i], err = c.gradeTask(b, id)
			}
			if err == nil {
				graded[i].encoded, batches[i], err = c.encodeTask(graded[i].Task, b.encoded.tasks[id])
			}
			if err != nil {
				failures[i] = fmt.Errorf("task %s: %w", id, err)
			}
			return err
		})
	}
	if group.Wait() != nil {
		// The first by task, not by time, so that a replay publishes the same.
		return nil, cmp.Or(failures...)
	}
	for i, task := range graded {
		if b.tasks[ids[i]] = task; task.whole {
			b.lines = nil
		} else if b.lines != nil {
			maps.Copy(b.lines.stale, task.stale)
		}
		clear(task.stale)
	}
	b.encoded.tasks = make(map[string]encodedTask, len(b.tasks))
	for id, task := range b.tasks {
		b.encoded.tasks[id] = task.encoded
	}
	return slices.Concat(batches...), nil
}

// total makes the board of some tasks, with its entries amended but not ranked. The next call may change them in place.
func (c *contest) total(b *board, tasks []grading.Task) (board grading.Board, err error) {
	past := c.pasts[b.cut]
	separable, ok := past.Facts().(grading.Separable)
	err = guard(func() {
		if l := b.lines; l != nil {
			entrants := slices.Sorted(maps.Keys(l.stale))
			fresh := amendBoard(grading.Lines(separable, entrants, tasks, b.Run), l.overrides)
			l.entries, l.stale = replace(l.entries, entrants, fresh, func(s schemas.Standing) string { return s.Entrant }), map[string]bool{}
			board = separable.Frame(tasks, l.entries, b.Run)
			board.Entries = l.entries
			return
		}
		overrides := past.Overrides("", b.Split)
		board = past.Facts().Board(tasks, b.Run)
		if board.Entries = amendBoard(board.Entries, overrides); ok {
			b.lines = &lines{entries: board.Entries, stale: map[string]bool{}, overrides: overrides}
		}
	})
	return board, err
}
