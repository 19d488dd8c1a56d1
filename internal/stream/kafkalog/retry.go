package kafkalog

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"
)

// patience outlasts a change of leader. A longer outage is the caller's to judge.
const patience = 15 * time.Second

var errClosed = errors.New("the log is closed")

// retry repeats a request through passing faults.
func (l *Log) retry(ctx context.Context, request func() error) error {
	return l.retryFor(ctx, patience, request)
}

func (l *Log) retryFor(ctx context.Context, limit time.Duration, request func() error) error {
	pauses := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(20*time.Millisecond),
		backoff.WithMaxInterval(time.Second),
		backoff.WithMaxElapsedTime(limit),
	)
	// A silent broker can use up all the time in one attempt, and another may answer.
	spare := len(l.brokers) > 1
	attempt := func() error {
		if l.closed.Load() {
			return backoff.Permanent(errClosed)
		}
		// With no broker to ask, kafka-go would report the topic as missing.
		err := l.reach(ctx)
		if err == nil {
			err = request()
		}
		if !passing(err) {
			return backoff.Permanent(err)
		}
		if spare {
			spare = false
			pauses.Reset()
		}
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return backoff.RetryNotify(attempt, backoff.WithContext(pauses, ctx), func(err error, _ time.Duration) {
		l.logger.Debug("retrying a Kafka request", zap.Error(err))
		l.seed.trusted.Store(false)
		// This is the only way to make the transport forget stale leaders and
		// dead connections. Requests in flight are not disturbed.
		l.transport.CloseIdleConnections()
	})
}

// passing reports whether a fault may clear by itself. Whatever is not a
// broker's answer is the network's doing, or that of stale metadata.
func passing(err error) bool {
	code, answered := errors.AsType[kafka.Error](err)
	if !answered {
		return err != nil
	}
	// ListOffsets reports a leader that it could not reach as Unknown.
	return code.Temporary() || code == kafka.BrokerNotAvailable || code == kafka.ReplicaNotAvailable || code == kafka.Unknown
}

// rebalanced reports whether a group has moved on from the member's generation.
func rebalanced(err error) bool {
	return errors.Is(err, kafka.RebalanceInProgress) || errors.Is(err, kafka.IllegalGeneration) || errors.Is(err, kafka.UnknownMemberId)
}
