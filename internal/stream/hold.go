package stream

import (
	"context"
	"fmt"
)

// awaitMore is called when a held stage has caught up. It waits until there is
// more to read or the hold has ended, and reports whether there is more.
func (r *Runner) awaitMore(ctx context.Context, hold <-chan struct{}, input *prefetcher) (bool, error) {
	for {
		commit, last := r.NextCommit(), !holds(hold) // both before looking, so that nothing is missed
		ends, err := r.log.Ends(ctx, input.partition.Topic)
		if err != nil {
			return false, fmt.Errorf("find the end of %s: %w", input.partition.Topic, err)
		}
		if more := input.next < ends[input.partition.Index]; more || last {
			return more, nil
		}
		select {
		case <-commit:
		case <-hold:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

func holds(hold <-chan struct{}) bool {
	select {
	case <-hold:
		return false
	default:
		return hold != nil
	}
}
