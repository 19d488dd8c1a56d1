package dedup

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// picky is a contest that only judges the kinds of its facts.
type picky struct{ grading.Contest }

func (picky) Add(fact schemas.Fact) ([]string, error) {
	switch fact.Kind {
	case "unwanted":
		return nil, errors.New("the kind is unwanted")
	case "explosive":
		panic("a bug in the track")
	}
	return nil, nil
}

var registry = grading.Registry{{Name: "picky", ReadLine: readLine, NewContest: func() grading.Contest { return picky{} }}}

// readLine takes "CONTEST:KIND:DATA".
func readLine(text []byte) (schemas.Fact, error) {
	parts := strings.SplitN(string(text), ":", 3)
	switch len(parts) {
	case 1:
		return schemas.Fact{}, grading.ErrForeign
	case 2:
		return schemas.Fact{Contest: parts[0]}, errors.New("the line is cut off")
	}
	return schemas.Fact{Contest: parts[0], Track: "picky", Kind: parts[1], Data: []byte(parts[2])}, nil
}

func line(contest, kind string, n int) string {
	return fmt.Sprintf(`%s:%s:{"a":1,"b":%d}`, contest, kind, n)
}

func audit(text string, headers ...stream.Header) stream.Record {
	return stream.Record{Topic: schemas.TopicAudit, Value: []byte(text), Headers: headers}
}

func submission(track, kind string) stream.Record {
	return stream.Record{
		Topic: schemas.TopicSubmissions,
		Value: fmt.Appendf(nil, `{"v":1,"id":"made up","contest":"c","track":%q,"kind":%q,"data":{}}`, track, kind),
	}
}

// process passes records through a new stage, and returns all facts so far.
func process(t *testing.T, log stream.Log, records ...stream.Record) []schemas.Fact {
	t.Helper()
	logtest.Must(t, log.Append(t.Context(), records))
	stagetest.Drain(t, log, Stage(log, registry))
	return stagetest.Events(t, log, schemas.TopicFacts, schemas.DecodeFact)
}

func TestRepeatsAreDroppedEvenAfterARestart(t *testing.T) {
	log, first := stagetest.NewLog(t), line("r", "ping", 1)
	respelt := ` r:ping:{ "b":1, "a":1 }` + "\r\n"
	facts := process(t, log, audit(first), audit(first, stream.Header{Name: schemas.HeaderSource, Value: "copy:9"}), audit(respelt))
	if len(facts) != 1 {
		t.Fatalf("facts = %+v, want 1", facts)
	}
	if facts = process(t, log, audit(first), audit(line("r", "ping", 2))); len(facts) != 2 || facts[0].ID == facts[1].ID {
		t.Errorf("facts after a restart = %+v, want 2 that differ", facts)
	}
}

func TestFactsAreKeyedByContestWhateverTheRecordsKey(t *testing.T) {
	log, keyed := stagetest.NewLog(t), audit(line("two", "ping", 1))
	keyed.Key = "anything"
	facts := process(t, log, audit(line("one", "ping", 1)), keyed,
		audit(line("one", "ping", 1), stream.Header{Name: schemas.HeaderContest, Value: "three"}))
	var keys []string
	for i, record := range logtest.ReadAll(t, log, schemas.TopicFacts) {
		keys = append(keys, record.Key)
		if record.Key != facts[i].Contest || record.Header(schemas.HeaderID) != facts[i].ID {
			t.Errorf("key %q and headers %v do not match %+v", record.Key, record.Headers, facts[i])
		}
	}
	if want := []string{"one", "two", "three"}; !slices.Equal(keys, want) {
		t.Errorf("keys = %q, want %q", keys, want)
	}
}

func TestForeignLinesArePassedOver(t *testing.T) {
	log := stagetest.NewLog(t)
	facts := process(t, log, audit("INFO started"), audit(""),
		audit(line("r", "ping", 1), stream.Header{Name: schemas.HeaderSource, Value: "a.jsonl:5"}))
	if len(facts) != 1 || facts[0].Source != "a.jsonl:5" || string(facts[0].Data) != `{"a":1,"b":1}` {
		t.Errorf("facts = %+v, want only the audit line, with its source and payload", facts)
	}
	if letters := stagetest.DeadLetters(t, log); len(letters) > 0 {
		t.Errorf("dead letters = %+v, want none", letters)
	}
}

