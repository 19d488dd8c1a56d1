package clickhouse

import (
	"errors"
	"fmt"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

func sheetsOf(t *testing.T, store *Store, standings *schemas.Standings, entrant string) (sheets []string) {
	t.Helper()
	tasks, err := store.Tasks(t.Context(), gradingtest.Contest, standings, entrant)
	want.NoError(t, err)
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			sheets = append(sheets, fmt.Sprint(task.ID, " ", sheet.Entrant, " ", sheet.Score.Points))
		}
	}
	return sheets
}

func TestReadersGetTheResultsBehindTheirOwnStandings(t *testing.T) {
	t.Parallel()
	store, topics := open(t, newConfig(overHTTP)), stagetest.NewLog(t)
	board := func(run string, facts ...schemas.Fact) *schemas.Standings {
		fill(t, store, graded(t, topics, facts...))
		standings, err := store.Board(t.Context(), gradingtest.Contest, run, "")
		want.NoError(t, err)
		return standings
	}
	first := board("", gradingtest.Points("a", "ada", 1), gradingtest.Points("a", "o'bob", 2))
	second := board("", gradingtest.Points("a", "ada", 4), gradingtest.Points("b", "o'bob", 1))
	want.Equal(t, sheetsOf(t, store, first, ""), []string{"a ada 1", "a o'bob 2"})
	want.Equal(t, sheetsOf(t, store, second, ""), []string{"a ada 5", "a o'bob 2", "b o'bob 1"})
	want.Equal(t, sheetsOf(t, store, second, "ada"), []string{"a ada 5"})

	promoted := board("",
		gradingtest.Version(schemas.KindRun, schemas.RunSlot("double"), 1, schemas.Run{Name: "double", Rules: map[string]string{"weight": "2"}}),
		gradingtest.Version(schemas.KindSettings, schemas.KindSettings, 2, schemas.Settings{Promoted: []string{"double"}}))
	want.Equal(t, sheetsOf(t, store, promoted, "ada"), []string{"a ada 10"})
	if _, err := store.Board(t.Context(), gradingtest.Contest, "absent", ""); !errors.Is(err, ErrNoStandings) {
		t.Errorf("an absent run gives %v", err)
	}
}

func TestAnUnreadableRecordIsADeadLetterUntilItIsClosed(t *testing.T) {
	t.Parallel()
	store, topics := open(t, newConfig(overHTTP)), stagetest.NewLog(t)
	lettersAfter := func(record stream.Record) []schemas.DeadLetter {
		want.NoError(t, topics.Append(t.Context(), []stream.Record{record}))
		fill(t, store, topics)
		fill(t, store, topics) // for the letters that the sink itself wrote
		letters, err := store.DeadLetters(t.Context(), "")
		want.NoError(t, err)
		return letters
	}
	letters := lettersAfter(stream.Record{Topic: schemas.TopicResults, Key: "cup", Value: []byte(`{"v":1}`)})
	if len(letters) != 1 || letters[0].Stage != "sink" || letters[0].Excerpt != `{"v":1}` {
		t.Fatalf("letters = %+v", letters)
	}
	letters[0].V, letters[0].Closed = schemas.FormatVersion, "dismissed"
	closing, err := stream.Event(schemas.TopicDeadLetters, "", letters[0].ID, letters[0])
	want.NoError(t, err)
	want.Equal(t, lettersAfter(closing), nil)
}

func TestADatabaseKeepsToOneLogAndOneRelease(t *testing.T) {
	t.Parallel()
	config := newConfig(overHTTP)
	first, second := open(t, config), open(t, config)
	want.NoError(t, first.Bind(t.Context(), "ours"))
	if err := second.Bind(t.Context(), "theirs"); !errors.Is(err, ErrOtherLog) {
		t.Errorf("a second log gives %v", err)
	}
	want.Equal(t, first.Replaced(t.Context()), false)
	want.NoError(t, second.Reset(t.Context()))
	want.Equal(t, first.Replaced(t.Context()), true)
	want.NoError(t, second.Bind(t.Context(), "theirs"))

	want.NoError(t, second.record(t.Context(), map[string]string{metaSchema: "999"}))
	_, err := Open(t.Context(), config)
	want.Error(t, err, "from a newer release")
}

func TestAMalformedDSNIsNotQuoted(t *testing.T) {
	for _, dsn := range []string{"user:secret", "http://user:se/cret@host", "http://user:12?secret@host", "http://user:%secret@host"} {
		if _, err := (Config{}).options(dsn); !errors.Is(err, errDSN) {
			t.Errorf("%s gives %v", dsn, err)
		}
	}
}
