// Package stagetest runs stages and producers on a real local log, for tests.
package stagetest

import (
	"context"
	"path/filepath"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/schemas"
)

// NewLog returns an empty log that lasts until the end of the test.
func NewLog(t *testing.T) stream.Log {
	t.Helper()
	log, err := locallog.Open(t.Context(), filepath.Join(t.TempDir(), "log.db"), "test")
	logtest.Must(t, err)
	t.Cleanup(func() { logtest.Must(t, log.Close()) })
	return log
}

// Running is a stage at work, as if in a process of its own.
type Running struct {
	// Await returns nil once the stage has caught up, or else why it gave up.
	Await func() error
	// Stop returns once the stage has stopped. The end of the test calls it too.
	Stop func()
}

// Start runs a stage, and retries its passing failures for ever.
func Start(t *testing.T, log stream.Log, stage stream.Stage) Running {
	t.Helper()
	runner := stream.NewRunner(log, zap.NewNop(), 0)
	ctx, cancel := context.WithCancelCause(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		cancel(runner.Run(ctx, stage))
	}()
	stop := func() {
		cancel(nil)
		<-done
	}
	t.Cleanup(stop)
	return Running{Stop: stop, Await: func() error { return runner.Await(ctx, stage) }}
}

// Drain runs a stage until it has caught up, and stops it.
func Drain(t *testing.T, log stream.Log, stage stream.Stage) {
	t.Helper()
	running := Start(t, log, stage)
	defer running.Stop()
	logtest.Must(t, running.Await())
}

// Append seals facts, and writes them to a topic.
func Append(t *testing.T, log stream.Log, topic string, facts ...schemas.Fact) {
	t.Helper()
	var records []stream.Record
	for _, fact := range facts {
		logtest.Must(t, fact.Seal())
		record, err := stream.Event(topic, fact.Contest, fact.ID, &fact)
		logtest.Must(t, err)
		records = append(records, record)
	}
	logtest.Must(t, log.Append(t.Context(), records))
}

// Events decodes all that a topic holds.
func Events[E any](t *testing.T, log stream.Log, topic string, decode func([]byte) (E, error)) []E {
	t.Helper()
	var events []E
	for _, record := range logtest.ReadAll(t, log, topic) {
		event, err := decode(record.Value)
		logtest.Must(t, err)
		events = append(events, event)
	}
	return events
}

// DeadLetters returns the log's dead letters in order.
func DeadLetters(t *testing.T, log stream.Log) []schemas.DeadLetter {
	t.Helper()
	return Events(t, log, schemas.TopicDeadLetters, schemas.DecodeDeadLetter)
}
