package live

import (
	"context"
	"path/filepath"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

func TestMain(m *testing.M) {
	chdb.Main()
	m.Run()
}

// backEnds starts a log and a ClickHouse.
func backEnds(t *testing.T) (stream.Log, *clickhouse.Store) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	engine, err := chdb.Start(ctx, t.TempDir(), t.Output())
	logtest.Must(t, err)
	t.Cleanup(func() { _ = engine.Close() })
	store, err := clickhouse.Open(ctx, clickhouse.Config{Writer: engine.Endpoint().Writer, Reader: engine.Endpoint().Reader, Database: "d"})
	logtest.Must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	log, err := locallog.Open(ctx, filepath.Join(t.TempDir(), "topics.db"), "d")
	logtest.Must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log, store
}

func TestANewHubHasStandingsThatClickHouseStillLacks(t *testing.T) {
	ctx := t.Context()
	log, store := backEnds(t)
	result := schemas.Result{Contest: "c", Standings: &schemas.Standings{Run: schemas.MainRun, Shown: true, Offset: 7}}
	logtest.Must(t, result.Seal())
	record, err := stream.Event(schemas.TopicResults, result.Contest, result.ID, &result)
	logtest.Must(t, err)
	logtest.Must(t, log.Append(ctx, []stream.Record{record}))

	hub, err := Open(ctx, log, store, presenters, zap.NewNop())
	logtest.Must(t, err)
	visible, err := hub.See(access.Grant{Role: access.Organiser}, Query{Contest: "c"})
	logtest.Must(t, err)
	if got := visible.Standings().Offset; got != 7 {
		t.Errorf("the standings are at offset %d, want 7", got)
	}
}
