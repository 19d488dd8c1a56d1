package stream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/schemas"
)

// Runner drives stages. It alone reads, publishes, commits and retries, and it
// publishes before it commits, so a crash repeats work and loses none.
type Runner struct {
	log      Log
	logger   *zap.Logger
	patience time.Duration

	mu        sync.Mutex
	failures  map[post]failure
	committed chan struct{} // closed and replaced at each commit
}

// NewRunner returns a Runner that gives up on a stage once it has failed for
// the length of patience with no commit in between. With 0 it never gives up.
func NewRunner(log Log, logger *zap.Logger, patience time.Duration) *Runner {
	return &Runner{log: log, logger: logger, patience: patience, committed: make(chan struct{}), failures: map[post]failure{}}
}

// Run works as a member of the stage's group. It returns nil when ctx ends, and
// otherwise the failure that made it give up.
func (r *Runner) Run(ctx context.Context, stage Stage) error {
	err := r.log.Join(ctx, stage.Group, stage.Topics, func(ctx context.Context, claim Claim) error {
		return r.serve(ctx, stage, claim)
	})
	if err != nil {
		return fmt.Errorf("stage %s: %w", stage.Name, err)
	}
	return nil
}

// serve keeps one partition going, each attempt from the last commit.
func (r *Runner) serve(ctx context.Context, stage Stage, claim Claim) error {
	logger := r.logger.With(zap.String("stage", stage.Name),
		zap.String("topic", claim.Partition.Topic), zap.Int("partition", claim.Partition.Index))
	delays := backoff.NewExponentialBackOff(backoff.WithInitialInterval(200*time.Millisecond),
		backoff.WithMultiplier(2), backoff.WithMaxInterval(10*time.Second), backoff.WithMaxElapsedTime(r.patience))
	failedAt := int64(-1)
	attempt := func() error {
		err := r.consume(ctx, stage, &claim, logger)
		if claim.Offset != failedAt { // a new fault, not the last one again
			failedAt = claim.Offset
			delays.Reset()
		}
		if errors.Is(err, ErrHistoryLost) || errors.Is(err, ErrTooLarge) {
			return backoff.Permanent(err)
		}
		return err
	}
	err := backoff.RetryNotify(attempt, backoff.WithContext(delays, ctx), func(err error, delay time.Duration) {
		r.noteHealth(post{stage.Name, claim.Partition}, err)
		logger.Warn("retrying", zap.Int64("offset", claim.Offset), zap.Duration("in", delay), zap.Error(err))
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the partition was taken away, which is no failure
	}
	return err
}

// consume feeds a new processor until something fails, and keeps claim.Offset
// at the last commit.
func (r *Runner) consume(ctx context.Context, stage Stage, claim *Claim, logger *zap.Logger) error {
	processor := stage.Open()
	if background, ok := processor.(Background); ok {
		return r.consumeAhead(ctx, stage, claim, background, logger)
	}
	input := &prefetcher{log: r.log, partition: claim.Partition, next: claim.Offset, inbox: newInbox()}
	if log, ok := r.log.(Relayer); ok {
		leave := log.Relay().subscribe(claim.Partition, input.inbox)
		defer leave()
	}
	defer input.wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for out := new(Output); ; {
		out = &Output{stage: stage.Name, partition: claim.Partition, records: make([]Record, 0, len(out.records))}
		err := feed(ctx, stage, input, processor, out)
		if err != nil {
			return err
		}
		if err := processor.Flush(ctx, out); err != nil {
			return err
		}
		if err := r.settle(ctx, claim, out, input.next, logger); err != nil {
			return err
		}
	}
}

// settle publishes the output, and then commits the offset next.
func (r *Runner) settle(ctx context.Context, claim *Claim, out *Output, next int64, logger *zap.Logger) error {
	if err := r.publish(ctx, out, logger); err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	if next != claim.Offset {
		if err := claim.Commit(ctx, next); err != nil {
			return fmt.Errorf("commit offset %d: %w", next, err)
		}
		logger.Debug("committed", zap.Int64("offset", next), zap.Int("published", len(out.records)))
		claim.Offset = next
	}
	r.noteHealth(post{out.stage, claim.Partition}, nil)
	r.announceCommit()
	return nil
}

// feed hands records to the processor until a flush is due.
func feed(ctx context.Context, stage Stage, input *prefetcher, processor Processor, out *Output) error {
	// It outlasts the hold by one look at the end, since a batch may have been read before that.
	held := holds(stage.Hold)
	for taken := 0; ; {
		batch, err := input.read(ctx)
		if err != nil {
			return fmt.Errorf("read %s at offset %d: %w", input.partition.Topic, input.next, err)
		}
		for _, record := range batch.Records {
			if err := processor.Take(ctx, record, out); err != nil {
				return err
			}
			taken += record.Size()
		}
		more := batch.Next < batch.End
		if !more && held {
			held = holds(stage.Hold)
			if more, err = input.awaitMore(ctx, stage.Hold); err != nil {
				return err
			}
		}
		if !more || taken >= stage.FlushBytes {
			return nil
		}
	}
}

func (r *Runner) publish(ctx context.Context, out *Output, logger *zap.Logger) error {
	for _, letter := range out.letters {
		logger.Info("dead letter", zap.String("source", letter.Source), zap.String("reason", letter.Reason))
		record, err := Event(schemas.TopicDeadLetters, "", letter.ID, letter)
		if err != nil {
			return err
		}
		out.Emit(record)
	}
	if len(out.records) == 0 {
		return nil
	}
	return r.log.Append(ctx, out.records)
}
