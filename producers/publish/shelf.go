package publish

import (
	"context"
	"sync"
	"time"

	"github.com/scoreline/scoreline/processors/grading"
)

// shelfLife is how long a contest stays in memory without being used.
const shelfLife = 10 * time.Minute

// Shelf keeps contests open, so that each use reads only what is new. The zero value is empty.
type Shelf struct {
	mu   sync.Mutex
	kept map[string]*shelved
}

type shelved struct {
	contest *Contest
	expiry  *time.Timer
}

// Use lends use what Open would return. Calls for one contest that overlap each get their own.
func (s *Shelf) Use(ctx context.Context, log Log, registry grading.Registry, name, track string, use func(*Contest) error) error {
	c := s.take(name)
	if c == nil {
		c = newContest(log, registry, name)
	}
	c.changed = false
	err := c.open(ctx, track)
	if err == nil {
		err = c.checkPresent()
	}
	if err == nil {
		err = use(c)
	}
	if c.settled {
		s.put(c)
	}
	return err
}

func (s *Shelf) take(name string) *Contest {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.kept[name]
	if held == nil {
		return nil
	}
	held.expiry.Stop()
	delete(s.kept, name)
	return held.contest
}

func (s *Shelf) put(c *Contest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept == nil {
		s.kept = map[string]*shelved{}
	}
	if s.kept[c.name] == nil {
		s.kept[c.name] = &shelved{contest: c, expiry: time.AfterFunc(shelfLife, func() { s.take(c.name) })}
	}
}
