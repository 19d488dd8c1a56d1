package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	// DefaultSession is the least Config.Session that brokers accept by default.
	DefaultSession = 6 * time.Second
	// MinSession leaves room for a heartbeat to be late.
	MinSession = 2 * heartbeatInterval
	// heartbeatInterval is also how soon a member learns of a rebalance.
	heartbeatInterval = 500 * time.Millisecond
	rejoinPause       = 250 * time.Millisecond
	// leaveGrace is how long Join waits for its farewell to reach the group.
	leaveGrace = 2 * time.Second
	// growthInterval is how often a member looks for added partitions.
	growthInterval = time.Second
)

var errNewSeed = errors.New("another broker answers")

// membership is one process's part in a group.
type membership struct {
	group  string
	topics []string
	work   func(context.Context, stream.Claim) error
	// partitions is how many the topics were known to have before the member last joined.
	partitions int
	// seed is the broker that it asks for the group's coordinator.
	seed   string
	warned bool
}

// Join implements stream.Log. It waits out any outage, but returns an error if
// the cluster refuses the member. Every rebalance takes all partitions away and
// hands them out afresh; work should return within a few seconds of that, or
// another member may begin on its partition meanwhile.
func (l *Log) Join(ctx context.Context, group string, topics []string, work func(context.Context, stream.Claim) error) error {
	for _, topic := range topics {
		if _, err := l.partitionsOf(topic); err != nil {
			return err
		}
	}
	m := &membership{group: l.qualify(group), topics: topics, work: work, partitions: l.countReadable(ctx, topics)}
	for {
		if err := l.join(ctx, m); !errors.Is(err, errNewSeed) {
			return err
		}
	}
}

func (l *Log) join(ctx context.Context, m *membership) error {
	brokers := l.seedFirst()
	m.seed = brokers[0]
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	member, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID:                m.group,
		Brokers:           brokers,
		GroupBalancers:    []kafka.GroupBalancer{balancer{log: l}},
		Topics:            l.qualifyAll(m.topics),
		Dialer:            l.dialerUntil(connected),
		SessionTimeout:    l.session,
		HeartbeatInterval: heartbeatInterval,
		JoinGroupBackoff:  rejoinPause,
	})
	if err != nil {
		return fmt.Errorf("join group %s: %w", m.group, err)
	}
	defer func() {
		// Close waits for a join in progress, which may itself be waiting for a
		// dead member. Only cutting the connection ends that.
		defer time.AfterFunc(leaveGrace, disconnect).Stop()
		_ = member.Close() // never fails
	}()
	return l.follow(ctx, m, member)
}

// follow serves one generation of the group after another.
func (l *Log) follow(ctx context.Context, m *membership, member *kafka.ConsumerGroup) error {
	for {
		gen, err := member.Next(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // This is how a member is asked to leave.
		case err == nil:
			m.warned = false
			if err := l.serve(ctx, m, gen); err != nil {
				return err
			}
		case rebalanced(err):
		case errors.Is(err, kafka.InvalidSessionTimeout):
			return fmt.Errorf("the brokers refuse a session of %v; set --kafka-session between their group.min.session.timeout.ms and group.max.session.timeout.ms", l.session)
		// Open has signed in, and kafka-go takes a connection that is cut for a refusal.
		case !passing(err) && !errors.Is(err, kafka.SASLAuthenticationFailed):
			return fmt.Errorf("join group %s: %w", m.group, err)
		default:
			if !m.warned {
				m.warned = true
				l.logger.Warn("cannot join the consumer group yet; still trying", zap.String("group", m.group), zap.Error(err))
			}
			l.seed.trusted.Store(false)
			if l.chooseSeed(ctx) == nil && l.seed.String() != m.seed {
				return errNewSeed
			}
		}
	}
}

// serve works on a generation's partitions until it ends, ctx ends or work fails.
func (l *Log) serve(ctx context.Context, m *membership, gen *kafka.Generation) error {
	granted, revoke := context.WithCancel(ctx)
	defer revoke()
	finished, rejoin := make(chan struct{}), make(chan struct{})
	defer close(finished)
	// While this function runs the member does not rejoin, so its partitions go
	// to no other. When it returns, the generation ends.
	gen.Start(func(generation context.Context) {
		select {
		case <-generation.Done():
			revoke()
			<-finished
		case <-rejoin:
		}
	})

	workers, held := errgroup.WithContext(granted)
	for name, assignments := range gen.Assignments {
		for _, assignment := range assignments {
			p := stream.Partition{Topic: l.unqualify(name), Index: assignment.ID}
			commit := func(ctx context.Context, next int64) error {
				err := l.commit(ctx, gen, p, next)
				if rebalanced(err) {
					revoke() // before a heartbeat would, so that work's failure is not taken for its own
				}
				return err
			}
			workers.Go(func() error {
				err := m.work(held, stream.Claim{Partition: p, Offset: max(assignment.Offset, 0), Commit: commit})
				if held.Err() == nil {
					return err
				}
				return nil
			})
		}
	}
	l.awaitGrowth(held, m)
	revoke()
	err := workers.Wait()
	// A member that is about to leave keeps its generation until it is closed.
	// Otherwise kafka-go would rejoin first, and the group would rebalance twice.
	if err == nil && ctx.Err() == nil {
		close(rejoin)
	}
	return err
}

// awaitGrowth returns when ctx ends, or when there are more partitions to share out.
func (l *Log) awaitGrowth(ctx context.Context, m *membership) {
	for ticks := time.Tick(growthInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if now := l.countReadable(ctx, m.topics); now > m.partitions {
			m.partitions = now
			return
		}
	}
}

// dialerUntil returns a dialer whose connections are cut when ctx ends.
func (l *Log) dialerUntil(ctx context.Context) *kafka.Dialer {
	dialer := net.Dialer{Timeout: dialTimeout}
	return &kafka.Dialer{
		ClientID: l.transport.ClientID, TLS: l.transport.TLS, SASLMechanism: l.transport.SASL,
		Timeout: dialTimeout, // of the TLS handshake
		DialFunc: func(_ context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{Conn: conn, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
		},
	}
}

// watchedConn lets go of its context when closed, since a long-lived member
// makes new connections at every rebalance.
type watchedConn struct {
	net.Conn

	unwatch func() bool
}

func (c watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}
