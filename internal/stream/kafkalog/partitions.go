package kafkalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/stream"
)

// Partitions can be added to a topic at any time. Records are written only to
// those that it started with, so no key ever moves. Added partitions are read
// if the topic is one of Config.Inlets, and must otherwise stay empty.

// startKey is the key of the records that give each topic's first number of
// partitions. They lie in partition 0 of Config.Register, whatever their key.
const startKey = "partitions"

// keepToStart cuts l.partitions down to those that each topic started with. It
// registers the topics that are new; of processes that race, the first one counts.
func (l *Log) keepToStart(ctx context.Context, cfg Config) error {
	if cfg.Register == "" {
		return nil
	}
	register := stream.Partition{Topic: cfg.Register}
	for {
		started, err := l.readRegister(ctx, register)
		if err != nil {
			return err
		}
		fresh := map[string]int{}
		for topic, now := range l.partitions {
			switch count := started[topic]; {
			case count == 0:
				fresh[topic] = len(now)
			case count > len(now):
				return fmt.Errorf("topic %s started with %d partitions, but has %d; fix it with:\n  %s --alter --topic %[1]s --partitions %[2]d",
					l.qualify(topic), count, len(now), l.tool("kafka-topics.sh"))
			default:
				l.partitions[topic] = now[:count]
			}
		}
		if len(fresh) == 0 {
			return nil
		}
		value, err := json.Marshal(fresh)
		if err != nil {
			return err
		}
		if err := l.send(ctx, register, []stream.Record{{Key: startKey, Value: value}}); err != nil {
			return err
		}
	}
}

func (l *Log) readRegister(ctx context.Context, register stream.Partition) (map[string]int, error) {
	ends, err := l.Ends(ctx, register.Topic)
	if err != nil {
		return nil, err
	}
	started := map[string]int{}
	return started, l.scan(ctx, register, extent{To: ends[register.Index]}, startKey, func(r stream.Record) error {
		var counts map[string]int
		if json.Unmarshal(r.Value, &counts) == nil { // junk must not lock everyone out
			for topic, count := range counts {
				if started[topic] == 0 && count > 0 {
					started[topic] = count
				}
			}
		}
		return nil
	})
}

// present counts a topic's partitions, as the transport heard of them in the
// last few seconds. The count never falls, though brokers may disagree.
func (l *Log) present(ctx context.Context, topic string) int {
	response, err := l.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{l.qualify(topic)}})
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && len(response.Topics) == 1 {
		l.seen[topic] = max(l.seen[topic], len(response.Topics[0].Partitions))
	}
	return max(l.seen[topic], len(l.partitions[topic]))
}

// readable lists the partitions of a topic that are read.
func (l *Log) readable(ctx context.Context, topic string) []int {
	if !slices.Contains(l.inlets, topic) {
		return l.partitions[topic]
	}
	return indexes(l.present(ctx, topic))
}

func (l *Log) countReadable(ctx context.Context, topics []string) (count int) {
	for _, topic := range topics {
		count += len(l.readable(ctx, topic))
	}
	return count
}

func indexes(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

// CheckUnread fails, with the cure, if a partition that is not read holds records.
func (l *Log) CheckUnread(ctx context.Context) error {
	var problems []error
	for _, topic := range slices.Sorted(maps.Keys(l.partitions)) {
		if !slices.Contains(l.inlets, topic) {
			problems = append(problems, l.checkAdded(ctx, topic))
		}
	}
	return errors.Join(problems...)
}

func (l *Log) checkAdded(ctx context.Context, topic string) error {
	name, started := l.qualify(topic), len(l.partitions[topic])
	var requests []kafka.OffsetRequest
	for index := range l.present(ctx, topic) {
		if index >= started {
			requests = append(requests, kafka.FirstOffsetOf(index), kafka.LastOffsetOf(index))
		}
	}
	if len(requests) == 0 {
		return nil
	}
	var added []kafka.PartitionOffsets
	err := l.retry(ctx, func() (err error) {
		added, err = l.listOffsets(ctx, name, requests)
		return err
	})
	if err != nil {
		return fmt.Errorf("look into the partitions that were added to %s: %w", name, err)
	}
	var filled []int
	for _, p := range added {
		if p.LastOffset > p.FirstOffset {
			filled = append(filled, p.Partition)
		}
	}
	if len(filled) == 0 {
		return nil
	}
	slices.Sort(filled)
	return fmt.Errorf("topic %s keeps to the %d partitions that it started with, so the records in its added partitions %v are not read. "+
		"Stop the program that writes them, state again through Scoreline what they hold, and empty those partitions with:\n  %s --offset-json-file FILE",
		name, started, filled, l.tool("kafka-delete-records.sh"))
}

// balancer shares out only the partitions that are read.
type balancer struct {
	kafka.RangeGroupBalancer

	log *Log
}

func (b balancer) AssignGroups(members []kafka.GroupMember, partitions []kafka.Partition) kafka.GroupMemberAssignments {
	return b.RangeGroupBalancer.AssignGroups(members, slices.DeleteFunc(slices.Clone(partitions), func(p kafka.Partition) bool {
		topic := b.log.unqualify(p.Topic)
		return p.ID >= len(b.log.partitions[topic]) && !slices.Contains(b.log.inlets, topic)
	}))
}
