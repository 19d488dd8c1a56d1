package kafkalog

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
)

func TestBehaviour(t *testing.T) {
	t.Parallel()
	logtest.Run(t, func(t *testing.T) logtest.Opener {
		t.Helper()
		base := config(t)
		return func(prefix string) (stream.Log, error) {
			cfg := base
			cfg.Prefix += prefix
			return Open(t.Context(), cfg)
		}
	})
}

func config(t *testing.T) Config {
	t.Helper()
	return Config{
		Brokers: []string{kafkatest.Broker(t)},
		Prefix:  kafkatest.Prefix(t),
		Topics:  []string{logtest.Topic, logtest.OtherTopic},
	}
}

func open(t *testing.T, cfg Config) *Log {
	t.Helper()
	log, err := Open(t.Context(), cfg)
	logtest.Must(t, err)
	t.Cleanup(func() { logtest.Must(t, log.Close()) })
	return log
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("error = %v, want one that says %q", err, text)
		}
	}
}

func TestOpenRefusesBadConfig(t *testing.T) {
	t.Parallel()
	topics := []string{logtest.Topic}
	for want, cfg := range map[string]Config{
		"needs brokers": {Prefix: "p", Topics: topics},
		"host:port":     {Brokers: []string{"127.0.0.1"}, Prefix: "p", Topics: topics},
		"cannot name":   {Brokers: []string{"127.0.0.1:0"}, Prefix: "my prefix", Topics: topics},
	} {
		_, err := Open(t.Context(), cfg)
		wantError(t, err, want)
	}
}

func TestOpenNamesABrokerThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	logtest.Must(t, err)
	defer silent.Close()
	addr := silent.Addr().String()
	_, err = Open(t.Context(), Config{Brokers: []string{addr}, Prefix: "p", Topics: []string{logtest.Topic}})
	wantError(t, err, "cannot reach Kafka at "+addr)
}

func TestOpenReportsWrongSettingsWithTheirFix(t *testing.T) {
	t.Parallel()
	cfg := config(t)
	admin := open(t, cfg)
	cfg.Topics = []string{"foreign"}
	name := admin.qualify("foreign")
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := &kafka.Client{Addr: admin.client.Addr, Transport: transport}
	created, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: name, NumPartitions: 1, ReplicationFactor: 1,
		ConfigEntries: []kafka.ConfigEntry{{ConfigName: "cleanup.policy", ConfigValue: "compact"}},
	}}})
	logtest.Must(t, err)
	logtest.Must(t, created.Errors[name])

	_, err = Open(t.Context(), cfg)
	wantError(t, err, "retention.ms=604800000", "cleanup.policy=compact",
		"--alter --topic "+name+" --add-config retention.ms=-1,cleanup.policy=delete,max.message.bytes=8388608")
}

func TestUnlistedTopicIsRefused(t *testing.T) {
	t.Parallel()
	log := open(t, config(t))
	wantError(t, log.Append(t.Context(), append(logtest.Keyed("k", "v"), stream.Record{Topic: "typo"})), `"typo"`)
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), nil)
	wantError(t, log.Join(t.Context(), "group", []string{"typo"}, nil), `"typo"`)
}

// faultyTransport fails the second produce request, and passes on all else.
type faultyTransport struct {
	kafka.RoundTripper

	fault    error
	produced atomic.Int32
}

func (f *faultyTransport) RoundTrip(ctx context.Context, addr net.Addr, request kafka.Request) (kafka.Response, error) {
	if _, ok := request.(*produce.Request); ok && f.produced.Add(1) == 2 {
		return nil, f.fault
	}
	return f.RoundTripper.RoundTrip(ctx, addr, request)
}

func TestFailedBatchIsRetriedInPlaceOrLeavesAPrefix(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat(".", batchBytes) // so that each record is a batch
	records := logtest.Keyed("k", "a"+padding, "b"+padding, "c"+padding)
	for fault, stored := range map[error]int{
		kafka.NotLeaderForPartition:    3,
		io.ErrUnexpectedEOF:            3,
		kafka.TopicAuthorizationFailed: 1,
	} {
		log := open(t, config(t))
		log.client.Transport = &faultyTransport{RoundTripper: log.transport, fault: fault}
		if err := log.Append(t.Context(), records); (err == nil) != (stored == len(records)) {
			t.Errorf("Append = %v after %v", err, fault)
		}
		logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), records[:stored])
	}
}

func TestMembersShareAndHandOverPartitions(t *testing.T) {
	t.Parallel()
	cfg := config(t)
	first := logtest.Join(t, open(t, cfg), logtest.Topic)
	alone := first.Claims(t, newTopicPartitions)
	for _, c := range alone {
		logtest.Must(t, c.Commit(t.Context(), int64(10+c.Partition.Index)))
	}
	resumeEverything := func(claims []logtest.Held) {
		t.Helper()
		offsets := make([]int64, newTopicPartitions)
		for _, c := range claims {
			offsets[c.Partition.Index] = c.Offset
		}
		if want := []int64{10, 11, 12, 13}; !slices.Equal(offsets, want) {
			t.Errorf("partitions resume at %v, want %v", offsets, want)
		}
	}

	second := logtest.Join(t, open(t, cfg), logtest.Topic)
	resumeEverything(append(first.Claims(t, 2), second.Claims(t, 2)...))
	for _, c := range alone {
		<-c.Lost
		if err := c.Commit(t.Context(), 99); !rebalanced(err) {
			t.Errorf("Commit of a lost claim = %v, want a refusal", err)
		}
	}

	logtest.Must(t, first.Leave())
	resumeEverything(second.Claims(t, newTopicPartitions))
}

func TestScanOfATrimmedPartitionIsLostHistory(t *testing.T) {
	t.Parallel()
	log := open(t, config(t))
	logtest.Must(t, log.Append(t.Context(), logtest.Keyed("k", "trimmed", "kept")))
	p := logtest.Holding(t, log)
	trim(t, log, p, 1)

	err := log.Scan(t.Context(), p.Topic, "k", func(r stream.Record) error {
		t.Errorf("visited %q of an incomplete history", r.Value)
		return nil
	})
	if !errors.Is(err, stream.ErrHistoryLost) {
		t.Errorf("Scan = %v, want ErrHistoryLost", err)
	}
	if _, err := log.Read(t.Context(), p, 0); !errors.Is(err, stream.ErrHistoryLost) {
		t.Errorf("Read = %v, want ErrHistoryLost", err)
	}
	batch, err := log.Read(t.Context(), p, 1)
	logtest.Must(t, err)
	logtest.Same(t, batch.Records, logtest.Keyed("k", "kept"))
}
