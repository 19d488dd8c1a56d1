package kafkalog

import (
	"testing"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

// kafka-go has no DeleteRecords, but takes new messages described like its own.
// The field order is that of the wire.
type (
	trimRequest struct {
		Topics    []trimTopic[trimPoint] `kafka:"min=v0,max=v1"`
		TimeoutMs int32                  `kafka:"min=v0,max=v1"`
	}
	trimResponse struct {
		ThrottleTimeMs int32                   `kafka:"min=v0,max=v1"`
		Topics         []trimTopic[trimResult] `kafka:"min=v0,max=v1"`
	}
	trimTopic[P any] struct {
		Name       string `kafka:"min=v0,max=v1"`
		Partitions []P    `kafka:"min=v0,max=v1"`
	}
	trimPoint struct {
		Index  int32 `kafka:"min=v0,max=v1"`
		Offset int64 `kafka:"min=v0,max=v1"`
	}
	trimResult struct {
		Index     int32 `kafka:"min=v0,max=v1"`
		Offset    int64 `kafka:"min=v0,max=v1"`
		ErrorCode int16 `kafka:"min=v0,max=v1"`
	}
)

func (*trimRequest) ApiKey() protocol.ApiKey  { return protocol.DeleteRecords } //nolint:revive // kafka-go fixes the name
func (*trimResponse) ApiKey() protocol.ApiKey { return protocol.DeleteRecords } //nolint:revive // kafka-go fixes the name

func TestMain(m *testing.M) {
	protocol.Register(&trimRequest{}, &trimResponse{})
	m.Run()
}

// trim deletes the records below offset, as retention would.
func trim(t *testing.T, log *Log, p stream.Partition, offset int64) {
	t.Helper()
	response, err := log.transport.RoundTrip(t.Context(), log.client.Addr, &trimRequest{
		Topics:    []trimTopic[trimPoint]{{Name: log.qualify(p.Topic), Partitions: []trimPoint{{Index: int32(p.Index), Offset: offset}}}},
		TimeoutMs: 30_000,
	})
	logtest.Must(t, err)
	if r, ok := response.(*trimResponse); !ok || r.Topics[0].Partitions[0].ErrorCode != 0 {
		t.Fatalf("DeleteRecords answered %+v", response)
	}
}
