package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/singleflight"
)

// seed is the address of the listed broker that is asked about the cluster.
// Given the whole list, kafka-go would stay with the first broker that accepts
// a connection, even if it never answers.
type seed struct {
	address atomic.Pointer[string]
	// trusted is cleared by any fault, which may be this broker's.
	trusted atomic.Bool
	choice  singleflight.Group
}

func (*seed) Network() string { return "tcp" }

func (s *seed) String() string { return *s.address.Load() }

// reach fails unless the transport has heard from a broker.
func (l *Log) reach(ctx context.Context) error {
	err := l.chooseSeed(ctx)
	if err == nil {
		_, err = l.client.Metadata(ctx, &kafka.MetadataRequest{})
	}
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the name of kafka-go's method
	}
	return fmt.Errorf("cannot reach Kafka at %s: %w", strings.Join(l.brokers, ","), err)
}

func (l *Log) chooseSeed(ctx context.Context) error {
	if len(l.brokers) == 1 || l.seed.trusted.Load() {
		return nil
	}
	// Callers share one race, so none of them may cancel it.
	choice := l.seed.choice.DoChan("", func() (any, error) { return nil, l.race(context.WithoutCancel(ctx)) })
	select {
	case chosen := <-choice:
		return chosen.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// race asks all the listed brokers at once, and makes the first to answer the seed.
func (l *Log) race(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	probe := &kafka.Transport{
		ClientID: l.transport.ClientID, TLS: l.transport.TLS, SASL: l.transport.SASL,
		DialTimeout: dialTimeout, MetadataTopics: l.transport.MetadataTopics,
		Context: ctx,
	}
	type answer struct {
		broker string
		err    error
	}
	answers := make(chan answer, len(l.brokers))
	var askers sync.WaitGroup
	defer func() {
		cancel()
		askers.Wait()
		probe.CloseIdleConnections()
	}()
	for _, broker := range l.brokers {
		askers.Go(func() {
			client := kafka.Client{Addr: kafka.TCP(broker), Transport: probe, Timeout: requestTimeout}
			_, err := client.Metadata(ctx, &kafka.MetadataRequest{})
			answers <- answer{broker, err}
		})
	}
	var failure error
	for range l.brokers {
		got := <-answers
		if got.err == nil {
			l.seed.address.Store(&got.broker)
			l.seed.trusted.Store(true)
			return nil
		}
		if failure == nil || !passing(got.err) { // a refusal says more than silence does
			failure = got.err
		}
	}
	return failure
}

// seedFirst lists the brokers in the order in which a group member tries them.
func (l *Log) seedFirst() []string {
	first := l.seed.String()
	others := slices.DeleteFunc(slices.Clone(l.brokers), func(broker string) bool { return broker == first })
	return append([]string{first}, others...)
}
