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
	tasks map[string]*gradedTask // lacks those that need grading
	// allJobs is set on main alone.
	allJobs schemas.JobCounts
	encoded encodedBoard
}

type gradedTask struct {
	grading.Task
	encoded encodedTask
	// ignored tasks have results, but no part in a score.
	ignored bool
	jobs    schemas.JobCounts
	needs   map[string]schemas.JobCounts
	open    []schemas.Job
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
			b.encoded = held.encoded
		}
		results, err := c.gradeBoard(b)
		if err != nil {
			return nil, err
		}
		boards[p.name], records = b, append(records, results...)
	}
	boards[schemas.MainRun].allJobs = countJobs(plans, boards)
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

// gradeBoard grades the tasks that a board lacks, in parallel.
func (c *contest) gradeBoard(b *board) ([]stream.Record, error) {
	ids := slices.DeleteFunc(c.pasts[b.cut].taskIDs(), func(id string) bool { return b.retired || b.tasks[id] != nil })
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
	b.encoded.tasks = make(map[string]encodedTask, len(b.tasks))
	for id, task := range b.tasks {
		b.encoded.tasks[id] = task.encoded
	}
	return slices.Concat(batches...), nil
}

func (c *contest) gradeTask(b *board, id string) (*gradedTask, []stream.Record, error) {
	var task grading.Task
	past, run := c.pasts[b.cut], b.Run
	asked, overrides := past.Jobs(id, b.Plan), past.Overrides(id, b.Split)
	run.Jobs, run.Overrides = asked, grading.InForce(overrides)
	if err := guard(func() { task = past.Facts().Grade(id, run) }); err != nil {
		return nil, nil, err
	}
	task.Warnings = append(task.Warnings, jobWarnings(id, asked)...)
	ignored := amendTask(&task, overrides)
	encoded, results, err := c.encodeTask(task, b.encoded.tasks[id])
	return &gradedTask{Task: task, encoded: encoded, ignored: ignored, jobs: asked.Counts, needs: asked.Needs, open: asked.Open}, results, err
}
