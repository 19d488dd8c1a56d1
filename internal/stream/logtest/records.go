package logtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
)

// Noise returns bytes that do not compress, the same on every run.
func Noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // never fails
	return b
}

func numbered(key string, n int) []stream.Record {
	values := make([]string, n)
	for i := range values {
		values[i] = strconv.Itoa(i)
	}
	return Keyed(key, values...)
}

func recordsComeBackUnchanged(t *testing.T, s store) {
	const key = "r\x00und \xff"
	want := []stream.Record{
		{Topic: Topic, Key: key, Value: []byte("plain")},
		{Topic: Topic, Key: key},
		{Topic: Topic, Key: key, Value: []byte{}, Headers: []stream.Header{{Name: "empty"}, {Value: "nameless"}}},
		{Topic: Topic, Key: key, Value: Noise(300), Headers: []stream.Header{{Name: "id", Value: "1"}, {Name: "id", Value: "\xfe"}}},
	}
	keyless := []stream.Record{{Topic: OtherTopic, Value: []byte("no key")}}
	log := s.open(t)
	Must(t, log.Append(t.Context(), nil))
	Must(t, log.Append(t.Context(), slices.Concat(want, keyless)))

	Same(t, ReadAll(t, log, Topic), want)
	Same(t, scan(t, log, Topic, key), want)
	Same(t, scan(t, log, Topic, "r"), nil)
	Same(t, ReadAll(t, log, OtherTopic), keyless)
	Same(t, scan(t, log, OtherTopic, ""), keyless)
}

func readStartsAtAnyOffset(t *testing.T, s store) {
	log, want := s.open(t), numbered("k", 6)
	Must(t, log.Append(t.Context(), want[:4]))
	Must(t, log.Append(t.Context(), want[4:]))
	p := Holding(t, log)
	for offset := range int64(6) {
		Same(t, readRange(t, log, p, offset, 6), want[offset:])
		var scanned []stream.Record
		Must(t, log.ScanFrom(t.Context(), Topic, "k", offset, func(r stream.Record) error {
			scanned = append(scanned, r)
			return nil
		}))
		Same(t, scanned, want[offset:])
	}
}

func longAppendIsReadInOrderInPieces(t *testing.T, s store) {
	// The values compress well, so a batch must be bounded by what it expands to.
	log, want := s.open(t), numbered("k", 400)
	for i := range want {
		want[i].Value = append(want[i].Value, make([]byte, 50_000)...)
	}
	Must(t, log.Append(t.Context(), want))

	batch, err := log.Read(t.Context(), Holding(t, log), 0)
	Must(t, err)
	if batch.Next > 200 || batch.End != 400 {
		t.Errorf("one Read reached offset %d of %d, want a few MiB of the 400 records", batch.Next, batch.End)
	}
	Same(t, ReadAll(t, log, Topic), want)
	Same(t, scan(t, log, Topic, "k"), want)
}

func largestRecordFits(t *testing.T, s store) {
	log, want := s.open(t), Keyed("k", "before", "", "after")
	want[0].Value = Noise(900_000)
	want[1].Value = Noise(stream.MaxRecordBytes - len("k"))
	Must(t, log.Append(t.Context(), want))
	Same(t, ReadAll(t, log, Topic), want)
}

func oversizedRecordStoresNothing(t *testing.T, s store) {
	log := s.open(t)
	oversized := stream.Record{Topic: OtherTopic, Key: "k", Value: make([]byte, stream.MaxRecordBytes)}
	if err := log.Append(t.Context(), append(Keyed("k", "small"), oversized)); !errors.Is(err, stream.ErrTooLarge) {
		t.Errorf("Append = %v, want ErrTooLarge", err)
	}
	Same(t, ReadAll(t, log, Topic), nil)
	Same(t, ReadAll(t, log, OtherTopic), nil)
}

func concurrentAppendsKeepTheirOrder(t *testing.T, s store) {
	const writers, each = 6, 10
	logs := []stream.Log{s.open(t), s.open(t)}
	var group errgroup.Group
	for w := range writers {
		group.Go(func() error {
			for pair := range slices.Chunk(numbered(strconv.Itoa(w), each), 2) {
				if err := logs[w%2].Append(t.Context(), pair); err != nil {
					return err
				}
			}
			return nil
		})
	}
	Must(t, group.Wait())
	for w := range writers {
		Same(t, scan(t, logs[0], Topic, strconv.Itoa(w)), numbered(strconv.Itoa(w), each))
	}
	if got := len(ReadAll(t, logs[1], Topic)); got != writers*each {
		t.Errorf("the topic holds %d records, want %d", got, writers*each)
	}
}

