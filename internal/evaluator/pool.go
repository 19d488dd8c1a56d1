// Package evaluator runs jobs on this machine. It gives each kind of job its
// turn on a worker, a sandbox, scratch space and the builds that jobs share.
package evaluator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// retries is how often a fault of ours is tried again before it is reported.
	retries = 2
	// MaxOutcomeBytes bounds an outcome, which every worker keeps in memory.
	// Anything long belongs in a blob.
	MaxOutcomeBytes = 256 << 10
	maxErrorBytes   = 16 << 10
	// remoteJobs is how many Remote jobs are under way at once. The rest wait here, where the order is ours to choose.
	remoteJobs = 512
)

// Evaluator runs one kind of job.
type Evaluator struct {
	Kind string
	// Remote means that Run only waits for another machine, and needs no worker.
	Remote bool
	// Run returns an error only for a fault of ours, never the submission's. It is
	// retried, unless the error is Lasting.
	Run func(ctx context.Context, work *Work) (Outcome, error)
}

// Outcome is what a job found.
type Outcome struct {
	Passed bool
	// Data reaches the track as JSON.
	Data any
}

type lastingError struct{ error }

func (e lastingError) Unwrap() error { return e.error }

// Lasting marks a fault that trying again at once would not mend, such as a
// task that does not build.
func Lasting(err error) error { return lastingError{err} }

func isLasting(err error) bool {
	_, lasting := errors.AsType[lastingError](err)
	return lasting || errors.Is(err, blob.ErrMissing) || errors.Is(err, image.ErrUnusable) || errors.Is(err, sandbox.ErrCannotStart)
}

// Config is what a Pool works with.
type Config struct {
	Evaluators []Evaluator
	Workers    int
	// Dir is for builds and scratch files. Processes may share it, and it may be
	// deleted while none runs.
	Dir   string
	Blobs *blob.Store
	// Sandbox is called whenever a job runs a program.
	Sandbox func() (*sandbox.Sandbox, error)
	// Unconfined says that the Sandbox confines nothing.
	Unconfined bool
	Logger     *zap.Logger
}

// Pool runs jobs, as many at once as it has workers and memory for, in a fair order.
type Pool struct {
	config     Config
	workers    *fair.Semaphore
	remote     *fair.Semaphore
	memory     *memory
	buildCache *buildCache
	evaluated  atomic.Int64
	// shortages counts the looks that found a disk full.
	shortages atomic.Int64
	// tools has the time at which each tool was last seen in a wanted version.
	tools sync.Map
	// open ends at Drain.
	open  context.Context
	drain context.CancelFunc
}

// NewPool returns a pool. It holds nothing that needs closing.
func NewPool(config Config) *Pool {
	p := &Pool{config: config, buildCache: newBuildCache(config.Dir, buildCacheBytes)}
	p.workers, p.remote = fair.NewSemaphore(int64(config.Workers)), fair.NewSemaphore(remoteJobs)
	p.memory = newMemory(sandbox.MachineMemory(), config.Workers)
	p.open, p.drain = context.WithCancel(context.Background())
	return p
}

// Evaluated counts the jobs that have ended.
func (p *Pool) Evaluated() int { return int(p.evaluated.Load()) }

// Evaluate runs a job. Any failure is an errored verdict; it returns an error
// only if ctx has ended, or after Drain.
func (p *Pool) Evaluate(ctx context.Context, job schemas.Job) (schemas.Verdict, error) {
	return p.EvaluateIf(ctx, job, func() bool { return true })
}

// EvaluateIf is Evaluate for a job that another machine may take while it waits
// here. When its turn comes, it runs only if still says so.
func (p *Pool) EvaluateIf(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error) {
	verdict := job.Verdict()
	delays := backoff.WithMaxRetries(backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0)), retries)
	ownsSignals := false
	err := backoff.RetryNotify(func() error {
		work := &Work{Job: job, Blobs: p.config.Blobs, pool: p, inputs: map[string]string{}, ownsSignals: ownsSignals}
		err := p.attempt(ctx, work, still, &verdict)
		ownsSignals = ownsSignals || errors.Is(err, errSignalled)
		if isLasting(err) {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithContext(delays, ctx), func(err error, delay time.Duration) {
		p.config.Logger.Info("retrying a job", zap.String("job", job.Label), zap.Duration("in", delay), zap.Error(err))
	})
	if ctx.Err() != nil {
		return verdict, ctx.Err()
	}
	if errors.Is(err, errDraining) {
		return verdict, err
	}
	if err != nil {
		text := err.Error()
		verdict.Status, verdict.Outcome = schemas.Errored, nil
		verdict.Error = strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "\uFFFD")
	}
	verdict.Time = time.Now().UnixMilli()
	p.evaluated.Add(1)
	p.config.Logger.Info("evaluated", zap.String("job", job.Label), zap.String("status", string(verdict.Status)))
	err = verdict.Seal()
	return verdict, err
}

func (p *Pool) find(kind string) (Evaluator, error) {
	for _, evaluator := range p.config.Evaluators {
		if evaluator.Kind == kind {
			return evaluator, nil
		}
	}
	return Evaluator{}, Lasting(fmt.Errorf("this worker has no evaluator for jobs of kind %q", kind))
}

func (p *Pool) attempt(ctx context.Context, work *Work, still func() bool, verdict *schemas.Verdict) (err error) {
	evaluator, err := p.find(work.Job.Kind)
	if err != nil {
		return err
	}
	verdict.Unconfined = p.config.Unconfined && !evaluator.Remote
	defer work.finish()
	if err := p.admit(ctx, work, evaluator.Remote); err != nil {
		return err
	} else if !still() {
		return Lasting(errDraining)
	}
	defer func(start time.Time) {
		if cause := recover(); cause != nil {
			err = Lasting(fmt.Errorf("the evaluator panicked: %v", cause))
		}
		verdict.WallMillis += (time.Since(start) - work.idle).Milliseconds()
		verdict.CPUMillis += work.cpu.Milliseconds()
		verdict.Limits = work.enforced
	}(time.Now())
	outcome, err := evaluator.Run(ctx, work)
	if err = work.vouch(outcome, err); err != nil {
		return err
	}
	work.judged = true
	verdict.Status = map[bool]schemas.Status{true: schemas.Passed, false: schemas.Failed}[outcome.Passed]
	if verdict.Outcome, err = schemas.Marshal(outcome.Data); len(verdict.Outcome) > MaxOutcomeBytes {
		err = Lasting(fmt.Errorf("the outcome is larger than the limit of %d KiB", MaxOutcomeBytes>>10))
	}
	return err
}
