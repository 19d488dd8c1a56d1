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
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// plan is all that tells one of a contest's boards from another.
type plan struct {
	name  string
	rules map[string]string
	until int64
	// retired boards are published empty, so that readers drop them.
	retired bool
	// split is one of splits, if the track has any.
	split  string
	splits []string
}

// board is one run of a contest on one split.
type board struct {
	plan
	tasks map[string]*gradedTask // lacks those that need grading
}

type gradedTask struct {
	tracks.Task
	head string
	jobs schemas.JobCounts
	open []schemas.Job
}

// plans lists the boards that the facts call for.
func (c *contest) plans() ([]plan, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	runs := map[string]schemas.Run{schemas.MainRun: {Name: schemas.MainRun}}
	for name, run := range c.runs {
		runs[name] = run.Value
	}
	var splits []string
	if split, ok := c.pasts[0].facts.(tracks.Splitter); ok {
		splits = split.Splits()
	}
	// The frozen board goes first, so that no reader learns of a freeze before it has the board.
	names := slices.Sorted(maps.Keys(runs))
	if c.everFrozen {
		names, runs[schemas.FrozenRun] = slices.Insert(names, 0, schemas.FrozenRun), runs[schemas.MainRun]
	}
	var plans []plan
	for _, name := range names {
		rules, err := c.track.Resolve(c.settings.Value.Rules, runs[name].Rules)
		if err != nil {
			return nil, err
		}
		p := plan{name: name, rules: rules, splits: splits}
		if name == schemas.FrozenRun {
			p.until, p.retired = c.settings.Value.FreezeAt, c.settings.Value.FreezeAt == 0
		}
		for i := range max(1, len(splits)) {
			if len(splits) > 0 {
				p.split = splits[i]
			}
			if i > 0 {
				p.name = schemas.BoardName(name, p.split)
			}
			plans = append(plans, p)
		}
	}
	return plans, nil
}

// regrade grades the changed tasks and returns the results that are new, each
// before whatever names it. After an error the contest is as it was.
func (c *contest) regrade(plans []plan) ([]stream.Record, error) {
	boards := map[string]*board{}
	var records, standings []stream.Record
	for _, p := range plans {
		b := &board{plan: p, tasks: map[string]*gradedTask{}}
		if held := c.boards[p.name]; held != nil && reflect.DeepEqual(held.plan, p) {
			maps.Copy(b.tasks, held.tasks)
		}
		results, err := c.gradeBoard(b)
		if err != nil {
			return nil, err
		}
		record, err := c.standings(b)
		if err != nil {
			return nil, err
		}
		boards[p.name], records, standings = b, append(records, results...), append(standings, record)
	}
	jobs, err := c.request(plans, boards)
	if err != nil {
		return nil, err
	}
	c.boards = boards
	records = slices.DeleteFunc(records, func(record stream.Record) bool { // boards share most sheets
		id := record.Header(schemas.HeaderID)
		repeat := c.published[id]
		c.published[id] = true
		return repeat
	})
	return slices.Concat(jobs, records, standings), nil
}

// gradeBoard grades the tasks that a board lacks, in parallel.
func (c *contest) gradeBoard(b *board) ([]stream.Record, error) {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(c.pasts[c.cutOff(b.plan)].tasks)), func(id string) bool { return b.retired || b.tasks[id] != nil })
	graded := make([]*gradedTask, len(ids))
	batches := make([][]stream.Record, len(ids))
	failures := make([]error, len(ids))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		group.Go(func() error {
			if graded[i], batches[i], failures[i] = c.gradeTask(b, id); failures[i] != nil {
				failures[i] = fmt.Errorf("task %s: %w", id, failures[i])
			}
			return failures[i]
		})
	}
	if group.Wait() != nil {
		// The first by task, not by time, so that a replay publishes the same.
		return nil, cmp.Or(failures...)
	}
	for i, id := range ids {
		b.tasks[id] = graded[i]
	}
	return slices.Concat(batches...), nil
}

func (c *contest) facts(b *board) tracks.Contest { return c.pasts[c.cutOff(b.plan)].facts }

func (c *contest) run(b *board) tracks.Run {
	return tracks.Run{Rules: b.rules, Split: b.split, Until: b.until}
}

func (c *contest) gradeTask(b *board, id string) (*gradedTask, []stream.Record, error) {
	var task tracks.Task
	desk, run := c.newDesk(id), c.run(b)
	run.Jobs = desk
	if err := guard(func() { task = c.facts(b).Grade(id, run) }); err != nil {
		return nil, nil, err
	}
	task.Warnings = append(task.Warnings, desk.warnings()...)
	head, results, err := c.encodeTask(task)
	return &gradedTask{Task: task, head: head, jobs: desk.counts, open: desk.open}, results, err
}
