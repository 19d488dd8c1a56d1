package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/processors/retry"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	"github.com/scoreline/scoreline/sinks/parquet"
)

// The stages that a server can run.
const (
	StageDedup    = "dedup"
	StageEvaluate = "evaluate"
	StageGrade    = "grade"
	StageSink     = "sink"
	// StageAPI is run by the caller. It needs ClickHouse.
	StageAPI = "api"
	// StageParquet runs only when it is asked for. It needs Config.Parquet.
	StageParquet = "parquet"
)

// DefaultStages lists those that every deployment needs.
func DefaultStages() []string {
	return []string{StageDedup, StageEvaluate, StageGrade, StageSink, StageAPI}
}

// hasStore is false for a server with neither the sink nor the API, which so needs no credentials for ClickHouse.
func (p *Pipeline) hasStore() bool {
	return p.role != Server || p.serves(StageSink) || p.serves(StageAPI)
}

func (p *Pipeline) serves(stage string) bool { return slices.Contains(p.config.Stages, stage) }

func (p *Pipeline) openToServe(ctx context.Context) (err error) {
	if p.serves(StageParquet) {
		if err := p.openParquet(ctx); err != nil {
			return fmt.Errorf("--parquet: %w", err)
		}
	}
	usesFolder := p.config.localLog() || p.hasStore() && p.config.localEngine()
	if usesFolder {
		if err := p.claimAlone(ctx); err != nil {
			return err
		}
	}
	if p.hasStore() {
		err = p.startStore(ctx)
	} else if p.Store, err = clickhouse.Absent(errors.New("this process has neither the sink nor the api stage, so it has not opened ClickHouse")); err == nil {
		p.onClose(p.Store.Close)
	}
	if err != nil || !usesFolder {
		return err
	}
	// Taken last and released first, so that guests always find the engine.
	sign := flock.New(p.config.servingFile())
	p.onClose(sign.Close)
	return sign.Lock()
}

func (p *Pipeline) openParquet(ctx context.Context) error {
	log, err := stream.Identity(ctx, p.Log)
	if err != nil {
		return err
	}
	folder, err := parquet.Open(p.config.Parquet, log)
	if err != nil {
		return err
	}
	p.onClose(folder.Close)
	p.optional = append(p.optional, folder.Stage(p.config.ParquetEvery))
	return nil
}

// Served reports whether a server holds the data folder.
func (c Config) Served() bool {
	sign := flock.New(c.servingFile())
	defer sign.Close()
	free, err := sign.TryRLock()
	return err == nil && !free
}

// claimAlone locks the data folder, for work that cannot be done beside a server.
func (p *Pipeline) claimAlone(ctx context.Context) error {
	_, err := p.lockFolder(ctx, func() (bool, error) {
		if p.config.Served() {
			return false, fmt.Errorf("`scoreline serve` is running on %s; stop it first", p.config.Data)
		}
		return false, nil
	})
	return err
}

// Serve runs the server's stages, and beside them the given work, until ctx
// ends. A stage that fails is retried for ever. The stages outlast ctx until that
// work has returned, since it may be waiting for them, and running jobs have had
// their grace.
func (p *Pipeline) Serve(ctx context.Context, beside func(context.Context) error) error {
	pool := p.newPool()
	running := p.lending(pool.EvaluateIf)
	defer running.Close()
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	detach := context.AfterFunc(ctx, end)
	return p.work(life, func(c runningStages) error {
		detach()
		for _, name := range p.config.Stages {
			switch name {
			case StageDedup:
				c.start(p.dedup())
			case StageEvaluate:
				c.start(p.evaluate(running))
			case StageGrade:
				c.start(p.grade(), retry.Stage(p.Log, p.config.Tracks, retry.FirstDelay))
			case StageSink:
				c.start(p.Store.Stage())
			}
		}
		c.start(p.optional...)
		if p.serves(StageAPI) && !p.serves(StageEvaluate) {
			c.group.Go(func() error { return p.lendWhileAttended(c) })
		}
		open, shut := context.WithCancel(c.ctx)
		defer context.AfterFunc(ctx, shut)()
		var draining sync.WaitGroup
		defer draining.Wait()
		defer shut()
		draining.Go(func() {
			<-open.Done()
			p.drain(c.ctx, pool, running)
		})
		return beside(open)
	})
}

// Await returns once all that has been published is scored and stored, and the
// contest has no open job. The stages must be running, here or elsewhere.
func (p *Pipeline) Await(ctx context.Context, wait WaitRequest) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if p.guest {
		go p.watchHost(ctx, stop)
	}
	c := runningStages{ctx: ctx, runner: p.runner}
	if err := c.await(p.dedup()); err != nil {
		return err
	}
	return p.awaitJobs(c, wait)
}

// AwaitGrades is Await, but leaves open jobs open.
func (p *Pipeline) AwaitGrades(ctx context.Context) error {
	return runningStages{ctx: ctx, runner: p.runner}.await(p.dedup(), p.grade(), p.Store.Stage())
}

// AwaitFacts returns once all inputs published so far are in the facts topic.
// A WaitRequest's Publish may call it.
func (p *Pipeline) AwaitFacts(ctx context.Context) error {
	return stream.NewRunner(p.Log, p.config.Logger, patience).Await(ctx, p.dedup())
}

// visit runs a request on the stages of the server that holds the data folder.
func (p *Pipeline) visit(ctx context.Context, wait WaitRequest) error {
	if wait.Publish != nil {
		publishing, stop := context.WithCancelCause(ctx) // it may wait for a stage
		go p.watchHost(publishing, stop)
		err := wait.Publish(publishing)
		if stop(nil); err != nil {
			return err
		}
	}
	return p.Await(ctx, wait)
}

func (p *Pipeline) watchHost(ctx context.Context, stop context.CancelCauseFunc) {
	for ticker := time.Tick(lookInterval); p.config.Served(); {
		select {
		case <-ticker:
		case <-ctx.Done():
			return
		}
	}
	stop(errors.New("`scoreline serve` has stopped. Nothing is lost: the same command carries on from here"))
}

// Problems lists the stages and services that are failing now.
func (p *Pipeline) Problems(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	problems := p.runner.Failures()
	_, err := p.Log.Ends(ctx, schemas.TopicFacts)
	if log, shared := p.Log.(*kafkalog.Log); shared && err == nil {
		err = log.CheckUnread(ctx)
	}
	if err != nil {
		problems = append(problems, "topics: "+err.Error())
	}
	if p.hasStore() {
		if err := p.Store.Ping(ctx); err != nil {
			problems = append(problems, "ClickHouse: "+err.Error())
		}
	}
	return problems
}
