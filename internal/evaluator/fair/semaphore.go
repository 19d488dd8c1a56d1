package fair

import (
	"context"
	"sync"
)

// Semaphore shares out units, such as workers or bytes, in a Queue's order. Nobody passes
// one who needs more than is free, so a large need is met too. It is safe for concurrent use.
type Semaphore struct {
	mu    sync.Mutex
	free  int64
	queue *Queue[need]
}

type need struct {
	units int64
	met   chan struct{}
}

// Turn is a hold on some units. It must be ended once, by Release or Finish.
type Turn struct {
	of    *Semaphore
	place *Place[need]
}

// NewSemaphore returns one with so many units.
func NewSemaphore(units int64) *Semaphore {
	s := &Semaphore{free: units}
	s.queue = NewQueue[need](&s.mu, s.grant)
	return s
}

// Acquire waits for units. Work that has begun comes before the asker's other work.
func (s *Semaphore) Acquire(ctx context.Context, asker Asker, units int64, begun bool) (*Turn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	place := s.queue.Join(asker, need{units, make(chan struct{})}, begun)
	s.grant()
	s.mu.Unlock()
	select {
	case <-place.Value.met:
	case <-ctx.Done():
	}
	if turn := s.claim(place); turn != nil {
		return turn, nil
	}
	return nil, ctx.Err()
}

// TryAcquire returns nil if it would have to wait.
func (s *Semaphore) TryAcquire(asker Asker, units int64) *Turn {
	s.mu.Lock()
	place := s.queue.Join(asker, need{units, make(chan struct{})}, true)
	s.grant()
	s.mu.Unlock()
	return s.claim(place)
}

// claim returns the turn that a wait has led to, or else gives up the wait.
func (s *Semaphore) claim(place *Place[need]) *Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !place.Waiting() {
		return &Turn{s, place}
	}
	s.queue.Leave(place)
	s.grant()
	return nil
}

func (s *Semaphore) grant() {
	for p := s.queue.Front(); p != nil && p.Value.units <= s.free-int64(s.queue.Kept()); p = s.queue.Front() {
		s.queue.Start(p)
		s.free -= p.Value.units
		close(p.Value.met)
	}
}

// Release gives the units back.
func (t *Turn) Release() { t.end(t.of.queue.End) }

// Finish is Release for a worker whose job has reached a verdict; see Queue.Finish.
func (t *Turn) Finish() { t.end(t.of.queue.Finish) }

func (t *Turn) end(how func(*Place[need])) {
	t.of.mu.Lock()
	defer t.of.mu.Unlock()
	how(t.place)
	t.of.free += t.place.Value.units
	t.of.grant()
}
