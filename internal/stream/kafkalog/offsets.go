package kafkalog

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/stream"
)

// Ends implements stream.Log. Open transactions count, so that a reader who
// waits for the end misses nothing that was stored after one began.
func (l *Log) Ends(ctx context.Context, topic string) ([]int64, error) {
	if _, err := l.partitionsOf(topic); err != nil {
		return nil, err
	}
	var ends []int64
	err := l.retry(ctx, func() (err error) {
		ends, err = l.ends(ctx, topic)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("find the end of %s: %w", l.qualify(topic), err)
	}
	return ends, nil
}

func (l *Log) ends(ctx context.Context, topic string) ([]int64, error) {
	var requests []kafka.OffsetRequest
	for _, index := range l.readable(ctx, topic) {
		requests = append(requests, kafka.LastOffsetOf(index))
	}
	partitions, err := l.listOffsets(ctx, l.qualify(topic), requests)
	if err != nil {
		return nil, err
	}
	ends := make([]int64, len(requests))
	for _, p := range partitions {
		ends[p.Partition] = p.LastOffset
	}
	return ends, nil
}

func (l *Log) listOffsets(ctx context.Context, name string, requests []kafka.OffsetRequest) ([]kafka.PartitionOffsets, error) {
	response, err := l.client.ListOffsets(ctx, &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{name: requests}})
	if err != nil {
		return nil, err
	}
	for _, p := range response.Topics[name] {
		if p.Error != nil {
			return nil, fmt.Errorf("partition %s-%d: %w", name, p.Partition, p.Error)
		}
	}
	return response.Topics[name], nil
}

// Committed implements stream.Log. By default, brokers forget the offsets of a
// group that has had no member for a week, and it then starts again from 0.
func (l *Log) Committed(ctx context.Context, group, topic string) ([]int64, error) {
	if _, err := l.partitionsOf(topic); err != nil {
		return nil, err
	}
	name := l.qualify(topic)
	var offsets []int64
	err := l.retry(ctx, func() error {
		partitions := l.readable(ctx, topic)
		offsets = make([]int64, len(partitions))
		response, err := l.client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{
			GroupID: l.qualify(group), Topics: map[string][]int{name: partitions},
		})
		if err != nil {
			return err
		}
		for _, p := range response.Topics[name] {
			if p.Error != nil {
				return p.Error
			}
			offsets[p.Partition] = max(p.CommittedOffset, 0)
		}
		return response.Error
	})
	if err != nil {
		return nil, fmt.Errorf("find the offsets of group %s on %s: %w", l.qualify(group), name, err)
	}
	return offsets, nil
}

// commit names the generation, so the broker refuses it once the claim is lost.
// Unlike Generation.CommitOffsets it can be cancelled, and delays no heartbeat.
func (l *Log) commit(ctx context.Context, gen *kafka.Generation, p stream.Partition, next int64) error {
	name := l.qualify(p.Topic)
	err := l.retry(ctx, func() error {
		response, err := l.client.OffsetCommit(ctx, &kafka.OffsetCommitRequest{
			GroupID: gen.GroupID, GenerationID: int(gen.ID), MemberID: gen.MemberID,
			Topics: map[string][]kafka.OffsetCommit{name: {{Partition: p.Index, Offset: next}}},
		})
		if err != nil {
			return err
		}
		if len(response.Topics[name]) != 1 {
			return kafka.Unknown
		}
		return response.Topics[name][0].Error
	})
	if err != nil {
		return fmt.Errorf("commit offset %d of %s for group %s: %w", next, l.label(p), gen.GroupID, err)
	}
	return nil
}
