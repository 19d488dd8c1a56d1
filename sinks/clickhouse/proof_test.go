package clickhouse

import (
	"errors"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
)

func wantUnsound(t *testing.T, err error, reason string) {
	t.Helper()
	if want.Error(t, err, reason); !errors.As(err, new(UnsoundError)) {
		t.Errorf("%v would not have the database refilled", err)
	}
}

func TestLostRowsFailTheProofUntilARefill(t *testing.T) {
	t.Parallel()
	store := open(t, newConfig(overHTTP))
	topics := graded(t, stagetest.NewLog(t), gradingtest.Points("a", "ada", 1), gradingtest.Points("a", "bob", 2))
	fill(t, store, topics)
	for _, c := range []struct{ statement, undo, reason string }{
		{"RENAME TABLE stored_heads TO aside", "RENAME TABLE aside TO stored_heads", "is damaged"},
		{"EXCHANGE TABLES stored_sheets AND no_sheets", "EXCHANGE TABLES stored_sheets AND no_sheets", "has lost rows of stored_sheets"},
		{"TRUNCATE TABLE stored_marks", "", "is behind"},
	} {
		want.NoError(t, store.writer.Exec(t.Context(), "CREATE TABLE IF NOT EXISTS no_sheets AS stored_sheets"))
		want.NoError(t, store.Prove(t.Context(), topics))
		want.NoError(t, store.writer.Exec(t.Context(), c.statement))
		wantUnsound(t, store.Prove(t.Context(), topics), c.reason)
		if c.undo != "" {
			want.NoError(t, store.writer.Exec(t.Context(), c.undo))
		}
	}
	want.NoError(t, store.Reset(t.Context()))
	fill(t, store, topics)
	want.NoError(t, store.Prove(t.Context(), topics))
	standings, err := store.Board(t.Context(), gradingtest.Contest, "", "")
	want.NoError(t, err)
	want.Equal(t, sheetsOf(t, store, standings, ""), []string{"a ada 1", "a bob 2"})
}

func TestOnlyTheLogThatFilledADatabaseProvesIt(t *testing.T) {
	t.Parallel()
	store := open(t, newConfig(overHTTP))
	topics := graded(t, stagetest.NewLog(t), gradingtest.Points("a", "ada", 1))
	fill(t, store, topics)
	want.NoError(t, store.Prove(t.Context(), graded(t, topics, gradingtest.Points("a", "bob", 1))))

	restored := stagetest.NewLog(t)
	wantUnsound(t, store.Prove(t.Context(), restored), "holds events that the topics do not")
	regrown := graded(t, restored, gradingtest.Points("a", "eve", 1))
	wantUnsound(t, store.Prove(t.Context(), regrown), "holds events that the topics do not")
}
