package deployment

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/dedup"
	"github.com/scoreline/scoreline/processors/evaluate"
	"github.com/scoreline/scoreline/processors/grade"
)

// patience is how long a command that someone waits for retries a failing stage.
const patience = 10 * time.Second

func (p *Pipeline) dedup() stream.Stage { return dedup.Stage(p.Log, p.config.Tracks) }
func (p *Pipeline) grade() stream.Stage { return grade.Stage(p.Log, p.config.Tracks, p.config.Logger) }

func (p *Pipeline) evaluate(running *evaluate.RunningJobs) stream.Stage {
	return evaluate.Stage(p.Log, running, p.config.Unconfined)
}

// runningStages are stages at work. The failure of any, or of the engine, ends its context.
type runningStages struct {
	ctx    context.Context
	runner *stream.Runner
	group  *errgroup.Group
}

func (c runningStages) start(stages ...stream.Stage) {
	for _, stage := range stages {
		c.group.Go(func() error { return c.runner.Run(c.ctx, stage) })
	}
}

// await waits for each stage in turn, past all that the one before it wrote.
func (c runningStages) await(stages ...stream.Stage) error {
	for _, stage := range stages {
		if err := c.runner.Await(c.ctx, stage); err != nil {
			return err
		}
	}
	return nil
}

// work calls lead, and stops the stages that it started when lead returns.
func (p *Pipeline) work(ctx context.Context, lead func(runningStages) error) error {
	if err := p.bind(ctx); err != nil {
		return err
	}
	finished := errors.New("finished")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.watchStore(ctx) })
	group.Go(func() error {
		if err := lead(runningStages{ctx, p.runner, group}); err != nil {
			return err
		}
		return finished
	})
	if err := group.Wait(); !errors.Is(err, finished) {
		return err
	}
	return nil
}

// Lag is how many records a stage has yet to finish.
type Lag struct {
	Stage   string `json:"stage"`
	Records int64  `json:"records"`
}

// Lags returns the lag of each stage, or nothing if the topics are not at hand.
func (p *Pipeline) Lags(ctx context.Context) ([]Lag, error) {
	if !p.hasLog() {
		return nil, nil
	}
	var lags []Lag
	stages := []stream.Stage{p.dedup(), p.grade(), p.evaluate(nil)}
	if p.hasStore() {
		stages = append(stages, p.Store.Stage())
	}
	for _, stage := range append(stages, p.optional...) {
		records, err := stream.Lag(ctx, p.Log, stage)
		if err != nil {
			return nil, err
		}
		lags = append(lags, Lag{stage.Name, records})
	}
	return lags, nil
}
