package stream

import (
	"context"
	"fmt"
	"sync"

	"go.uber.org/zap"
)

// Background is a Processor whose Take only starts the work on a record. The
// Runner reads on to the end, and commits only below the oldest unfinished record.
type Background interface {
	Processor
	// Due receives when it is time to Flush.
	Due() <-chan struct{}
	// Unfinished returns how many records Flush has yet to finish, and the offset
	// of the first.
	Unfinished() (count int, first int64)
}

// consumeAhead is consume for a Background processor.
func (r *Runner) consumeAhead(ctx context.Context, stage Stage, claim *Claim, processor Background, logger *zap.Logger) error {
	var reader sync.WaitGroup
	defer reader.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	batches, next := make(chan Batch), claim.Offset
	reader.Go(func() { stop(r.readInto(ctx, batches, claim.Partition, claim.Offset)) })

	out := &Output{stage: stage.Name, partition: claim.Partition}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-processor.Due():
		case batch := <-batches:
			for _, record := range batch.Records {
				if err := processor.Take(ctx, record, out); err != nil {
					return err
				}
			}
			next = batch.Next
		}
		if err := processor.Flush(ctx, out); err != nil {
			return err
		}
		finished := next
		if count, first := processor.Unfinished(); count > 0 {
			finished = first
		}
		if err := r.settle(ctx, claim, out, finished, logger); err != nil {
			return err
		}
		out = &Output{stage: stage.Name, partition: claim.Partition}
	}
}

func (r *Runner) readInto(ctx context.Context, batches chan<- Batch, p Partition, offset int64) error {
	for {
		batch, err := r.log.Read(ctx, p, offset)
		if err != nil {
			return fmt.Errorf("read %s at offset %d: %w", p.Topic, offset, err)
		}
		select {
		case batches <- batch:
			offset = batch.Next
		case <-ctx.Done():
			return nil
		}
	}
}
