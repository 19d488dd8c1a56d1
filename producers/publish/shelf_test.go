package publish_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// countingLog counts the records that ScanFrom visits.
type countingLog struct {
	stream.Log
	visits int
}

func (l *countingLog) ScanFrom(ctx context.Context, topic, key string, offset int64, visit func(stream.Record) error) error {
	return l.Log.ScanFrom(ctx, topic, key, offset, func(r stream.Record) error {
		l.visits++
		return visit(r)
	})
}

func history(count int) (facts []schemas.Fact) {
	for i := range count {
		facts = append(facts, schemas.Fact{Contest: "c", Track: "lab", Kind: "work", Data: []byte(strconv.Itoa(i))})
	}
	return facts
}

func TestAShelvedContestReadsOnlyWhatIsNew(t *testing.T) {
	log := &countingLog{Log: stagetest.NewLog(t)}
	stagetest.Append(t, log, schemas.TopicSubmissions, history(50)...)
	stagetest.Append(t, log, schemas.TopicFacts, history(50)...)
	var shelf publish.Shelf
	state := func(data string) (changed bool, err error) {
		err = shelf.Use(t.Context(), log, registry, "c", "", func(c *publish.Contest) error {
			err := errors.Join(c.Publish(t.Context(), fact("s", data)), c.Retry(t.Context(), ""))
			changed = c.Changed()
			return err
		})
		return changed, err
	}
	_, err := state(`"A"`)
	logtest.Must(t, err)
	logtest.Must(t, open(t, log.Log).Publish(t.Context(), fact("s", `"B"`)))
	log.visits = 0
	for _, fresh := range []bool{true, false} {
		changed, err := state(`"A"`)
		logtest.Must(t, err)
		want.Equal(t, changed, fresh)
	}
	want.Equal(t, log.visits, 3)
	current, _ := open(t, log).Current("s")
	want.Equal(t, current.Seq, 3)

	logtest.Must(t, open(t, log).Set(t.Context(), schemas.KindSettings, schemas.Settings{Removed: true}))
	if _, err := state(`"C"`); !errors.Is(err, publish.ErrNoContest) {
		t.Errorf("a contest that was removed meanwhile gave %v", err)
	}
}

func TestAShelfKeepsNoTrackThatWasOnlyAskedFor(t *testing.T) {
	log := stagetest.NewLog(t)
	var shelf publish.Shelf
	for _, track := range []string{"lab", "repair"} {
		logtest.Must(t, shelf.Use(t.Context(), log, registry, "c", track, func(*publish.Contest) error { return nil }))
	}
}

func TestRetryGoesOnFromAnEarlierSearch(t *testing.T) {
	log := &countingLog{Log: stagetest.NewLog(t)}
	errored, err := publish.Fact(schemas.KindAnswer, schemas.Answer{Key: "k", Status: schemas.Errored})
	logtest.Must(t, err)
	errored.Contest, errored.Track, errored.Task = "c", "lab", "t"
	stagetest.Append(t, log, schemas.TopicFacts, slices.Insert(history(1000), 0, errored)...)
	logtest.Must(t, open(t, log).Retry(t.Context(), "another task"))
	wantStated(t, log)
	log.visits = 0
	for range 2 {
		logtest.Must(t, open(t, log).Retry(t.Context(), "t"))
	}
	wantStated(t, log, `1:{"attempt":1}`)
	want.Equal(t, log.visits, 1) // the retry itself
}
