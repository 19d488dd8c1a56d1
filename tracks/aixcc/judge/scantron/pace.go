package scantron

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	firstPause   = 125 * time.Millisecond
	longestPause = 16 * time.Second
)

// pace spaces out a job's requests. Its pauses double, and end on multiples of
// their length, so that jobs wake together and share a bulk request.
type pace struct{ backoff.BackOff }

func newPace() pace {
	return pace{backoff.NewExponentialBackOff(backoff.WithInitialInterval(firstPause), backoff.WithMultiplier(2),
		backoff.WithMaxInterval(longestPause), backoff.WithRandomizationFactor(0), backoff.WithMaxElapsedTime(0))}
}

func (p pace) NextBackOff() time.Duration {
	length := p.BackOff.NextBackOff()
	return time.Until(time.Now().Truncate(length).Add(length))
}

func (p pace) wait(ctx context.Context) error {
	select {
	case <-time.After(p.NextBackOff()):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// persist repeats a step while it fails in a way that may pass, until patience
// has gone by since the first failure.
func persist(ctx context.Context, patience time.Duration, step func() (remoteJob, error)) (remoteJob, error) {
	var since time.Time
	return backoff.RetryWithData(func() (remoteJob, error) {
		job, err := step()
		if since.IsZero() {
			since = time.Now()
		}
		if err != nil && (!mayPass(err) || time.Since(since) > patience) {
			return job, backoff.Permanent(err)
		}
		return job, err
	}, backoff.WithContext(newPace(), ctx))
}
