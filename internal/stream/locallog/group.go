package locallog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
)

var errClaimLost = errors.New("the member has left its group")

// Committed returns the group's offset on the topic's one partition.
func (l *Log) Committed(ctx context.Context, group, topic string) ([]int64, error) {
	const query = `SELECT coalesce(max(next), 0) FROM commits WHERE consumer_group = ? AND topic = ?`
	var next int64
	err := l.retry(ctx, func() error {
		return l.readers.QueryRowContext(ctx, query, l.qualify(group), l.qualify(topic)).Scan(&next)
	})
	if err != nil {
		return nil, fmt.Errorf("find the offset of group %s on %s: %w", group, topic, err)
	}
	return []int64{next}, nil
}

// Join implements stream.Log by claiming every partition. Nothing here keeps a
// second member out: the caller must hold the data folder's lock.
func (l *Log) Join(ctx context.Context, group string, topics []string, work func(context.Context, stream.Claim) error) error {
	var left atomic.Bool
	defer left.Store(true)

	workers, held := errgroup.WithContext(ctx)
	claim := func(topic string) error {
		offsets, err := l.Committed(held, group, topic)
		if err != nil {
			return err
		}
		return work(held, stream.Claim{
			Partition: stream.Partition{Topic: topic},
			Offset:    offsets[0],
			Commit: func(ctx context.Context, next int64) error {
				err := errClaimLost
				if !left.Load() {
					err = l.commit(ctx, group, topic, next)
				}
				if err != nil {
					return fmt.Errorf("commit offset %d of %s for group %s: %w", next, topic, group, err)
				}
				return nil
			},
		})
	}
	for _, topic := range topics {
		workers.Go(func() error {
			if err := claim(topic); held.Err() == nil {
				return err
			}
			return nil
		})
	}
	<-held.Done()
	return workers.Wait()
}

func (l *Log) commit(ctx context.Context, group, topic string, next int64) error {
	const query = `INSERT OR REPLACE INTO commits (consumer_group, topic, next) VALUES (?, ?, ?)`
	return l.retry(ctx, func() error {
		_, err := l.writer.ExecContext(ctx, query, l.qualify(group), l.qualify(topic), next)
		return err
	})
}
