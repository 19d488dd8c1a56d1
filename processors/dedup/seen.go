package dedup

import (
	"context"
	"fmt"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/idset"
	"github.com/scoreline/scoreline/schemas"
)

// generationSize bounds the cache at twice this many ids, about 90 MB.
const generationSize = 1 << 21

// seen remembers the most recent fact ids. Forgetting one is harmless, since
// the grader and the events view also go by id.
type seen struct {
	history    stream.Scanner
	limit      int
	young, old idset.Set
	loaded     map[string]bool // contests whose stored ids have been read
}

func newSeen(history stream.Scanner, limit int) *seen {
	return &seen{history: history, limit: limit, loaded: map[string]bool{}}
}

// add remembers a fact and reports whether it was known. The first fact of a
// contest loads the ids already stored, so a new process knows them too.
func (s *seen) add(ctx context.Context, contest, id string) (bool, error) {
	if !s.loaded[contest] {
		err := s.history.Scan(ctx, schemas.TopicFacts, contest, func(r stream.Record) error {
			s.remember(r.Header(schemas.HeaderID))
			return nil
		})
		if err != nil {
			return false, fmt.Errorf("load the facts of %q: %w", contest, err)
		}
		s.loaded[contest] = true
	}
	return s.remember(id), nil
}

func (s *seen) remember(id string) (known bool) {
	if !s.young.Add(id) {
		return true
	}
	known = s.old.Has(id)
	if s.young.Len() >= s.limit {
		s.old, s.young = s.young, idset.Set{}
	}
	return known
}
