package clickhouse

import (
	"context"
	"crypto/rand"
	"log"
	"os"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

// overHTTP and native are DSNs of the one engine that the tests share.
var overHTTP, native string

func TestMain(m *testing.M) {
	chdb.Main()
	dir, err := os.MkdirTemp("", "sink")
	if err != nil {
		log.Fatal(err)
	}
	engine, dsn, err := chdb.StartNative(context.Background(), dir, os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	defer engine.Close()
	overHTTP, native = engine.Endpoint().Writer, dsn
	m.Run()
}

func newConfig(dsn string) Config {
	return Config{Writer: dsn, Reader: dsn, Database: "test_" + rand.Text()}
}

func open(t *testing.T, config Config) *Store {
	t.Helper()
	store, err := Open(t.Context(), config)
	want.NoError(t, err)
	t.Cleanup(func() { want.NoError(t, store.Close()) })
	return store
}

// graded adds facts to a log, with their results.
func graded(t *testing.T, topics stream.Log, facts ...schemas.Fact) stream.Log {
	t.Helper()
	stagetest.Append(t, topics, schemas.TopicFacts, facts...)
	stagetest.Drain(t, topics, grade.Stage(topics, gradingtest.Registry(), zap.NewNop()))
	return topics
}

// fill runs the sink, and records the sizes of the tables at once.
func fill(t *testing.T, store *Store, topics stream.Log) {
	t.Helper()
	stagetest.Drain(t, topics, store.Stage())
	store.census.take()
}