func earlierTopicIsStoredFirst(t *testing.T, s store) {
	log := s.open(t)
	Must(t, log.Append(t.Context(), Keyed("k", "first")))
	p := Holding(t, log)
	slow := stream.Record{Topic: OtherTopic, Key: "k", Value: Noise(2 << 20)}
	appended := make(chan error, 1)
	go func() {
		appended <- log.Append(t.Context(), slices.Concat([]stream.Record{slow}, Keyed("k", "second"), []stream.Record{slow}))
	}()
	_, err := log.Read(t.Context(), p, 1)
	Must(t, err)
	Same(t, ReadAll(t, log, OtherTopic), []stream.Record{slow, slow})
	Must(t, <-appended)
}

func prefixesAreKeptApart(t *testing.T, s store) {
	a, b := s.openPrefix(t, "a"), s.openPrefix(t, "b")
	Must(t, a.Append(t.Context(), Keyed("k", "of a")))
	Must(t, b.Append(t.Context(), Keyed("k", "of b")))
	Same(t, ReadAll(t, a, Topic), Keyed("k", "of a"))
	Same(t, scan(t, b, Topic, "k"), Keyed("k", "of b"))

	member := Join(t, a, Topic)
	Must(t, member.Claims(t, 1)[0].Commit(t.Context(), 1))
	if got := committed(t, b, group); slices.Max(got) != 0 {
		t.Errorf("a commit under one prefix shows under another: %v", got)
	}
}

func readWakesForAnAppend(t *testing.T, s store) {
	log := s.open(t)
	Must(t, log.Append(t.Context(), Keyed("k", "first")))
	p := Holding(t, log)
	for i, writer := range []stream.Log{log, s.open(t)} {
		want := Keyed("k", fmt.Sprint("from handle ", i))
		appended := make(chan error, 1)
		go func() { appended <- writer.Append(t.Context(), want) }()
		batch, err := log.Read(t.Context(), p, int64(1+i))
		Must(t, errors.Join(err, <-appended))
		Same(t, batch.Records, want)
	}
}

func readOutsideTheLogIsLostHistory(t *testing.T, s store) {
	log := s.open(t)
	for _, offset := range []int64{-1, 1} {
		if _, err := log.Read(t.Context(), stream.Partition{Topic: Topic}, offset); !errors.Is(err, stream.ErrHistoryLost) {
			t.Errorf("Read of an empty topic at %d = %v, want ErrHistoryLost", offset, err)
		}
	}
}

func cancelEndsEveryCall(t *testing.T, s store) {
	log := s.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	waiting := make(chan error, 1)
	go func() {
		_, err := log.Read(ctx, stream.Partition{Topic: OtherTopic}, 0)
		waiting <- err
	}()
	Must(t, log.Append(ctx, Keyed("k", "for another topic")))
	cancel()

	_, endsErr := log.Ends(ctx, Topic)
	_, committedErr := log.Committed(ctx, group, Topic)
	for call, err := range map[string]error{
		"Read":      <-waiting,
		"Append":    log.Append(ctx, Keyed("k", "late")),
		"Scan":      log.Scan(ctx, Topic, "k", func(stream.Record) error { return nil }),
		"Ends":      endsErr,
		"Committed": committedErr,
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s = %v, want context.Canceled", call, err)
		}
	}
	Must(t, log.Join(ctx, group, []string{Topic}, func(context.Context, stream.Claim) error { return nil }))
}

func scanIgnoresWhatVisitAppends(t *testing.T, s store) {
	log, want := s.open(t), numbered("k", 3)
	Must(t, log.Append(t.Context(), want))
	var got []stream.Record
	Must(t, log.Scan(t.Context(), Topic, "k", func(r stream.Record) error {
		got = append(got, r)
		Same(t, scan(t, log, Topic, "absent"), nil)
		return log.Append(t.Context(), []stream.Record{r})
	}))
	Same(t, got, want)
	Same(t, scan(t, log, Topic, "k"), slices.Concat(want, want))
}

func scanStopsAtAnError(t *testing.T, s store) {
	log := s.open(t)
	Must(t, log.Append(t.Context(), numbered("k", 3)))
	enough, visits := errors.New("enough"), 0
	err := log.Scan(t.Context(), Topic, "k", func(stream.Record) error {
		visits++
		return enough
	})
	if !errors.Is(err, enough) || visits != 1 {
		t.Errorf("Scan = %v after %d visits, want visit's error after 1", err, visits)
	}
}
