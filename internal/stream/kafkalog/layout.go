package kafkalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/segmentio/kafka-go"
)

const (
	newTopicPartitions = 4
	// maxPartitions is far past any use: a stage keeps a connection for each.
	maxPartitions = 1024
	maxReplicas   = 32
	// safeReplicas lets one broker be down while two hold each write.
	safeReplicas = 3
)

// Layout shapes the topics that Open creates. Those that exist keep their own.
type Layout struct {
	// Partitions is 4 if it is 0.
	Partitions int
	// Replication is, if it is 0, one for each broker up to 3, or the brokers' default if that is more.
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
	if l.Replication >= safeReplicas {
		// What is acknowledged is then on two brokers, and one may still be down.
		entries = append(slices.Clip(entries), kafka.ConfigEntry{ConfigName: "min.insync.replicas", ConfigValue: "2"})
	}
	return kafka.TopicConfig{
		Topic: name, ConfigEntries: entries,
		NumPartitions: cmp.Or(l.Partitions, newTopicPartitions), ReplicationFactor: cmp.Or(l.Replication, brokerDefault),
	}
}

// newLayout fills in the replicas of new topics. The brokers' own default is 1
// unless someone has changed it, however many they are.
func (l *Log) newLayout(ctx context.Context) (Layout, error) {
	layout := l.layout
	cluster, err := l.client.Metadata(ctx, &kafka.MetadataRequest{})
	if err == nil && layout.Replication == 0 && len(cluster.Brokers) > 1 {
		layout.Replication = max(min(len(cluster.Brokers), safeReplicas), l.defaultReplicas(ctx, cluster.Brokers[0]))
	}
	return layout, err
}

// defaultReplicas is 0 if the broker does not tell this user.
func (l *Log) defaultReplicas(ctx context.Context, broker kafka.Broker) int {
	response, err := l.client.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{{
		ResourceType: kafka.ResourceTypeBroker, ResourceName: strconv.Itoa(broker.ID), ConfigNames: []string{"default.replication.factor"},
	}}})
	if err != nil || len(response.Resources) != 1 || len(response.Resources[0].ConfigEntries) != 1 {
		return 0
	}
	replicas, _ := strconv.Atoi(response.Resources[0].ConfigEntries[0].ConfigValue)
	return replicas
}

// compareLayout warns of the first topic that is not as a new one would be.
func (l *Log) compareLayout(ctx context.Context, topics []string) {
	response, err := l.client.Metadata(ctx, &kafka.MetadataRequest{Topics: l.qualifyAll(topics)})
	if err != nil {
		return
	}
	want := l.layout
	want.Replication = cmp.Or(want.Replication, min(len(response.Brokers), safeReplicas))
	for _, topic := range response.Topics {
		switch partitions := topic.Partitions; {
		case len(partitions) == 0:
			continue
		case want.Partitions != 0 && len(l.partitions[l.unqualify(topic.Name)]) != want.Partitions:
			l.logger.Warn(fmt.Sprintf("topic %s keeps its %d partitions, since a change would move keys; for %d, use a new --prefix",
				topic.Name, len(l.partitions[l.unqualify(topic.Name)]), want.Partitions))
		case len(partitions[0].Replicas) < want.Replication:
			l.logger.Warn(fmt.Sprintf("topic %s has a replication factor of %d, not %d; raise it with kafka-reassign-partitions.sh",
				topic.Name, len(partitions[0].Replicas), want.Replication))
		default:
			continue
		}
		return
	}
}
