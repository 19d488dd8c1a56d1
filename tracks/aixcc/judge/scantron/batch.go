package scantron

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// maxBatch is the most that a bulk route takes.
	maxBatch = 100
	// linger is how long a batch waits to be filled.
	linger = 40 * time.Millisecond
)

// errAbandoned tells the rest of a batch that its sender was cancelled.
var errAbandoned = errors.New("the batch was abandoned")

// call is one caller's share of a bulk request.
type call[In any] struct {
	in  In
	job remoteJob
	err error
}

// batcher merges concurrent calls. It has no goroutine: whoever opens a batch sends it.
type batcher[In any] struct {
	// send sets every call's job or err.
	send func(context.Context, []*call[In])

	mu   sync.Mutex
	open *batch[In]
}

type batch[In any] struct {
	calls      []*call[In]
	full, sent chan struct{}
}

func (b *batcher[In]) do(ctx context.Context, in In) (remoteJob, error) {
	for ctx.Err() == nil {
		c := &call[In]{in: in}
		joined, first := b.join(c)
		if first {
			b.lead(ctx, joined)
		}
		select {
		case <-joined.sent:
			if !errors.Is(c.err, errAbandoned) {
				return c.job, c.err
			}
		case <-ctx.Done():
		}
	}
	return remoteJob{}, ctx.Err()
}

func (b *batcher[In]) join(c *call[In]) (joined *batch[In], first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = &batch[In]{full: make(chan struct{}), sent: make(chan struct{})}
	}
	joined = b.open
	if joined.calls = append(joined.calls, c); len(joined.calls) == maxBatch {
		b.open = nil
		close(joined.full)
	}
	return joined, len(joined.calls) == 1
}

func (b *batcher[In]) lead(ctx context.Context, led *batch[In]) {
	defer close(led.sent)
	select {
	case <-led.full:
	case <-time.After(linger):
	case <-ctx.Done():
	}
	b.mu.Lock()
	if b.open == led {
		b.open = nil
	}
	b.mu.Unlock()
	b.send(ctx, led.calls)
	for _, c := range led.calls {
		if c.err != nil && ctx.Err() != nil {
			c.err = errAbandoned
		}
	}
}