func TestBadRecordIsADeadLetterAndTheNextIsUsed(t *testing.T) {
	for reason, test := range map[string]struct {
		record  stream.Record
		contest string
	}{
		"cut off":            {audit("r:pi"), "r"},
		"contest is missing": {audit(line("", "ping", 1)), ""},
		"data":               {audit("r:ping:{"), "r"},
		"not a fact":         {stream.Record{Topic: schemas.TopicSubmissions, Value: []byte("hello")}, ""},
		"no track":           {submission("chess", "move"), "c"},
		"unwanted":           {submission("picky", "unwanted"), "c"},
		"kind is missing":    {submission("picky", ""), "c"},
	} {
		t.Run(reason, func(t *testing.T) {
			log, next := stagetest.NewLog(t), submission("picky", "wanted")
			if test.record.Topic == schemas.TopicAudit {
				next = audit(line("r", "ping", 2))
			}
			test.record.Headers = []stream.Header{{Name: schemas.HeaderSource, Value: "in:3"}}
			if facts := process(t, log, test.record, next); len(facts) != 1 {
				t.Errorf("facts = %+v, want only the good one", facts)
			}
			got := stagetest.DeadLetters(t, log)
			if len(got) != 1 || got[0].Stage != "dedup" || got[0].Source != "in:3" || got[0].Contest != test.contest ||
				!strings.Contains(got[0].Reason, reason) || got[0].Excerpt != string(test.record.Value) {
				t.Errorf("dead letters = %+v, want one from in:3 for contest %q", got, test.contest)
			}
		})
	}
}

func TestSubmissionsIDComesFromItsContent(t *testing.T) {
	facts := process(t, stagetest.NewLog(t), submission("picky", "a"), submission("picky", "b"), submission("picky", "a"))
	if len(facts) != 2 || facts[0].ID == facts[1].ID {
		t.Errorf("facts = %+v, want 2 with different ids", facts)
	}
}

func TestFactThatPanicsItsTrackIsLeftToTheGrader(t *testing.T) {
	if facts := process(t, stagetest.NewLog(t), submission("picky", "explosive"), submission("picky", "a")); len(facts) != 2 {
		t.Errorf("facts = %+v, want both", facts)
	}
}

func TestCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	const limit = 10
	cache := newSeen(stagetest.NewLog(t), limit)
	known := func(n int) bool {
		repeat, err := cache.add(t.Context(), "c", fmt.Sprintf("%032x%032x", n, 0))
		logtest.Must(t, err)
		return repeat
	}
	known(0)
	for n := 1; n <= 20*limit; n++ {
		if known(n) || !known(n-1) || !known(0) {
			t.Fatalf("at id %d: a new id was known, or a recent one was not", n)
		}
		if size := cache.young.Len() + cache.old.Len(); size > 2*limit {
			t.Fatalf("the cache holds %d ids, want at most %d", size, 2*limit)
		}
	}
	if known(1) {
		t.Error("an id that is long out of use is still known")
	}
}

// watchedLog shows each append to a test.
type watchedLog struct {
	stream.Log
	watch func([]stream.Record)
}

func (l watchedLog) Append(ctx context.Context, records []stream.Record) error {
	l.watch(records)
	return l.Log.Append(ctx, records)
}

func TestAFactIsHandedOnAsItsRecordWouldDecode(t *testing.T) {
	var handed atomic.Int32
	log := watchedLog{stagetest.NewLog(t), func(records []stream.Record) {
		for _, record := range records {
			if record.Decoded == nil {
				continue
			}
			handed.Add(1)
			if stored, err := schemas.DecodeFact(record.Value); err != nil || !reflect.DeepEqual(stored, *record.Decoded) {
				t.Errorf("%s was handed on as %+v, %v", record.Value, *record.Decoded, err)
			}
		}
	}}
	source := func(name string) stream.Header { return stream.Header{Name: schemas.HeaderSource, Value: name} }
	facts := process(t, log, audit(line("r", "ping", 1), source("\xff:1")), audit(line("r", "ping", 2), source("<\"\u2028\x01:2")),
		audit("r:ping:{\"b\":1.50,\"a\":\"\xff\\u00e9<\"}"), submission("picky", "ping"))
	if len(facts) != 4 || handed.Load() != 3 {
		t.Errorf("%d of %d facts were handed on, want 3 of 4", handed.Load(), len(facts))
	}
}
