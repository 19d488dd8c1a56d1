package grade

import (
	"context"
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
)

// Unfinished grades a contest afresh to find the jobs that any of its boards waits for.
// Each comes once for each task that needs it, without its Spec.
func Unfinished(ctx context.Context, history stream.Scanner, registry grading.Registry, name string) ([]view.Unfinished, error) {
	p := &processor{history: history, registry: registry, logger: zap.NewNop()}
	c, err := p.loadFacts(ctx, name, math.MaxInt64)
	if err != nil || c.Track().Name == "" {
		return nil, err
	}
	if err := p.fillPasts(ctx, c); err != nil {
		return nil, err
	}
	plans, err := c.plans()
	if err != nil {
		return nil, err
	}
	var all []view.Unfinished
	listed := map[view.TaskJob]bool{}
	for _, board := range slices.Backward(plans) { // main's come last
		if board.retired {
			continue
		}
		for _, task := range c.pasts[board.cut].taskIDs() {
			jobs, err := c.unfinished(board, task)
			if err != nil {
				return nil, err
			}
			for _, job := range jobs {
				if at := (view.TaskJob{Task: task, Key: job.Key}); !listed[at] {
					job.Spec, listed[at] = nil, true
					all = append(all, job)
				}
			}
		}
	}
	return all, nil
}

func (c *contest) unfinished(board plan, task string) ([]view.Unfinished, error) {
	past, run := c.pasts[board.cut], board.Run
	asked := past.Jobs(task, board.Plan)
	run.Jobs, run.Overrides = asked, grading.InForce(past.Overrides(task, board.Split))
	err := guard(func() { past.Facts().Grade(task, run) })
	jobs := asked.Stuck
	for _, job := range asked.Open {
		jobs = append(jobs, view.Unfinished{Job: job, State: grading.Open})
	}
	return jobs, err
}
