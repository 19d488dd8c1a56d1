package publish

import (
	"context"
	"reflect"

	"github.com/scoreline/scoreline/internal/stream"
)

// Fold gives step, in order, each of the contest's records in a topic, and returns the state that it builds.
// The contest keeps one state for each topic and type, so a later call reads only what is new.
func Fold[State any](ctx context.Context, c *Contest, topic string, step func(*State, stream.Record)) (*State, error) {
	type progress struct {
		state State
		next  int64
	}
	key := foldKey{topic, reflect.TypeFor[State]()}
	p, begun := c.folds[key].(*progress)
	if !begun {
		p = &progress{}
		c.folds[key] = p
	}
	return &p.state, c.log.ScanFrom(ctx, topic, c.name, p.next, func(record stream.Record) error {
		p.next = record.Offset + 1
		step(&p.state, record)
		return nil
	})
}

type foldKey struct {
	topic string
	state reflect.Type
}
