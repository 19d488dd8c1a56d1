// Package fair orders waiting jobs: first comes the contest that has had the least
// time, in it the entrant who has had the least, and then that entrant's oldest job.
package fair

import (
	"container/list"
	"sync"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

// patience is how long a worker is kept for the job that a verdict may lead to.
const patience = 1500 * time.Millisecond

// Asker is whom a job's time is charged to.
type Asker struct{ Contest, Entrant string }

// AskerOf returns a job's asker.
func AskerOf(job schemas.Job) Asker { return Asker{job.Contest, job.Entrant} }

// Place is one wait in a Queue, and then the turn that it led to.
type Place[T any] struct {
	Value T

	asker            Asker
	contest, entrant *account
	element          *list.Element // nil once it waits no longer
}

// Waiting reports whether it has neither started nor left.
func (p *Place[T]) Waiting() bool { return p.element != nil }

// Queue has those who wait, and counts the time of those who have started. Its
// methods must be called with its owner's lock held.
type Queue[T any] struct {
	lock  sync.Locker
	freed func()

	contests group
	running  map[*Place[T]]struct{}
	charged  time.Time
	// kept has the turns that have ended, and whose worker waits for more from the same asker.
	kept map[Asker]*Place[T]
}

// NewQueue returns an empty one. It calls freed, with the lock held, when a worker has been kept in vain.
func NewQueue[T any](lock sync.Locker, freed func()) *Queue[T] {
	return &Queue[T]{lock: lock, freed: freed, running: map[*Place[T]]struct{}{}, kept: map[Asker]*Place[T]{}}
}

// Join adds a wait after the asker's others or, if it is for work that has begun, before them.
func (q *Queue[T]) Join(asker Asker, value T, begun bool) *Place[T] {
	q.charge()
	p := &Place[T]{Value: value, asker: asker}
	q.change(p, 1, 0)
	if begun {
		p.element = p.entrant.places.PushFront(p)
	} else {
		p.element = p.entrant.places.PushBack(p)
	}
	for _, kept := range q.kept {
		// What is asked next may be another's: a task's own check, say, leads to its entrants' jobs.
		if kept.asker == asker || kept.contest == p.contest && p.contest.waiting == 1 {
			q.release(kept)
		}
	}
	return p
}

// Front returns the wait whose turn is next, or nil.
func (q *Queue[T]) Front() *Place[T] {
	if len(q.contests.line) == 0 {
		return nil
	}
	q.charge()
	p, _ := q.contests.line[0].entrants.line[0].places.Front().Value.(*Place[T])
	return p
}

// Leave ends a wait with no turn. It does nothing to one that has ended.
func (q *Queue[T]) Leave(p *Place[T]) {
	if p.Waiting() {
		q.unlist(p, 0)
	}
}

// Start turns a wait into a turn, whose time counts until End.
func (q *Queue[T]) Start(p *Place[T]) {
	q.charge()
	q.contests.noteFront()
	p.contest.entrants.noteFront()
	q.unlist(p, 1)
	q.running[p] = struct{}{}
}

// End ends a turn.
func (q *Queue[T]) End(p *Place[T]) {
	q.charge()
	delete(q.running, p)
	q.change(p, 0, -1)
}

// Finish is End for a job whose verdict may lead to another. If that was all that the asker had, and
// it is far behind those who wait, its worker is Kept for a moment, at its own cost. Otherwise
// each link of a short chain of jobs would wait for a long job of theirs.
func (q *Queue[T]) Finish(p *Place[T]) {
	front := q.Front()
	if front == nil || p.entrant.waiting+p.entrant.running > 1 || front.Lead(p) < patience {
		q.End(p)
		return
	}
	q.kept[p.asker] = p
	time.AfterFunc(patience, func() {
		q.lock.Lock()
		defer q.lock.Unlock()
		if q.kept[p.asker] == p {
			q.release(p)
			q.freed()
		}
	})
}

// Kept is how many free workers are to stay so.
func (q *Queue[T]) Kept() int { return len(q.kept) }

// Lead is how much more time p's contest has had than the other's or, within one contest, its entrant.
func (p *Place[T]) Lead(other *Place[T]) time.Duration {
	if p.contest != other.contest {
		return p.contest.had - other.contest.had
	}
	return p.entrant.had - other.entrant.had
}

func (q *Queue[T]) release(kept *Place[T]) {
	delete(q.kept, kept.asker)
	q.End(kept)
}

func (q *Queue[T]) unlist(p *Place[T], running int) {
	p.entrant.places.Remove(p.element)
	p.element = nil
	q.change(p, -1, running)
}

func (q *Queue[T]) change(p *Place[T], waiting, running int) {
	p.contest = q.contests.change(p.asker.Contest, waiting, running)
	p.entrant = p.contest.entrants.change(p.asker.Entrant, waiting, running)
}

// charge brings the accounts up to now, so that a job counts while it runs.
func (q *Queue[T]) charge() {
	now := time.Now()
	spent := now.Sub(q.charged)
	if len(q.running) > 0 && spent < time.Millisecond { // a burst of calls need not visit every turn each time
		return
	}
	q.charged = now
	for p := range q.running {
		q.contests.charge(p.contest, spent)
		p.contest.entrants.charge(p.entrant, spent)
	}
}
