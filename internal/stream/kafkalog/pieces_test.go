package kafkalog

import (
	"context"
	"net"
	"slices"
	"strconv"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/createtopics"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

// cappedService refuses topics with records past 8 MiB, as a managed service's policy does.
type cappedService struct{ kafka.RoundTripper }

func (c cappedService) RoundTrip(ctx context.Context, addr net.Addr, request kafka.Request) (kafka.Response, error) {
	if create, ok := request.(*createtopics.Request); ok {
		for _, entry := range create.Topics[0].Configs {
			if n, _ := strconv.Atoi(entry.Value); entry.Name == messageBytes && n > 8<<20 {
				refusal := createtopics.ResponseTopic{Name: create.Topics[0].Name, ErrorCode: int16(kafka.PolicyViolation)}
				return &createtopics.Response{Topics: []createtopics.ResponseTopic{refusal}}, nil
			}
		}
	}
	return c.RoundTripper.RoundTrip(ctx, addr, request)
}

func TestTheLargestRecordFitsWhereRecordsAreCappedAt8MiB(t *testing.T) {
	t.Parallel()
	cfg := config(t)
	cfg.Topics, cfg.Layout.Partitions = []string{logtest.OtherTopic}, 1
	admin := open(t, cfg)
	admin.transport.CloseIdleConnections()
	admin.client.Transport = cappedService{&kafka.Transport{Context: t.Context()}}
	logtest.Must(t, admin.create(t.Context(), []string{admin.qualify(logtest.Topic)}))

	cfg.Topics = []string{logtest.Topic}
	log, want := open(t, cfg), logtest.Keyed("k", "before", "", "", "after")
	want[1].Value = logtest.Noise(pieceBytes)
	want[2].Value = logtest.Noise(stream.MaxRecordBytes - 100)
	want[2].Headers = []stream.Header{{Name: "id", Value: "large"}}
	_, err := log.produce(t.Context(), firstPartition, want[2:3])
	wantError(t, err, "Message Size Too Large")
	logtest.Must(t, log.Append(t.Context(), want))
	got := logtest.ReadAll(t, log, logtest.Topic)
	logtest.Same(t, got, want)
	logtest.Same(t, readRange(t, log, got[2].Offset, got[2].Offset+1), want[2:3])
}

func TestALargeRecordStoredInOnePieceIsRead(t *testing.T) {
	t.Parallel()
	log, want := onePartition(t), []stream.Record{{Topic: logtest.Topic, Key: "k", Value: logtest.Noise(9 << 20)}}
	_, err := log.produce(t.Context(), firstPartition, want)
	logtest.Must(t, err)
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), want)
}

// This spells out the stored form, which every release must read.
func TestStoredPiecesMayBeRepeatedMixedOrLeftOver(t *testing.T) {
	t.Parallel()
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	record := func(value, header, text string) stream.Record {
		return stream.Record{Topic: logtest.Topic, Key: "k", Value: []byte(value), Headers: []stream.Header{{Name: header, Value: text}}}
	}
	other := record("other", "id", "1")
	junk := []stream.Record{
		record("c", "scoreline-pieces", abc+" 3 1"),
		record("c", "scoreline-pieces", abc+" 1 99"),
		record("c", "scoreline-pieces", abc+" -1 x"),
		record("c", "scoreline-pieces", abc+" 1 1 1 1 1"),
	}
	log := onePartition(t)
	_, err := log.produce(t.Context(), firstPartition, slices.Concat([]stream.Record{
		record("a", "scoreline-piece", abc),
		record("a", "scoreline-piece", abc),
		other,
		record("b", "scoreline-piece", abc),
		record("c", "scoreline-pieces", abc+" 1 3"),
	}, junk, []stream.Record{record("left over", "scoreline-piece", abc)}))
	logtest.Must(t, err)
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), slices.Concat([]stream.Record{other}, logtest.Keyed("k", "abc"), junk))
}
