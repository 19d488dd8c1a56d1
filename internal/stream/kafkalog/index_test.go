package kafkalog

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func indexed(t *testing.T) Config {
	t.Helper()
	cfg := config(t)
	cfg.Layout.Partitions, cfg.Indexed, cfg.IndexTopic = 1, []string{logtest.Topic}, logtest.OtherTopic
	return cfg
}

type meteredConn struct {
	net.Conn
	received *atomic.Int64
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}

// metered opens the log as a fresh process would, and counts the bytes that it then gets from the broker.
func metered(t *testing.T, cfg Config) (*Log, *atomic.Int64) {
	t.Helper()
	log, received := open(t, cfg), new(atomic.Int64)
	transport := &kafka.Transport{MetadataTopics: log.transport.MetadataTopics, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return meteredConn{conn, received}, err
	}}
	t.Cleanup(transport.CloseIdleConnections)
	log.client.Transport = transport
	return log, received
}

func scanFrom(t *testing.T, log *Log, key string, offset int64) (records []stream.Record) {
	t.Helper()
	logtest.Must(t, log.ScanFrom(t.Context(), logtest.Topic, key, offset, func(r stream.Record) error {
		records = append(records, r)
		return nil
	}))
	return records
}

func bulky(key string, count, size int) (records []stream.Record) {
	for value := range slices.Chunk(logtest.Noise(count*size), size) {
		records = append(records, stream.Record{Topic: logtest.Topic, Key: key, Value: value})
	}
	return records
}

func TestAFreshProcessReadsOnlyTheKeyThatItScans(t *testing.T) {
	t.Parallel()
	small := logtest.Keyed("small", "first", "middle", "last")
	for name, learn := range map[string]func(*testing.T, *Log){
		"after a stage has read": func(t *testing.T, log *Log) { logtest.ReadAll(t, log, logtest.Topic) },
		"after the writer alone": nil,
		"after another scan":     func(t *testing.T, log *Log) { scanFrom(t, log, "absent", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := indexed(t)
			writer := cfg
			if learn != nil {
				writer.Indexed = nil
			}
			log := open(t, writer)
			for _, records := range [][]stream.Record{small[:1], bulky("large", 64, 64<<10), small[1:2], bulky("large", 64, 64<<10), small[2:]} {
				logtest.Must(t, log.Append(t.Context(), records))
			}
			if learn != nil {
				learn(t, open(t, cfg))
			}
			fresh, received := metered(t, cfg)
			logtest.Same(t, scanFrom(t, fresh, "small", 0), small)
			if got := received.Load(); got > 32<<10 {
				t.Errorf("a scan of 3 small records, among 8 MiB of another key's, received %d bytes", got)
			}
		})
	}
}

func TestScansAgreeWithTheLogHoweverItWasIndexed(t *testing.T) {
	t.Parallel()
	cfg, dice, keys := indexed(t), rand.New(rand.NewPCG(1, 1)), []string{"a", "b", "\xff", ""}
	logs := []*Log{open(t, cfg), open(t, cfg)}
	var all []stream.Record
	for range 60 {
		records := bulky(keys[dice.IntN(len(keys))], 1+dice.IntN(6), 1<<dice.IntN(18))
		logtest.Must(t, logs[0].Append(t.Context(), records))
		all = append(all, records...)
		who, key, offset := dice.IntN(len(logs)), keys[dice.IntN(len(keys))], dice.IntN(len(all))*dice.IntN(2)
		switch dice.IntN(6) {
		case 0:
			logs[who] = open(t, cfg)
		case 1, 2:
			_, err := logs[who].Read(t.Context(), stream.Partition{Topic: logtest.Topic}, int64(offset))
			logtest.Must(t, err)
		default:
			want := slices.DeleteFunc(slices.Clone(all[offset:]), func(r stream.Record) bool { return r.Key != key })
			logtest.Same(t, scanFrom(t, logs[who], key, int64(offset)), want)
		}
	}
}

func TestAnIndexHidesNoLostHistory(t *testing.T) {
	t.Parallel()
	log := open(t, indexed(t))
	logtest.Must(t, log.Append(t.Context(), append(bulky("large", 32, 16<<10), logtest.Keyed("small", "last")...)))
	scanFrom(t, log, "small", 0)
	trim(t, log, stream.Partition{Topic: logtest.Topic}, 1)
	if err := log.Scan(t.Context(), logtest.Topic, "small", func(stream.Record) error { return nil }); !errors.Is(err, stream.ErrHistoryLost) {
		t.Errorf("Scan = %v, want ErrHistoryLost", err)
	}
}

func TestATopicThatWasMadeAgainIsIndexedAfresh(t *testing.T) {
	t.Parallel()
	cfg := indexed(t)
	log := open(t, cfg)
	logtest.Must(t, log.Append(t.Context(), bulky("old", 32, 16<<10)))
	scanFrom(t, log, "old", 0)
	// Another deployment's topic, beside this one's stored index, is in the same position.
	other, want := indexed(t), bulky("new", 32, 16<<10)
	other.Prefix += "again"
	again := open(t, other)
	logtest.Must(t, again.Append(t.Context(), append(logtest.ReadAll(t, log, logtest.OtherTopic), want...)))
	logtest.Same(t, scanFrom(t, again, "new", 0), want)
}
