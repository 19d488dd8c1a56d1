// Package kafkatest gives tests a real Kafka broker.
package kafkatest

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/kafkabroker"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

var shared = sync.OnceValues(func() (*kafkabroker.Broker, error) {
	return kafkabroker.Start(context.Background(), brokerConfig())
})

// Broker returns the address of this test binary's broker, and starts it on the
// first call. It needs no TestMain: the broker and its folder go when the
// process does. Tests share it, so each should take a Prefix.
func Broker(tb testing.TB) string {
	tb.Helper()
	return start(tb).Addr
}

func start(tb testing.TB) *kafkabroker.Broker {
	tb.Helper()
	testenv.Require(tb, "java", "mvn")
	broker, err := shared()
	if err != nil {
		tb.Fatal(err)
	}
	return broker
}

// Prefix returns a topic prefix, of [a-z0-9_], that no other call returns.
func Prefix(tb testing.TB) string {
	tb.Helper()
	prefix := "test_" + strings.ToLower(rand.Text()[:12])
	tb.Logf("topic prefix: %s", prefix)
	return prefix
}
