// Package lease lends waiting jobs to workers that speak only HTTP. A lease that
// is not renewed expires, and its job waits again.
package lease

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/schemas"
)

// mostLosses is how many workers may vanish with a job before it is errored, in case it is what kills them.
const mostLosses = 5

// ErrGone means that a lease has expired, or was never given.
var ErrGone = errors.New("the lease has expired")

// Lease is a job in a worker's hands.
type Lease struct {
	ID string `json:"id"`
	// Seconds is how long it lasts from each renewal.
	Seconds float64     `json:"seconds"`
	Job     schemas.Job `json:"job"`
}

// Local runs a job in this process, if still says so when its turn comes.
type Local func(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error)

// Nowhere is the Local of a process that runs no jobs.
func Nowhere(ctx context.Context, _ schemas.Job, _ func() bool) (schemas.Verdict, error) {
	<-ctx.Done()
	return schemas.Verdict{}, ctx.Err()
}

// Queue holds the jobs that nobody has started. It is safe for concurrent use.
type Queue struct {
	term time.Duration

	mu      sync.Mutex
	waiting *fair.Queue[*ticket]
	// byBuild lists the waiting tickets of each BuildOf, oldest first.
	byBuild map[string]*list.List
	lent    map[string]*ticket
	// callers are the workers that are waiting for a job, and heard is when any last called.
	callers []*caller
	heard   time.Time
}

// ticket is one wait of one job.
type ticket struct {
	job   schemas.Job
	still func() bool
	place *fair.Place[*ticket]
	build string
	kin   *list.Element // in byBuild, while it waits
	// passed counts the jobs that went before it, out of turn.
	passed int
	// lease is its id, once a worker has it. taken is then called.
	lease  string
	taken  context.CancelFunc
	expiry *time.Timer
	// ended gets the verdict, or nil if the job was handed back.
	ended chan *schemas.Verdict
}

// NewQueue returns one whose leases last for term.
func NewQueue(term time.Duration) *Queue {
	q := &Queue{term: term, lent: map[string]*ticket{}, byBuild: map[string]*list.List{}}
	q.waiting = fair.NewQueue[*ticket](&q.mu, q.deal)
	return q
}

// Evaluate gives a job to whoever is free first, a worker or local, if still then says so.
func (q *Queue) Evaluate(ctx context.Context, job schemas.Job, still func() bool, local Local) (schemas.Verdict, error) {
	for losses := 0; losses < mostLosses; {
		untaken, taken := context.WithCancel(ctx)
		t := q.post(job, still, taken)
		verdict, err := local(untaken, job, func() bool { return q.keep(t) && still() })
		if taken(); q.keep(t) {
			return verdict, err
		}
		switch answer, expired := q.await(ctx, t); {
		case answer != nil:
			return *answer, nil
		case ctx.Err() != nil:
			return verdict, ctx.Err()
		case expired:
			losses++
		}
	}
	verdict := job.Verdict()
	verdict.Status, verdict.Time = schemas.Errored, time.Now().UnixMilli()
	verdict.Error = fmt.Sprintf("%d workers in turn took this job and stopped answering", mostLosses)
	err := verdict.Seal()
	return verdict, err
}

func (q *Queue) post(job schemas.Job, still func() bool, taken context.CancelFunc) *ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := &ticket{job: job, build: BuildOf(job), still: still, taken: taken, ended: make(chan *schemas.Verdict, 1)}
	t.place = q.waiting.Join(fair.AskerOf(job), t, false)
	if q.byBuild[t.build] == nil {
		q.byBuild[t.build] = list.New()
	}
	t.kin = q.byBuild[t.build].PushBack(t)
	q.deal()
	return t
}

// keep takes a job off offer, and reports whether no worker has had it.
func (q *Queue) keep(t *ticket) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.place.Waiting() {
		q.waiting.Leave(t.place)
		q.unlist(t)
	}
	return t.lease == ""
}

func (q *Queue) unlist(t *ticket) {
	kin := q.byBuild[t.build]
	if kin.Remove(t.kin); kin.Len() == 0 {
		delete(q.byBuild, t.build)
	}
}

func (q *Queue) await(ctx context.Context, t *ticket) (verdict *schemas.Verdict, expired bool) {
	select {
	case verdict = <-t.ended:
		return verdict, false
	case <-t.expiry.C:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(t.ended) > 0 { // it came just in time
		return <-t.ended, false
	}
	delete(q.lent, t.lease)
	q.waiting.End(t.place)
	return nil, true
}

func (q *Queue) with(id string, use func(*ticket) error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.heard = time.Now(); q.lent[id] == nil {
		return ErrGone
	}
	return use(q.lent[id])
}

// Renew starts a lease's term again.
func (q *Queue) Renew(id string) error {
	return q.with(id, func(t *ticket) error { t.expiry.Reset(q.term); return nil })
}

// Return hands a job back unfinished.
func (q *Queue) Return(id string) error {
	return q.with(id, func(t *ticket) error {
		delete(q.lent, id)
		q.waiting.End(t.place)
		t.ended <- nil
		return nil
	})
}

// Finish ends a lease with what the worker found. Which job that is of, and when, are not the worker's to say.
func (q *Queue) Finish(id string, found schemas.Verdict) error {
	return q.with(id, func(t *ticket) error {
		v := t.job.Verdict()
		v.Status, v.Outcome, v.Error = found.Status, found.Outcome, found.Error
		v.Time, v.WallMillis, v.CPUMillis, v.Limits = time.Now().UnixMilli(), found.WallMillis, found.CPUMillis, found.Limits
		v.Unconfined = found.Unconfined
		var err error
		if judged := v.Status == schemas.Passed || v.Status == schemas.Failed; judged != (len(v.Outcome) > 0) || !judged && v.Status != schemas.Errored {
			err = errors.New("a verdict must be passed or failed, with an outcome, or else errored")
		} else if len(v.Outcome) > evaluator.MaxOutcomeBytes {
			err = fmt.Errorf("the outcome is larger than the limit of %d KiB", evaluator.MaxOutcomeBytes>>10)
		}
		if err := cmp.Or(err, v.Seal()); err != nil {
			return err
		}
		delete(q.lent, id)
		q.waiting.Finish(t.place)
		t.ended <- &v
		return nil
	})
}

// Attended reports whether any worker has called within a lease's term.
func (q *Queue) Attended() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.callers) > 0 || time.Since(q.heard) < q.term
}
