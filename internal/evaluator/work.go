package evaluator

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
)

// Work is one attempt at a job. Only Run may be called from several goroutines.
type Work struct {
	Job   schemas.Job
	Blobs *blob.Store

	pool *Pool
	// workers is where it takes its turn, which is nil while it has none.
	workers *fair.Semaphore
	turn    *fair.Turn
	// judged says that it has reached a verdict.
	judged   bool
	idle     time.Duration
	cleanups []func()
	image    sandbox.Image
	// place tells the image from all others. It is empty on the host.
	place string
	// inputs are the folders that Unpacked has returned, by hash.
	inputs map[string]string
	// ownsSignals says that an earlier attempt met a signal, so that another is the program's own.
	ownsSignals bool

	mu       sync.Mutex
	cpu      time.Duration
	enforced []string
	evidence evidence
}

// Handle makes an evaluator of a function that takes the job's spec, decoded.
func Handle[Spec any](kind string, run func(context.Context, *Work, Spec) (Outcome, error)) Evaluator {
	return Evaluator{Kind: kind, Run: func(ctx context.Context, work *Work) (Outcome, error) {
		var spec Spec
		if err := schemas.Unmarshal(work.Job.Spec, &spec); err != nil {
			return Outcome{}, Lasting(fmt.Errorf("read the job: %w", err))
		}
		return run(ctx, work, spec)
	}}
}

// Run runs programs in the sandbox, in the job's image if it has one.
// If one fails while the machine is disturbed, the error is ErrDisturbed.
func (w *Work) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	box, err := w.pool.config.Sandbox()
	if err != nil {
		return sandbox.Result{}, Lasting(err)
	}
	endWatch := w.pool.watch()
	result, err := w.pool.memory.run(ctx, fair.AskerOf(w.Job), spec, box.In(w.image).Run)
	seen := endWatch()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, exit := range result.Exits {
		w.cpu += exit.CPU
	}
	w.enforced = result.Enforced
	if err != nil {
		return result, err
	}
	return result, w.weigh(result, seen)
}

// Note tells the worker's log how the job is being done.
func (w *Work) Note(message string) {
	w.pool.config.Logger.Info(message, zap.String("job", w.Job.Label))
}

// CPU returns what the job's programs have used so far.
func (w *Work) CPU() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cpu
}

// Scratch returns a new, empty folder that is removed when the job ends.
func (w *Work) Scratch() (string, error) {
	dir, discard, err := w.pool.buildCache.scratch()
	if err != nil {
		return "", fmt.Errorf("make a scratch folder: %w", err)
	}
	w.cleanups = append(w.cleanups, discard)
	return dir, nil
}

// Shared returns a folder that build has filled, for this job or any other on
// this machine that gave the same key, and that stays until this job ends. The
// key is hashed as JSON, with the job's salt, image and confinement. The caller must not change
// the folder. A build that fails by the submission's fault should say so in a file
// and return nil, so that it is not repeated.
//
// While another job builds, this one lends its worker to a third.
func (w *Work) Shared(ctx context.Context, key any, build func(dir string) error) (string, error) {
	if w.place != "" {
		key = map[string]any{"image": w.place, "key": key}
	}
	if w.pool.config.Unconfined {
		key = map[string]any{"unconfined": true, "key": key}
	}
	content, err := schemas.Marshal(key)
	if err != nil {
		return "", err
	}
	entry := schemas.Job{Salt: w.Job.Salt, Spec: content}
	entry.Seal()
	return w.cachedBuild(ctx, entry.Key, w.vouched(build))
}

func (w *Work) cachedBuild(ctx context.Context, name string, build func(dir string) error) (string, error) {
	attempt := fmt.Sprint(w.Job.Attempt, " ", w.Job.Contest)
	for {
		dir, release, busy, err := w.pool.buildCache.get(name, attempt, build)
		if err != nil {
			return "", err
		}
		if busy == nil {
			w.cleanups = append(w.cleanups, release)
			return dir, nil
		}
		if err := w.await(ctx, busy); err != nil {
			return "", err
		}
	}
}

func (w *Work) await(ctx context.Context, signal <-chan struct{}) error {
	defer func(start time.Time) { w.idle += time.Since(start) }(time.Now())
	w.returnWorker()
	select {
	case <-signal:
		return w.takeWorker(ctx, true)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *Work) takeWorker(ctx context.Context, begun bool) (err error) {
	w.turn, err = w.workers.Acquire(ctx, fair.AskerOf(w.Job), 1, begun)
	return err
}

func (w *Work) returnWorker() {
	if w.turn != nil {
		w.turn.Release()
		w.turn = nil
	}
}

func (w *Work) finish() {
	for _, cleanup := range slices.Backward(w.cleanups) {
		cleanup()
	}
	if w.judged && w.turn != nil {
		w.turn.Finish()
	} else {
		w.returnWorker()
	}
}
