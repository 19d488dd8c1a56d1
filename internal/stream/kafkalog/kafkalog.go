// Package kafkalog keeps topics in Apache Kafka.
//
// It uses kafka-go's Client and not its Writer and Reader: the Writer carries
// on past a failed batch, which reorders, and the Reader skips lost offsets
// silently and cannot be interrupted.
package kafkalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	clientID       = "scoreline"
	dialTimeout    = 4 * time.Second
	requestTimeout = 30 * time.Second
	// reachPatience is how long Open keeps trying brokers that refuse it.
	reachPatience = 2 * time.Second
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// Config names a cluster and one deployment's topics on it.
type Config struct {
	// Brokers are host:port addresses. One that answers is enough.
	Brokers []string
	// Prefix and a dot go before the name of every topic and group.
	Prefix string
	// Topics are all the topics that will be used, without the prefix.
	Topics []string
	// Session is how long a silent member keeps its partitions. 0 means DefaultSession.
	Session  time.Duration
	Security Security
	Layout   Layout
	// Register is the topic that remembers how many partitions each topic started
	// with. Without one, this process keeps to those that it finds.
	Register string
	// Inlets are topics in which a key's partition does not matter, so that
	// partitions added to them can be read.
	Inlets []string
	// Indexed are topics in which Scan skips other keys' records, by an index that is kept in IndexTopic.
	Indexed    []string
	IndexTopic string
	// Server marks this process, in its groups, as one that stays. See Served.
	Server bool
	// Logger hears of faults that are being retried. It may be nil.
	Logger *zap.Logger
}

func (c Config) validate() error {
	if len(c.Brokers) == 0 || len(c.Topics) == 0 || c.Prefix == "" {
		return errors.New("a Kafka log needs brokers, a prefix and topics")
	}
	for _, broker := range c.Brokers {
		if strings.Contains(broker, "@") { // so it may hold a password
			return errors.New("a Kafka broker is only host:port; sign in with --kafka-sasl")
		}
		if _, _, err := net.SplitHostPort(broker); err != nil {
			return fmt.Errorf("the Kafka broker %q is not of the form host:port", broker)
		}
	}
	for _, topic := range c.Topics {
		if name := c.Prefix + "." + topic; !topicName.MatchString(name) {
			return fmt.Errorf("%q cannot name a Kafka topic: use up to 249 letters, digits, '.', '_' and '-'", name)
		}
	}
	return errors.Join(c.Security.Check(), c.Layout.Check())
}

// Log is a stream.Log on a Kafka cluster.
type Log struct {
	relay     stream.Relay
	brokers   []string
	prefix    string
	layout    Layout
	session   time.Duration
	logger    *zap.Logger
	transport *kafka.Transport
	client    *kafka.Client
	seed      seed
	// partitions lists the indexes of those that each topic started with.
	partitions map[string][]int
	inlets     []string
	indexes    map[stream.Partition]*index
	indexTopic string
	closed     atomic.Bool

	mu sync.Mutex
	// seen is the most partitions that each topic is known to have.
	seen map[string]int
}

var _ stream.Log = (*Log)(nil)

// Open connects, creates the topics that are missing, and refuses any whose
// settings could lose history. On return every topic can be written and read.
func Open(ctx context.Context, cfg Config) (*Log, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	l := &Log{brokers: cfg.Brokers, prefix: cfg.Prefix, layout: cfg.Layout, logger: cfg.Logger, partitions: map[string][]int{}}
	l.inlets, l.seen = cfg.Inlets, map[string]int{}
	l.seed.address.Store(&cfg.Brokers[0])
	l.session = cmp.Or(cfg.Session, DefaultSession)
	if l.logger == nil {
		l.logger = zap.NewNop()
	}
	l.transport = &kafka.Transport{ClientID: clientID, DialTimeout: dialTimeout}
	if cfg.Server {
		l.transport.ClientID = serverID
	}
	if err := l.secure(cfg.Security); err != nil {
		return nil, err
	}
	for _, topic := range cfg.Topics {
		l.transport.MetadataTopics = append(l.transport.MetadataTopics, l.qualify(topic))
	}
	l.client = &kafka.Client{Addr: &l.seed, Transport: l.transport, Timeout: requestTimeout}

	err := l.retryFor(ctx, reachPatience, func() error { return l.reach(ctx) })
	if err != nil {
		err = l.explain(ctx, cfg.Security, err)
	} else {
		err = l.prepareTopics(ctx, cfg.Topics)
	}
	if err == nil {
		err = l.keepToStart(ctx, cfg)
	}
	if err == nil {
		l.compareLayout(ctx, cfg.Topics)
		err = l.CheckUnread(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	l.indexes, l.indexTopic = map[stream.Partition]*index{}, cfg.IndexTopic
	for _, topic := range cfg.Indexed {
		for _, partition := range l.partitions[topic] {
			l.indexes[stream.Partition{Topic: topic, Index: partition}] = &index{}
		}
	}
	return l, nil
}

// Close releases the connections. Nothing is buffered, so nothing is flushed.
func (l *Log) Close() error {
	l.closed.Store(true)
	l.transport.CloseIdleConnections()
	return nil
}

// qualify returns Kafka's name for a topic or group.
func (l *Log) qualify(name string) string {
	return l.prefix + "." + name
}

func (l *Log) unqualify(name string) string {
	return strings.TrimPrefix(name, l.qualify(""))
}

func (l *Log) partitionsOf(topic string) ([]int, error) {
	partitions, ok := l.partitions[topic]
	if !ok {
		return nil, fmt.Errorf("the log was not opened with topic %q", topic)
	}
	return partitions, nil
}

// partitionFor agrees with Java clients on where a key belongs.
func partitionFor(key string, partitions []int) int {
	return kafka.Murmur2Balancer{Consistent: true}.Balance(kafka.Message{Key: []byte(key)}, partitions...)
}

// label names a partition in messages, as Kafka's own tools do.
func (l *Log) label(p stream.Partition) string {
	return fmt.Sprintf("%s-%d", l.qualify(p.Topic), p.Index)
}
