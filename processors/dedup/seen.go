package dedup

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// generationSize bounds the cache at twice this many ids, about 150 MB.
const generationSize = 1 << 21

// shortID is the first half of a fact's id, which is plenty to tell facts apart.
type shortID [16]byte

// seen remembers the most recent fact ids. Forgetting one is harmless, since
// the grader and the events view also go by id.
type seen struct {
	history    stream.Scanner
	limit      int
	young, old map[shortID]struct{}
	loaded     map[string]bool // contests whose stored ids have been read
}

func newSeen(history stream.Scanner, limit int) *seen {
	return &seen{history: history, limit: limit, young: map[shortID]struct{}{}, loaded: map[string]bool{}}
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
	var key shortID
	if len(id) < 2*len(key) {
		return false
	}
	if _, err := hex.Decode(key[:], []byte(id[:2*len(key)])); err != nil {
		return false
	}
	if _, known = s.young[key]; known {
		return true
	}
	_, known = s.old[key]
	if len(s.young) >= s.limit {
		s.old, s.young = s.young, map[shortID]struct{}{}
	}
	s.young[key] = struct{}{}
	return known
}
