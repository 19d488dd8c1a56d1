package access

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// Owner stands for a hash in the grant of a server's own account, which lasts until the first token is made.
const Owner = "owner"

// term is the time for which a grant holds.
type term struct {
	ctx context.Context //nolint:containedctx // all callers with one token share it
	end context.CancelFunc
}

// Term returns a context that ends once the grant with this hash no longer holds.
func (b *Book) Term(hash string) context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	t, known := b.terms[hash]
	if !known {
		t.ctx, t.end = context.WithCancel(context.Background())
		b.terms[hash] = t
		b.endIfLapsed(hash)
	}
	return t.ctx
}

func (b *Book) endIfLapsed(hash string) {
	if g, known := b.grants[hash]; known && !g.Revoked || hash == Owner && len(b.grants) == 0 {
		return
	}
	b.terms[hash].end()
	delete(b.terms, hash)
}

// Follow takes in each change as it is published, until ctx ends or the topic cannot be read.
func (b *Book) Follow(ctx context.Context) error {
	b.mu.Lock()
	offsets := slices.Clone(b.ends)
	b.mu.Unlock()
	group, ctx := errgroup.WithContext(ctx)
	for i, offset := range offsets {
		group.Go(func() error {
			for {
				batch, err := b.log.Read(ctx, stream.Partition{Topic: schemas.TopicTokens, Index: i}, offset)
				if err == nil && len(batch.Records) > 0 {
					err = b.Refresh(ctx)
				}
				if err != nil {
					return err
				}
				offset = batch.Next
			}
		})
	}
	return group.Wait()
}
