package kafkalog

import (
	"net"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func TestASilentBrokerInTheListFailsNothing(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	logtest.Must(t, err)
	defer silent.Close()
	cfg := config(t)
	cfg.Brokers, cfg.Layout.Partitions = []string{silent.Addr().String(), cfg.Brokers[0]}, 1
	var want []stream.Record
	for range 8 {
		log, records := open(t, cfg), logtest.Keyed("k", "v")
		logtest.Must(t, log.Append(t.Context(), records))
		want = append(want, records...)
		logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), want)
	}

	// The broker that answered first may fall silent later.
	log := open(t, cfg)
	log.seed.address.Store(&cfg.Brokers[0])
	claim := logtest.Join(t, log, logtest.Topic).Claims(t, 1)[0]
	log.seed.address.Store(&cfg.Brokers[0])
	logtest.Must(t, claim.Commit(t.Context(), 1))
}
