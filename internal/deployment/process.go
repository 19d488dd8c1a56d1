package deployment

import (
	"context"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/processors/evaluate"
	"github.com/scoreline/scoreline/schemas"
)

// lookInterval is how often Process looks for the work of other processes.
const lookInterval = time.Second

// WaitRequest is what Process is to do.
type WaitRequest struct {
	// Publish appends inputs. It may be nil.
	Publish func(context.Context) error
	// Contest is the one whose jobs are waited for; "" means all.
	Contest string
	// Progress hears how those jobs stand while some are open. It may be nil.
	Progress func(schemas.JobCounts)
}

// Process publishes, and returns once all that the topics then hold has been
// scored and stored and no job is open. It reports how many jobs this process
// ran. It is for a Scorer.
func (p *Pipeline) Process(ctx context.Context, wait WaitRequest) (evaluated int, err error) {
	if p.guest {
		return 0, p.visit(ctx, wait)
	}
	pool := p.newPool()
	running := evaluate.NewRunningJobs(pool.EvaluateIf)
	defer running.Close()
	err = p.work(ctx, func(c runningStages) error {
		// To grade any earlier would be to work on half a log, and much of it in vain.
		// The sink would make many small parts, for ClickHouse to merge.
		grade, sink, deduplicated := p.grade(), p.Store.Stage(), make(chan struct{})
		grade.Hold, sink.Hold = deduplicated, deduplicated
		p.standIn(c, p.dedup(), grade, sink)
		if wait.Publish != nil {
			if err := wait.Publish(c.ctx); err != nil {
				return err
			}
		}
		if err := c.await(p.dedup()); err != nil {
			return err
		}
		close(deduplicated)
		if err := c.await(grade); err != nil { // it may withdraw what an interrupted command left
			return err
		}
		p.standIn(c, p.evaluate(running))
		return p.awaitJobs(c, wait)
	})
	return pool.Evaluated(), err
}

func (p *Pipeline) newPool() *evaluator.Pool {
	return evaluator.NewPool(evaluator.Config{
		Evaluators: p.config.Evaluators, Workers: p.config.Workers, Dir: p.config.buildsDir(),
		Blobs: p.Blobs, Sandbox: p.config.Sandbox, Unconfined: p.config.Unconfined, Logger: p.config.Logger,
	})
}

func (p *Pipeline) awaitJobs(c runningStages, wait WaitRequest) error {
	for {
		commit := c.runner.NextCommit()
		if err := c.await(p.grade(), p.Store.Stage()); err != nil {
			return err
		}
		jobs, err := p.Jobs(c.ctx, wait.Contest)
		if err != nil || jobs.Open == 0 {
			return err
		}
		if wait.Progress != nil {
			wait.Progress(jobs)
		}
		select {
		case <-commit:
		case <-time.After(lookInterval):
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

// Jobs counts, once each, the jobs behind a contest's standings or, given "", all standings.
func (p *Pipeline) Jobs(ctx context.Context, contest string) (schemas.JobCounts, error) {
	var jobs schemas.JobCounts
	all, err := p.Store.Published(ctx, contest)
	for _, result := range all {
		jobs.Add(result.Standings.AllJobs)
	}
	return jobs, err
}
