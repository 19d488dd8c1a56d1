package tracks

import (
	"fmt"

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
