package evaluate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator/fair"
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

	mu      sync.Mutex
	byKey   map[string]*runningJob
	backlog backlog
	// stopping is set once no job may start.
	stopping bool
}

type runningJob struct {
	verdict atomic.Pointer[schemas.Verdict] // nil until it ends
	// A job whose turn comes while no interest stands is dropped; one that has started is worth its verdict.
	interests []*interest
	dropped   atomic.Bool
	// winner is the bid whose turn came first. Each asker has one, so that none waits in another's line.
	winner *bid
	// first is the bid that the verdict names, whichever wins.
	first *bid
}

// interest is one request's in a job.
type interest struct {
	asker fair.Asker
	// claim ends when the stage loses the request's partition.
	claim     context.Context
	withdrawn atomic.Bool
	// jobEnded is called once the job is over.
	jobEnded func()
}

func (i *interest) stands() bool { return !i.withdrawn.Load() && i.claim.Err() == nil }

func (run *runningJob) over() bool { return run.verdict.Load() != nil || run.dropped.Load() }

func (run *runningJob) tell() {
	for _, i := range run.interests {
		i.jobEnded()
	}
	run.interests = nil
}

// lostBy reports that a bid has no more part in the job.
func (run *runningJob) lostBy(b *bid) bool { return run.over() || run.winner != nil && run.winner != b }

// NewRunningJobs returns an empty set, which must be closed.
func NewRunningJobs(evaluate Evaluate) *RunningJobs {
	ctx, cancel := context.WithCancel(context.Background())
	return &RunningJobs{ctx: ctx, cancel: cancel, evaluate: evaluate, byKey: map[string]*runningJob{}, backlog: backlog{}}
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

// join has a job run, unless an equal one is under way.
func (r *RunningJobs) join(job schemas.Job, wish *interest) *runningJob {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.byKey[job.Key]
	if run == nil {
		run = &runningJob{}
		r.byKey[job.Key] = run
	}
	if run.over() {
		wish.jobEnded()
		return run
	}
	if run.winner == nil && !slices.ContainsFunc(run.interests, func(i *interest) bool { return i.asker == wish.asker }) {
		b := &bid{job, run}
		if run.first == nil {
			run.first = b
		}
		r.putForward(r.backlog.add(b))
	}
	run.interests = append(run.interests, wish)
	return run
}

func (r *RunningJobs) putForward(bids []*bid) {
	if r.stopping {
		return
	}
	for _, b := range bids {
		r.running.Go(func() { r.execute(b) })
	}
}

// start reports whether a bid whose turn has come is to run. It drops a job that nobody wants.
func (r *RunningJobs) start(b *bid) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b.run.lostBy(b) {
		return false
	}
	if !slices.ContainsFunc(b.run.interests, (*interest).stands) {
		b.run.dropped.Store(true)
		delete(r.byKey, b.job.Key)
		b.run.tell()
		return false
	}
	b.run.winner = b
	return true
}

func (r *RunningJobs) execute(b *bid) {
	job, run := b.job, b.run
	verdict, err := r.evaluate(r.ctx, job, func() bool { return r.start(b) })
	if first := run.first; err == nil && first != b {
		verdict.Contest, verdict.Task, verdict.Label = first.job.Contest, first.job.Task, first.job.Label
		err = verdict.Seal()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.putForward(r.backlog.end(b))
	if err != nil || run.lostBy(b) {
		return
	}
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
