// Package lease lends waiting jobs to workers that speak only HTTP. A lease that
// is not renewed expires, and its job waits again.
package lease

import (
	"cmp"
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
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

// Desk holds the jobs that nobody has started. It is safe for concurrent use.
type Desk struct {
	term time.Duration

	mu      sync.Mutex
	waiting list.List // of *ticket, oldest first
	lent    map[string]*ticket
	posted  chan struct{} // closed and replaced when a job starts to wait
	// callers counts the workers that are waiting for a job, and heard is when any last called.
	callers int
	heard   time.Time
}

// ticket is one wait of one job.
type ticket struct {
	job   schemas.Job
	still func() bool
	place *list.Element // nil once it has been taken
	// lease is its id, once a worker has it. taken is then called.
	lease  string
	taken  context.CancelFunc
	expiry *time.Timer
	// ended gets the verdict, or nil if the job was handed back.
	ended chan *schemas.Verdict
}

// NewDesk returns one whose leases last for term.
func NewDesk(term time.Duration) *Desk {
	return &Desk{term: term, lent: map[string]*ticket{}, posted: make(chan struct{})}
}

// Evaluate gives a job to whoever is free first, a worker or local, if still then says so.
func (d *Desk) Evaluate(ctx context.Context, job schemas.Job, still func() bool, local Local) (schemas.Verdict, error) {
	for losses := 0; losses < mostLosses; {
		untaken, taken := context.WithCancel(ctx)
		t := d.post(job, still, taken)
		verdict, err := local(untaken, job, func() bool { return d.keep(t) && still() })
		if taken(); d.keep(t) {
			return verdict, err
		}
		switch answer, expired := d.await(ctx, t); {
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

func (d *Desk) post(job schemas.Job, still func() bool, taken context.CancelFunc) *ticket {
	d.mu.Lock()
	defer d.mu.Unlock()
	t := &ticket{job: job, still: still, taken: taken, ended: make(chan *schemas.Verdict, 1)}
	t.place = d.waiting.PushBack(t)
	close(d.posted)
	d.posted = make(chan struct{})
	return t
}

// keep takes a job off offer, and reports whether no worker has had it.
func (d *Desk) keep(t *ticket) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.place != nil {
		d.waiting.Remove(t.place)
		t.place = nil
	}
	return t.lease == ""
}

func (d *Desk) await(ctx context.Context, t *ticket) (verdict *schemas.Verdict, expired bool) {
	select {
	case verdict = <-t.ended:
		return verdict, false
	case <-t.expiry.C:
	case <-ctx.Done():
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if delete(d.lent, t.lease); len(t.ended) > 0 { // it came just in time
		return <-t.ended, false
	}
	return nil, true
}

// first returns the oldest job that is still wanted, if any, and ends the waits of those before it.
func (d *Desk) first() *ticket {
	for d.waiting.Len() > 0 {
		t, _ := d.waiting.Front().Value.(*ticket)
		if t.still() {
			return t
		}
		d.waiting.Remove(t.place)
		t.place = nil
		t.taken()
	}
	return nil
}

// Take waits for a job, and returns false if ctx ends first.
func (d *Desk) Take(ctx context.Context) (Lease, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.callers++
	defer func() { d.callers, d.heard = d.callers-1, time.Now() }()
	t := d.first()
	for ; t == nil && ctx.Err() == nil; t = d.first() {
		posted := d.posted
		d.mu.Unlock()
		select {
		case <-posted:
		case <-ctx.Done():
		}
		d.mu.Lock()
	}
	if ctx.Err() != nil {
		return Lease{}, false
	}
	d.waiting.Remove(t.place)
	t.place, t.lease, t.expiry = nil, rand.Text(), time.NewTimer(d.term)
	d.lent[t.lease] = t
	t.taken()
	return Lease{ID: t.lease, Seconds: d.term.Seconds(), Job: t.job}, true
}

func (d *Desk) with(id string, use func(*ticket) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.heard = time.Now(); d.lent[id] == nil {
		return ErrGone
	}
	return use(d.lent[id])
}

// Renew starts a lease's term again.
func (d *Desk) Renew(id string) error {
	return d.with(id, func(t *ticket) error { t.expiry.Reset(d.term); return nil })
}

// Return hands a job back unfinished.
func (d *Desk) Return(id string) error {
	return d.with(id, func(t *ticket) error { delete(d.lent, id); t.ended <- nil; return nil })
}

// Finish ends a lease with what the worker found. Which job that is of, and when, are not the worker's to say.
func (d *Desk) Finish(id string, found schemas.Verdict) error {
	return d.with(id, func(t *ticket) error {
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
		delete(d.lent, id)
		t.ended <- &v
		return nil
	})
}

// Attended reports whether any worker has called within a lease's term.
func (d *Desk) Attended() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.callers > 0 || time.Since(d.heard) < d.term
}
