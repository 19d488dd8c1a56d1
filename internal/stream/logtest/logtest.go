// Package logtest is the behaviour suite that every stream.Log must pass, and
// the helpers that it shares with each back end's own tests.
package logtest

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoreline/scoreline/internal/stream"
)

// The topics that the suite uses.
const (
	Topic      = "facts"
	OtherTopic = "results"
)

// Opener opens a handle on one test's store, with Topic and OtherTopic in it.
// Handles that are opened with the same prefix see the same topics.
type Opener func(prefix string) (stream.Log, error)

// Run tests the logs of a back end. Each call of newStore provides an empty
// store, which lasts until the end of the test that it is given.
func Run(t *testing.T, newStore func(*testing.T) Opener) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, store){
		"RecordsComeBackUnchanged":        recordsComeBackUnchanged,
		"ReadStartsAtAnyOffset":           readStartsAtAnyOffset,
		"LongAppendIsReadInOrderInPieces": longAppendIsReadInOrderInPieces,
		"LargestRecordFits":               largestRecordFits,
		"OversizedRecordStoresNothing":    oversizedRecordStoresNothing,
		"ConcurrentAppendsKeepTheirOrder": concurrentAppendsKeepTheirOrder,
		"EarlierTopicIsStoredFirst":       earlierTopicIsStoredFirst,
		"PrefixesAreKeptApart":            prefixesAreKeptApart,
		"ReadWakesForAnAppend":            readWakesForAnAppend,
		"ReadOutsideTheLogIsLostHistory":  readOutsideTheLogIsLostHistory,
		"CancelEndsEveryCall":             cancelEndsEveryCall,
		"ScanIgnoresWhatVisitAppends":     scanIgnoresWhatVisitAppends,
		"ScanStopsAtAnError":              scanStopsAtAnError,
		"LoneMemberClaimsEverything":      loneMemberClaimsEverything,
		"CommitsSurviveReopening":         commitsSurviveReopening,
		"CommitFailsAfterLeaving":         commitFailsAfterLeaving,
		"StoppingWorkMayStillCommit":      stoppingWorkMayStillCommit,
		"FinishedWorkDisturbsNoOther":     finishedWorkDisturbsNoOther,
		"FailingWorkEndsJoin":             failingWorkEndsJoin,
		"AnyAppendsMatchTheModel":         anyAppendsMatchTheModel,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, store(newStore(t)))
		})
	}
}

type store Opener

// open returns a handle on the usual prefix, closed at the end of the test.
func (s store) open(t *testing.T) stream.Log {
	t.Helper()
	return s.openPrefix(t, "main")
}

func (s store) openPrefix(t *testing.T, prefix string) stream.Log {
	t.Helper()
	log, err := s(prefix)
	Must(t, err)
	t.Cleanup(func() { Must(t, log.Close()) })
	return log
}

// T is what the helpers need of a *testing.T or a *rapid.T.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// Must ends the test if err is not nil.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Keyed returns a record of Topic for each value.
func Keyed(key string, values ...string) []stream.Record {
	records := make([]stream.Record, len(values))
	for i, v := range values {
		records[i] = stream.Record{Topic: Topic, Key: key, Value: []byte(v)}
	}
	return records
}

// ReadAll returns what a topic holds, one partition after another, and checks
// the offsets of every batch on the way.
func ReadAll(t T, log stream.Log, topic string) []stream.Record {
	t.Helper()
	var records []stream.Record
	for index, end := range endsOf(t, log, topic) {
		records = append(records, readRange(t, log, stream.Partition{Topic: topic, Index: index}, 0, end)...)
	}
	return records
}

// Same ends the test unless the records are equal but for their offsets.
func Same(t T, got, want []stream.Record) {
	t.Helper()
	// Values compare as strings, which spares cmp a walk over every byte.
	values := cmp.Transformer("string", func(b []byte) string { return string(b) })
	if len(got) == 0 && len(want) == 0 {
		return
	}
	if diff := cmp.Diff(want, got, values, cmpopts.IgnoreFields(stream.Record{}, "Offset")); diff != "" {
		t.Fatalf("records differ (-want +got):\n%.4000s", diff)
	}
}

// Holding returns the first partition of Topic that is not empty.
func Holding(t T, log stream.Log) stream.Partition {
	t.Helper()
	for index, end := range endsOf(t, log, Topic) {
		if end > 0 {
			return stream.Partition{Topic: Topic, Index: index}
		}
	}
	t.Fatalf("topic %s is empty", Topic)
	return stream.Partition{}
}

func endsOf(t T, log stream.Log, topic string) []int64 {
	t.Helper()
	ends, err := log.Ends(t.Context(), topic)
	Must(t, err)
	return ends
}

func readRange(t T, log stream.Log, p stream.Partition, offset, end int64) []stream.Record {
	t.Helper()
	var records []stream.Record
	for offset < end {
		batch, err := log.Read(t.Context(), p, offset)
		Must(t, err)
		if batch.Next <= offset || batch.Next > batch.End || batch.End < end {
			t.Fatalf("%v: Next is %d and End %d after offset %d of %d", p, batch.Next, batch.End, offset, end)
		}
		for _, r := range batch.Records {
			if r.Offset < offset || r.Offset >= batch.Next {
				t.Fatalf("%v: read offset %d, want one from %d and below %d", p, r.Offset, offset, batch.Next)
			}
			offset = r.Offset + 1
		}
		offset = batch.Next
		records = append(records, batch.Records...)
	}
	return records
}

func scan(t T, log stream.Log, topic, key string) []stream.Record {
	t.Helper()
	var records []stream.Record
	Must(t, log.Scan(t.Context(), topic, key, func(r stream.Record) error {
		records = append(records, r)
		return nil
	}))
	return records
}
