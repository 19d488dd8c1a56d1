package stream

import "context"

// prefetcher reads a partition in order. While there is a backlog, it fetches
// each batch during the work on the one before.
type prefetcher struct {
	log       Log
	partition Partition
	next      int64
	inbox     *inbox
	pending   chan fetched // nil unless a read has been started
}

type fetched struct {
	Batch
	err error
}

func (p *prefetcher) read(ctx context.Context) (Batch, error) {
	var got fetched
	if p.pending != nil {
		got, p.pending = <-p.pending, nil
	} else {
		got.Batch, got.err = p.fetch(ctx, p.next)
	}
	if got.err != nil {
		return Batch{}, got.err
	}
	// At the end of the partition, an early read would miss what comes during the work.
	if p.next = got.Next; got.Next < got.End {
		pending := make(chan fetched, 1)
		p.pending = pending
		go func() {
			batch, err := p.fetch(ctx, got.Next)
			pending <- fetched{batch, err}
		}()
	}
	return got.Batch, nil
}

func (p *prefetcher) fetch(ctx context.Context, offset int64) (Batch, error) {
	if batch, ok := p.inbox.take(ctx, offset); ok {
		return batch, ctx.Err()
	}
	return p.log.Read(ctx, p.partition, offset)
}

// wait returns once no read is running.
func (p *prefetcher) wait() {
	if p.pending != nil {
		<-p.pending
	}
}
