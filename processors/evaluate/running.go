package evaluate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

// keepEnded is how long a verdict waits in memory for a stage that lost its
// partition, or failed to publish, to come back for it.
const keepEnded = 10 * time.Minute

// Evaluate runs a job, if still says so when its turn comes. Any failure is an errored
// verdict; it returns an error only if ctx has ended, the process is stopping or the job was not run.
type Evaluate func(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error)

// RunningJobs are the jobs that a process is running. They outlive any claim on a
// partition, so that a long job survives a rebalance.
type RunningJobs struct {
	ctx      context.Context
	cancel   context.CancelFunc
	evaluate Evaluate
	running  sync.WaitGroup

	mu    sync.Mutex
	byKey map[string]*runningJob
	// stopping is set once no job may start.
	stopping bool
}

type runningJob struct {
	verdict  atomic.Pointer[schemas.Verdict] // nil until it ends
	watchers []func()
	// wanted counts the requests that have not been withdrawn. A job whose turn
	// comes while there are none is dropped; one that has started is worth its verdict.
	wanted  int
	dropped atomic.Bool
}

func (run *runningJob) over() bool { return run.verdict.Load() != nil || run.dropped.Load() }

func (run *runningJob) tell() {
	for _, jobEnded := range run.watchers {
		jobEnded()
	}
	run.watchers = nil
}

// NewRunningJobs returns an empty set, which must be closed.
func NewRunningJobs(evaluate Evaluate) *RunningJobs {
	ctx, cancel := context.WithCancel(context.Background())
	return &RunningJobs{ctx: ctx, cancel: cancel, evaluate: evaluate, byKey: map[string]*runningJob{}}
}

// Close abandons the running jobs and waits for them to stop. They stay in the
// topic, unanswered.
func (r *RunningJobs) Close() {
	r.stopStarting()
	r.cancel()
	r.running.Wait()
}

// Finish starts no more jobs, and waits for those that are running; when ctx ends
// it abandons them. It returns the verdicts that are too recent for a stage to
// be sure to have stored them. One that is stored twice counts once.
func (r *RunningJobs) Finish(ctx context.Context) []schemas.Verdict {
	since := time.Now().Add(-3 * linger).UnixMilli()
	r.stopStarting()
	defer context.AfterFunc(ctx, r.cancel)()
	r.running.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	var recent []schemas.Verdict
	for _, run := range r.byKey {
		if verdict := run.verdict.Load(); verdict != nil && verdict.Time >= since {
			recent = append(recent, *verdict)
		}
	}
	return recent
}

func (r *RunningJobs) stopStarting() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopping = true
}

// join starts a job unless an equal one is under way, and calls jobEnded once the
// job is over.
func (r *RunningJobs) join(job schemas.Job, jobEnded func()) *runningJob {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.byKey[job.Key]
	if run == nil {
		run = &runningJob{}
		r.byKey[job.Key] = run
		if !r.stopping {
			r.running.Go(func() { r.execute(job, run) })
		}
	}
	run.wanted++
	if run.over() {
		jobEnded()
	} else {
		run.watchers = append(run.watchers, jobEnded)
	}
	return run
}

func (r *RunningJobs) withdraw(run *runningJob) {
	r.mu.Lock()
	defer r.mu.Unlock()
	run.wanted--
}

// start reports whether a job is still wanted, and drops it if not.
func (r *RunningJobs) start(key string, run *runningJob) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run.wanted == 0 && !run.dropped.Swap(true) {
		delete(r.byKey, key)
		run.tell()
	}
	return run.wanted > 0
}

func (r *RunningJobs) execute(job schemas.Job, run *runningJob) {
	verdict, err := r.evaluate(r.ctx, job, func() bool { return r.start(job.Key, run) })
	if err != nil || run.dropped.Load() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	run.verdict.Store(&verdict)
	run.tell()
	if verdict.Status == schemas.Errored {
		delete(r.byKey, job.Key)
		return
	}
	time.AfterFunc(keepEnded, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.byKey, job.Key)
	})
}
