package kafkalog

import (
	"context"
	"net"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/scoreline/scoreline/internal/stream/logtest"
)

// threeBrokers lists the one real broker three times.
type threeBrokers struct{ kafka.RoundTripper }

func (b threeBrokers) RoundTrip(ctx context.Context, addr net.Addr, request kafka.Request) (kafka.Response, error) {
	response, err := b.RoundTripper.RoundTrip(ctx, addr, request)
	if cluster, ok := response.(*metadata.Response); ok {
		larger := *cluster
		larger.Brokers = slices.Repeat(cluster.Brokers, 3)
		return &larger, err
	}
	return response, err
}

func TestThreeBrokersGetThreeReplicas(t *testing.T) {
	t.Parallel()
	cfg := config(t)
	core, warnings := observer.New(zap.WarnLevel)
	cfg.Logger = zap.New(core)
	log := open(t, cfg)
	cluster, err := log.client.Metadata(t.Context(), &kafka.MetadataRequest{})
	logtest.Must(t, err)
	if got := log.defaultReplicas(t.Context(), cluster.Brokers[0]); got != 1 || warnings.Len() != 0 {
		t.Errorf("one broker has a default of %d replicas, and gives the warnings %v", got, warnings.All())
	}

	log.client.Transport = threeBrokers{log.transport}
	wantError(t, log.create(t.Context(), []string{log.qualify("new")}), "replication factor of 3")
	log.compareLayout(t.Context(), cfg.Topics)
	if warnings.FilterMessageSnippet("replication factor of 1, not 3").Len() != 1 {
		t.Errorf("topics with one replica give the warnings %v", warnings.All())
	}
}
