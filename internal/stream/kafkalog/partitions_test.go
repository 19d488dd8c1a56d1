package kafkalog

import (
	"fmt"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func registered(t *testing.T) Config {
	t.Helper()
	cfg := config(t)
	cfg.Register, cfg.Layout.Partitions = logtest.OtherTopic, 1
	return cfg
}

// grow gives every topic three partitions, and waits until they can be used.
func grow(t *testing.T, log *Log) {
	t.Helper()
	for topic := range log.partitions {
		name := log.qualify(topic)
		response, err := log.client.CreatePartitions(t.Context(), &kafka.CreatePartitionsRequest{Topics: []kafka.TopicPartitionsConfig{{Name: name, Count: 3}}})
		logtest.Must(t, err)
		logtest.Must(t, response.Errors[name])
		logtest.Must(t, backoff.Retry(func() error {
			log.transport.CloseIdleConnections()
			if n := log.present(t.Context(), topic); n != 3 {
				return fmt.Errorf("%s has %d partitions", name, n)
			}
			return nil
		}, backoff.NewExponentialBackOff(backoff.WithInitialInterval(20*time.Millisecond), backoff.WithMaxElapsedTime(time.Minute))))
	}
}

func TestALaterProcessKeepsToTheFirstPartitions(t *testing.T) {
	t.Parallel()
	cfg := registered(t)
	first := open(t, cfg)
	grow(t, first)

	later := open(t, cfg)
	var want []stream.Record
	for i := range 10 {
		want = append(want, logtest.Keyed(fmt.Sprint("key", i), "v")...)
	}
	logtest.Must(t, later.Append(t.Context(), want))
	logtest.Same(t, logtest.ReadAll(t, first, logtest.Topic), want)
	logtest.Must(t, first.CheckUnread(t.Context()))
	shares := balancer{log: later}.AssignGroups(
		[]kafka.GroupMember{{ID: "m", Topics: []string{later.qualify(logtest.Topic)}}},
		[]kafka.Partition{{Topic: later.qualify(logtest.Topic), ID: 0}, {Topic: later.qualify(logtest.Topic), ID: 1}})
	if got := shares["m"][later.qualify(logtest.Topic)]; len(got) != 1 {
		t.Errorf("a member is given the partitions %v, want only the first", got)
	}

	added := stream.Partition{Topic: logtest.Topic, Index: 2}
	logtest.Must(t, first.send(t.Context(), added, logtest.Keyed("k", "stray")))
	wantError(t, first.CheckUnread(t.Context()), "added partitions [2]", "kafka-delete-records.sh")
	_, err := Open(t.Context(), cfg)
	wantError(t, err, "added partitions [2]")
	trim(t, first, added, 1)
	open(t, cfg)
}

func TestPartitionsAddedToAnInletAreRead(t *testing.T) {
	t.Parallel()
	cfg := registered(t)
	cfg.Inlets = []string{logtest.Topic}
	log := open(t, cfg)
	member := logtest.Join(t, log, logtest.Topic)
	member.Claims(t, 1)
	grow(t, log)
	want := logtest.Keyed("k", "from outside")
	logtest.Must(t, log.send(t.Context(), stream.Partition{Topic: logtest.Topic, Index: 2}, want))
	member.Claims(t, 3)
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), want)
	logtest.Must(t, log.CheckUnread(t.Context()))
}
