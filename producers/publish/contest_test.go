package publish_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// lenient takes any fact but one that says "bad".
type lenient struct{ grading.Contest }

func (lenient) Add(fact schemas.Fact) ([]string, error) {
	if string(fact.Data) == `"bad"` {
		return nil, errors.New("that is bad")
	}
	return nil, nil
}

func track(name string) grading.Spec {
	return grading.Spec{Name: name, Rules: []grading.Rule{{Name: name + "-rule", Values: []string{"a", "b"}}}, NewContest: func() grading.Contest { return lenient{} }}
}

var registry = grading.Registry{track("lab"), track("repair")}

func open(t *testing.T, log stream.Log) *publish.Contest {
	t.Helper()
	contest, err := publish.Open(t.Context(), log, registry, "c", "lab")
	logtest.Must(t, err)
	return contest
}

func fact(slot, data string) schemas.Fact {
	return schemas.Fact{Kind: "policy", Slot: slot, Data: []byte(data)}
}

// wantStated compares the submissions topic with "seq:data" for each fact.
func wantStated(t *testing.T, log stream.Log, want ...string) {
	t.Helper()
	var got []string
	for _, f := range stagetest.Events(t, log, schemas.TopicSubmissions, schemas.DecodeFact) {
		got = append(got, fmt.Sprintf("%d:%s", f.Seq, f.Data))
	}
	if !slices.Equal(got, want) {
		t.Errorf("stated %q, want %q", got, want)
	}
}

func TestAThenBThenALeavesACurrent(t *testing.T) {
	facts := []schemas.Fact{fact("s", `"A"`), fact("s", `"A"`), fact("s", `"B"`), fact("s", `"A"`)}
	atOnce, inTurn, reopened := stagetest.NewLog(t), stagetest.NewLog(t), stagetest.NewLog(t)
	logtest.Must(t, open(t, atOnce).Publish(t.Context(), facts...))
	contest := open(t, inTurn)
	for _, f := range facts {
		logtest.Must(t, contest.Publish(t.Context(), f))
		logtest.Must(t, open(t, reopened).Publish(t.Context(), f))
	}
	for _, log := range []stream.Log{atOnce, inTurn, reopened} {
		wantStated(t, log, `1:"A"`, `2:"B"`, `3:"A"`)
		if current, ok := open(t, log).Current("s"); !ok || current.Seq != 3 || string(current.Data) != `"A"` {
			t.Errorf("current = %+v, want A as version 3", current)
		}
	}
}

func TestSameDataForAnotherTaskOrEntrantIsANewVersion(t *testing.T) {
	log, first := stagetest.NewLog(t), fact("s", "7")
	second := first
	second.Task = "t"
	third := second
	third.Entrant = "ann"
	logtest.Must(t, open(t, log).Publish(t.Context(), first, second, third))
	wantStated(t, log, "1:7", "2:7", "3:7")
}

func TestFactWithoutASlotIsStatedOnce(t *testing.T) {
	log, spaced := stagetest.NewLog(t), fact("", `{ "b": 2, "a": 1 }`)
	for range 2 {
		logtest.Must(t, open(t, log).Publish(t.Context(), spaced, spaced, fact("", `{"a":1,"b":2}`)))
	}
	wantStated(t, log, `0:{"a":1,"b":2}`)
}

func TestFailedPublishCanBeRepeated(t *testing.T) {
	log, facts := stagetest.NewLog(t), []schemas.Fact{fact("", "1"), fact("s", "2")}
	contest := open(t, log)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if contest.Publish(cancelled, facts...) == nil || contest.Publish(t.Context(), facts[0], fact("", "{")) == nil {
		t.Fatal("a cancelled or invalid Publish succeeded")
	}
	logtest.Must(t, contest.Publish(t.Context(), facts...))
	wantStated(t, log, "0:1", "1:2")
}

func TestContestOfAnotherTrackIsRefused(t *testing.T) {
	log := stagetest.NewLog(t)
	logtest.Must(t, open(t, log).Publish(t.Context(), fact("", "1")))
	if _, err := publish.Open(t.Context(), log, registry, "c", "repair"); err == nil || !strings.Contains(err.Error(), "the lab track") {
		t.Errorf("Open = %v, want an error that names the lab track", err)
	}
}

func TestTheFirstFactThatWasGradedDecidesTheTrack(t *testing.T) {
	log := stagetest.NewLog(t)
	logtest.Must(t, open(t, log).Publish(t.Context(), fact("s", "1")))
	line := schemas.Fact{Contest: "c", Track: "repair", Kind: "line", Data: []byte("2")}
	logtest.Must(t, line.Seal())
	record, err := stream.Event(schemas.TopicFacts, "c", line.ID, &line)
	logtest.Must(t, errors.Join(err, log.Append(t.Context(), []stream.Record{record})))

	contest, err := publish.Open(t.Context(), log, registry, "c", "")
	logtest.Must(t, err)
	if _, held := contest.Current("s"); contest.Track() != "repair" || held {
		t.Errorf("the track is %q, and the other track's fact is held: %v", contest.Track(), held)
	}
}

func TestOneRefusedFactFailsTheCallAndPublishesNothing(t *testing.T) {
	log := stagetest.NewLog(t)
	if err := open(t, log).Publish(t.Context(), fact("", "1"), fact("s", `"bad"`)); !errors.As(err, new(publish.RefusedError)) {
		t.Errorf("Publish = %v, want a refusal", err)
	}
	wantStated(t, log)
}

func TestSettingsFromBeforeTheFirstSubmissionHold(t *testing.T) {
	log := stagetest.NewLog(t)
	early, err := publish.Open(t.Context(), log, registry, "c", schemas.AnyTrack)
	logtest.Must(t, err)
	logtest.Must(t, early.Set(t.Context(), schemas.KindSettings, schemas.Settings{Private: true, Rules: map[string]string{"lab-rule": "b", "repair-rule": "b"}}))
	if _, err := publish.Open(t.Context(), log, registry, "c", ""); !errors.Is(err, publish.ErrNoContest) {
		t.Errorf("settings alone made a contest: %v", err)
	}
	view := open(t, log).View
	if got := fmt.Sprint(view.Settings().Private, view.Settings().Rules, view.Unheeded()); got != "true map[lab-rule:b] [repair-rule]" {
		t.Errorf("the lab has %s", got)
	}
}

func TestOnceSkipsOnlyWhatWasPublishedInFull(t *testing.T) {
	log, failure := stagetest.NewLog(t), errors.New("the disk is full")
	for i, step := range []struct {
		contest, digest string
		outcome         error
		called          bool
	}{
		{"c", "x", failure, true}, {"c", "x", nil, true}, {"c", "y", nil, true}, {"c", "x", nil, false}, {"d", "x", nil, true},
	} {
		called := false
		err := publish.Once(t.Context(), log, step.contest, step.digest, func() error {
			called = true
			return step.outcome
		})
		if called != step.called || !errors.Is(err, step.outcome) {
			t.Errorf("step %d: called = %t, error = %v; want %+v", i, called, err, step)
		}
	}
}

func TestProblemsNameTheFirstFew(t *testing.T) {
	var a, b publish.Problems
	for i := range 4 {
		a.Add(fmt.Sprint("a:", i), errors.New("bad"))
		b.Add(fmt.Sprint("b:", i), errors.New("bad"))
	}
	a.Merge(b)
	if want := "\n  a:0: bad\n  a:1: bad\n  a:2: bad\n  a:3: bad\n  b:0: bad\n  and 3 more"; a.String() != want || a.Count != 8 {
		t.Errorf("%d problems: %q, want 8: %q", a.Count, a, want)
	}
}
