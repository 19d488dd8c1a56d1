package kafkalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go"
)

const (
	newTopicPartitions = 4
	// maxPartitions is far past any use: a stage keeps a connection for each.
	maxPartitions = 1024
	maxReplicas   = 32
)

// Layout shapes the topics that Open creates. Those that exist keep their own.
type Layout struct {
	// Partitions is 4 if it is 0.
	Partitions int
	// Replication is the brokers' default if it is 0.
	Replication int
}

// Check says what is wrong with the settings.
func (l Layout) Check() error {
	switch {
	case l.Partitions < 0 || l.Partitions > maxPartitions:
		return fmt.Errorf("--partitions must be from 1 to %d, not %d", maxPartitions, l.Partitions)
	case l.Replication < 0 || l.Replication > maxReplicas:
		return fmt.Errorf("--replication must be from 1 to %d, not %d", maxReplicas, l.Replication)
	}
	return nil
}

func (l Layout) topic(name string, entries []kafka.ConfigEntry) kafka.TopicConfig {
	const brokerDefault = -1
	if l.Replication >= 3 {
		// What is acknowledged is then on two brokers, and one may still be down.
		entries = append(slices.Clip(entries), kafka.ConfigEntry{ConfigName: "min.insync.replicas", ConfigValue: "2"})
	}
	return kafka.TopicConfig{
		Topic: name, ConfigEntries: entries,
		NumPartitions: cmp.Or(l.Partitions, newTopicPartitions), ReplicationFactor: cmp.Or(l.Replication, brokerDefault),
	}
}

// compareLayout warns of the first topic that is not as the user asked.
func (l *Log) compareLayout(ctx context.Context, topics []string) {
	response, err := l.client.Metadata(ctx, &kafka.MetadataRequest{Topics: l.qualifyAll(topics)})
	if err != nil {
		return
	}
	for _, topic := range response.Topics {
		switch want, partitions := l.layout, topic.Partitions; {
		case len(partitions) == 0:
			continue
		case want.Partitions != 0 && len(partitions) != want.Partitions:
			l.logger.Warn(fmt.Sprintf("topic %s keeps its %d partitions, since a change would move keys; for %d, use a new --prefix",
				topic.Name, len(partitions), want.Partitions))
		case len(partitions[0].Replicas) < want.Replication:
			l.logger.Warn(fmt.Sprintf("topic %s has a replication factor of %d, not %d; raise it with kafka-reassign-partitions.sh",
				topic.Name, len(partitions[0].Replicas), want.Replication))
		default:
			continue
		}
		return
	}
}

// checkPaired refuses topics in which one key would not have one partition index.
func (l *Log) checkPaired(topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	bySize := func(a, b string) int { return len(l.partitions[a]) - len(l.partitions[b]) }
	least, most := slices.MinFunc(topics, bySize), slices.MaxFunc(topics, bySize)
	if bySize(least, most) == 0 {
		return nil
	}
	return fmt.Errorf("topic %s must have as many partitions as %s, but has %d; fix it with:\n  %s --alter --topic %[1]s --partitions %[5]d",
		l.qualify(least), l.qualify(most), len(l.partitions[least]), l.tool("kafka-topics.sh"), len(l.partitions[most]))
}
