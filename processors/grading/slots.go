package grading

import (
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// Slot holds the version in force of an input that can be replaced. The zero
// Slot is empty.
type Slot[T any] struct {
	// Fact is without its Data, which is decoded in Value.
	Fact  schemas.Fact
	Value T
}

// Offer decodes a version, and keeps it if it replaces the one held.
func (s *Slot[T]) Offer(fact schemas.Fact) error {
	var value T
	if err := schemas.Unmarshal(fact.Data, &value); err != nil {
		return fmt.Errorf("%s: %w", fact.Kind, err)
	}
	if fact.Data = nil; fact.Replaces(&s.Fact) {
		s.Fact, s.Value = fact, value
	}
	return nil
}

// History holds every version of an input that can be replaced, oldest first.
type History[T any] []Slot[T]

// Offer decodes a version, and puts it in its place.
func (h *History[T]) Offer(fact schemas.Fact) error {
	var version Slot[T]
	if err := version.Offer(fact); err != nil {
		return err
	}
	at := len(*h)
	for at > 0 && (*h)[at-1].Fact.Replaces(&fact) {
		at--
	}
	*h = slices.Insert(*h, at, version)
	return nil
}

// OfferUnder offers a fact to the history of a key. A fact that is refused leaves the map as it was.
func OfferUnder[T any](histories map[string]History[T], key string, fact schemas.Fact) error {
	history := histories[key]
	if err := history.Offer(fact); err != nil {
		return err
	}
	histories[key] = history
	return nil
}
