package stream

import (
	"context"
	"fmt"
	"time"
)

// pollInterval is how often Await looks for commits made by other processes.
const pollInterval = 200 * time.Millisecond

// Lag counts the records that a stage has yet to finish.
func Lag(ctx context.Context, log Log, stage Stage) (int64, error) {
	ends, err := endsOf(ctx, log, stage)
	if err != nil {
		return 0, err
	}
	return behind(ctx, log, stage, ends)
}

// Await returns once the stage, in whichever process it runs, has finished all
// that its topics held when Await was called. If ctx ends first, it returns
// the cause.
func (r *Runner) Await(ctx context.Context, stage Stage) error {
	err := r.await(ctx, stage)
	if err != nil && ctx.Err() != nil {
		// A query that was cut short says only that it was cancelled.
		return context.Cause(ctx)
	}
	return err
}

func (r *Runner) await(ctx context.Context, stage Stage) error {
	ends, err := endsOf(ctx, r.log, stage)
	if err != nil {
		return err
	}
	for {
		commit := r.NextCommit()
		if lag, err := behind(ctx, r.log, stage, ends); err != nil || lag == 0 {
			return err
		}
		select {
		case <-commit:
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// NextCommit returns a channel that is closed when any stage that this Runner
// drives next publishes or commits.
func (r *Runner) NextCommit() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.committed
}

func (r *Runner) announceCommit() {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.committed)
	r.committed = make(chan struct{})
}

func endsOf(ctx context.Context, log Log, stage Stage) (map[string][]int64, error) {
	ends := make(map[string][]int64, len(stage.Topics))
	for _, topic := range stage.Topics {
		var err error
		if ends[topic], err = log.Ends(ctx, topic); err != nil {
			return nil, fmt.Errorf("find the end of %s: %w", topic, err)
		}
	}
	return ends, nil
}

func behind(ctx context.Context, log Log, stage Stage, ends map[string][]int64) (int64, error) {
	var lag int64
	for topic, end := range ends {
		committed, err := log.Committed(ctx, stage.Group, topic)
		if err != nil {
			return 0, fmt.Errorf("find how far %s has read %s: %w", stage.Name, topic, err)
		}
		for i := range min(len(end), len(committed)) {
			lag += max(0, end[i]-committed[i])
		}
	}
	return lag, nil
}
