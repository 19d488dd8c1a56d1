package lease

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

const (
	// MostBuilds is how many builds of a worker's are heeded.
	MostBuilds = 64
	// A job whose build the worker holds goes out of turn only within its contest, while its entrant
	// has had at most mostLead more than the one whose turn it is, and mostPasses times past one job.
	mostLead   = 2 * time.Second
	mostPasses = 32
)

// Wish is what a worker says when it asks for a job.
type Wish struct {
	// Builds has the BuildOf the jobs that it has run, the latest first.
	Builds []string `json:"builds"`
}

// BuildOf names what a worker holds once it has run a job: the job's build, or else what was prepared for its task.
func BuildOf(job schemas.Job) string {
	if job.Build != "" {
		return job.Build
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(job.Contest+"\x00"+job.Task)))
}

// caller is a worker that waits for a job.
type caller struct {
	ctx    context.Context
	builds []string
	given  chan Lease
}

// Take waits for a job, and returns false if ctx ends first.
func (q *Queue) Take(ctx context.Context, wish Wish) (Lease, bool) {
	c := &caller{ctx: ctx, builds: wish.Builds[:min(len(wish.Builds), MostBuilds)], given: make(chan Lease, 1)}
	q.mu.Lock()
	q.callers, q.heard = append(q.callers, c), time.Now()
	q.deal()
	q.mu.Unlock()
	select {
	case l := <-c.given:
		return l, true
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dismiss(c)
	if len(c.given) > 0 { // it came just in time
		return <-c.given, true
	}
	return Lease{}, false
}

func (q *Queue) dismiss(c *caller) {
	q.callers, q.heard = slices.DeleteFunc(q.callers, func(other *caller) bool { return other == c }), time.Now()
}

// deal gives waiting jobs to waiting workers, until either run out.
func (q *Queue) deal() {
	for len(q.callers) > q.waiting.Kept() {
		front := q.waiting.Front()
		if front == nil {
			return
		}
		c, t := q.match(front.Value)
		if c.ctx.Err() != nil {
			q.dismiss(c)
			continue
		}
		if t.still() {
			q.lend(t, c)
		} else {
			q.waiting.Leave(t.place)
		}
		q.unlist(t)
		t.taken()
	}
}

func (q *Queue) lend(t *ticket, c *caller) {
	q.waiting.Start(t.place)
	t.lease, t.expiry = rand.Text(), time.NewTimer(q.term)
	q.lent[t.lease] = t
	q.dismiss(c)
	c.given <- Lease{ID: t.lease, Seconds: q.term.Seconds(), Job: t.job}
}

// match finds a worker that holds the build of the job whose turn it is. Failing that, the worker
// that has waited longest gets a job whose build it holds, or else that job all the same.
func (q *Queue) match(front *ticket) (*caller, *ticket) {
	for _, c := range q.callers {
		if slices.Contains(c.builds, front.build) {
			return c, front
		}
	}
	c := q.callers[0]
	if front.passed == mostPasses {
		return c, front
	}
	for _, build := range c.builds {
		if t := q.mayPass(build, front); t != nil {
			front.passed++
			return c, t
		}
	}
	return c, front
}

// mayPass looks among a build's oldest jobs for one that may go before front.
func (q *Queue) mayPass(build string, front *ticket) *ticket {
	kin := q.byBuild[build]
	if kin == nil {
		return nil
	}
	for e, looked := kin.Front(), 0; e != nil && looked < mostPasses; e, looked = e.Next(), looked+1 {
		if t, _ := e.Value.(*ticket); t.job.Contest == front.job.Contest && t.place.Lead(front.place) <= mostLead {
			return t
		}
	}
	return nil
}
