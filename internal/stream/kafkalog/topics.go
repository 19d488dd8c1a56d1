package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	messageBytes = "max.message.bytes"
	// leastMessageBytes is the most that some managed services allow.
	leastMessageBytes = 8 << 20
	// roomyMessageBytes lets another producer write the largest record in one piece.
	roomyMessageBytes = stream.MaxRecordBytes + 1<<20
)

// setting is something that every topic must have.
type setting struct {
	name, value string
	// orMore accepts any larger number too.
	orMore bool
	// risk is what comes of any other value.
	risk string
}

var settings = []setting{
	{name: "retention.ms", value: "-1", risk: "old events would be deleted"},
	{name: "retention.bytes", value: "-1", risk: "old events would be deleted"},
	{name: "cleanup.policy", value: "delete", risk: "compaction would erase all but the last event of a key"},
	{name: messageBytes, value: strconv.Itoa(leastMessageBytes), orMore: true, risk: "large events would be refused"},
}

func (s setting) accepts(value string) bool {
	if !s.orMore {
		return value == s.value
	}
	least, _ := strconv.Atoi(s.value)
	n, err := strconv.Atoi(value)
	return err == nil && n >= least
}

// prepareTopics fills l.partitions. It asks to create only what is missing, so
// a user who may not create topics can still open those made for them.
func (l *Log) prepareTopics(ctx context.Context, topics []string) error {
	var described []kafka.DescribeConfigResponseResource
	err := l.retryFor(ctx, 2*patience, func() error {
		missing, err := l.findPartitions(ctx, topics)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			if err := l.create(ctx, missing); err != nil {
				return err
			}
			// The next attempt finds the new topics' partitions.
			return fmt.Errorf("still waiting for %s", strings.Join(missing, ", "))
		}
		for _, topic := range topics {
			// Only a leader that has taken up its partition answers this.
			if _, err := l.ends(ctx, topic); err != nil {
				return err
			}
		}
		described, err = l.describe(ctx, topics)
		return err
	})
	if err != nil {
		return fmt.Errorf("prepare Kafka topics: %w", err)
	}
	var problems []error
	for _, topic := range described {
		problems = append(problems, l.check(topic))
	}
	return errors.Join(problems...)
}

func (l *Log) findPartitions(ctx context.Context, topics []string) (missing []string, err error) {
	response, err := l.client.Metadata(ctx, &kafka.MetadataRequest{Topics: l.qualifyAll(topics)})
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		switch {
		case errors.Is(topic.Error, kafka.UnknownTopicOrPartition):
			missing = append(missing, topic.Name)
		case topic.Error != nil:
			return nil, fmt.Errorf("look up %s: %w", topic.Name, topic.Error)
		default:
			l.partitions[l.unqualify(topic.Name)] = indexes(len(topic.Partitions))
		}
	}
	return missing, nil
}

func (l *Log) create(ctx context.Context, names []string) error {
	layout, err := l.newLayout(ctx)
	if err != nil {
		return err
	}
	err = l.createAs(ctx, names, layout, roomyMessageBytes)
	// Services differ in the code with which they refuse a size.
	if err != nil && !passing(err) {
		return l.createAs(ctx, names, layout, leastMessageBytes)
	}
	return err
}

func (l *Log) createAs(ctx context.Context, names []string, layout Layout, recordBytes int) error {
	var entries []kafka.ConfigEntry
	for _, s := range settings {
		if s.name == messageBytes {
			s.value = strconv.Itoa(recordBytes)
		}
		entries = append(entries, kafka.ConfigEntry{ConfigName: s.name, ConfigValue: s.value})
	}
	var request kafka.CreateTopicsRequest
	for _, name := range names {
		request.Topics = append(request.Topics, layout.topic(name, entries))
	}
	response, err := l.client.CreateTopics(ctx, &request)
	if err != nil {
		return err
	}
	for _, name := range names {
		switch err := response.Errors[name]; {
		case errors.Is(err, kafka.InvalidReplicationFactor):
			return fmt.Errorf("create %s: there are fewer brokers than replicas; start more, or lower --replication: %w", name, err)
		case err != nil && !errors.Is(err, kafka.TopicAlreadyExists):
			return fmt.Errorf("create %s: %w", name, err)
		}
	}
	return nil
}

func (l *Log) describe(ctx context.Context, topics []string) ([]kafka.DescribeConfigResponseResource, error) {
	var names []string
	for _, s := range settings {
		names = append(names, s.name)
	}
	var request kafka.DescribeConfigsRequest
	for _, topic := range topics {
		request.Resources = append(request.Resources, kafka.DescribeConfigRequestResource{
			ResourceType: kafka.ResourceTypeTopic, ResourceName: l.qualify(topic), ConfigNames: names,
		})
	}
	response, err := l.client.DescribeConfigs(ctx, &request)
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Resources {
		if topic.Error != nil {
			return nil, fmt.Errorf("read the settings of %s: %w", topic.ResourceName, topic.Error)
		}
	}
	return response.Resources, nil
}

// check names each of a topic's wrong settings, and one command that fixes all.
func (l *Log) check(topic kafka.DescribeConfigResponseResource) error {
	var wrong, fixes []string
	for _, s := range settings {
		for _, entry := range topic.ConfigEntries {
			if entry.ConfigName == s.name && !s.accepts(entry.ConfigValue) {
				wrong = append(wrong, fmt.Sprintf("%s=%s (%s)", s.name, entry.ConfigValue, s.risk))
				fixes = append(fixes, s.name+"="+s.value)
			}
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	return fmt.Errorf("topic %s has %s; fix it with:\n  %s --alter --topic %[1]s --add-config %[4]s",
		topic.ResourceName, strings.Join(wrong, " and "), l.tool("kafka-configs.sh"), strings.Join(fixes, ","))
}

// tool starts a command line for one of Kafka's own tools.
func (l *Log) tool(name string) string {
	command := name + " --bootstrap-server " + l.seed.String()
	if l.transport.TLS != nil || l.transport.SASL != nil {
		command += " --command-config client.properties"
	}
	return command
}

func (l *Log) qualifyAll(topics []string) []string {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = l.qualify(topic)
	}
	return names
}
