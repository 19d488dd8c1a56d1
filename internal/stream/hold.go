package stream

import (
	"context"
	"fmt"
)

// awaitMore is called when a held stage has caught up. It waits until this
// process appends more or the hold has ended, and reports whether there is more.
func (p *prefetcher) awaitMore(ctx context.Context, hold <-chan struct{}) (bool, error) {
	for holds(hold) {
		end, changed := p.inbox.news()
		if p.next < end {
			return true, nil
		}
		select {
		case <-changed:
		case <-hold:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	ends, err := p.log.Ends(ctx, p.partition.Topic)
	if err != nil {
		return false, fmt.Errorf("find the end of %s: %w", p.partition.Topic, err)
	}
	return p.next < ends[p.partition.Index], nil
}

func holds(hold <-chan struct{}) bool {
	select {
	case <-hold:
		return false
	default:
		return hold != nil
	}
}
