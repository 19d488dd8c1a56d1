package auditlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/rules"
)

// These tests run on synctest's clock, which jumps ahead once all else is idle.

// recorder is a log that notes when each record came.
type recorder struct {
	mu      sync.Mutex
	records []stream.Record
	times   []time.Time
}

func (*recorder) ScanFrom(context.Context, string, string, int64, func(stream.Record) error) error {
	return nil
}

func (*recorder) Scan(context.Context, string, string, func(stream.Record) error) error { return nil }

func (r *recorder) Append(_ context.Context, records []stream.Record) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		r.records, r.times = append(r.records, record), append(r.times, time.Now())
	}
	return nil
}

// after lets time pass, and returns the records that are new.
func (r *recorder) after(length time.Duration) []stream.Record {
	<-time.After(length)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	records := r.records
	r.records = nil
	return records
}

func add(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	logtest.Must(t, err)
	_, err = file.WriteString(text)
	logtest.Must(t, errors.Join(err, file.Close()))
}

func TestFollowLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, log := filepath.Join(t.TempDir(), "audit.log"), &recorder{}
		ctx, interrupt := context.WithCancel(t.Context())
		feed, ended := Follow(ctx, []string{path}, nil, "", t.Logf), make(chan error)
		go func() { ended <- feed.Publish(ctx, log, "c", func([]event.Event) {}) }()
		whole := func(n int) string { return line("r", n) + "\n" }
		// expect takes pairs of an event's number and its line's.
		expect := func(step string, pairs ...int) {
			t.Helper()
			var got, want []string
			for _, record := range log.after(3 * pollInterval) {
				got = append(got, record.Header(schemas.HeaderSource)+" "+string(record.Value))
			}
			for pair := range slices.Chunk(pairs, 2) {
				want = append(want, fmt.Sprintf("%s:%d %s", path, pair[1], line("r", pair[0])))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("%s: got %q, want %q", step, got, want)
			}
		}
		expect("no file yet")
		add(t, path, "\uFEFF"+whole(1)+"another program\n"+line("other", 0)+"\n"+whole(2)[:30])
		expect("half a line waits", 1, 1)
		add(t, path, whole(2)[30:]+line("r", 3))
		expect("a whole object needs no line end", 2, 4, 3, 5)
		add(t, path, "\r\n"+whole(4))
		expect("its end comes later", 4, 6)

		logtest.Must(t, os.Rename(path, path+".1"))
		add(t, path+".1", whole(5))
		expect("renamed, with no successor", 5, 7)
		add(t, path, whole(6))
		expect("the successor", 6, 1)
		add(t, path+".1", whole(7))
		expect("a writer that is slow to move", 7, 8)
		log.after(2 * linger)

		logtest.Must(t, os.WriteFile(path, []byte(whole(8)+whole(9)), 0o600))
		expect("truncated, and longer by the next look", 8, 1, 9, 2)
		logtest.Must(t, os.WriteFile(path, []byte(strings.Repeat("\x00", 1<<17)+whole(10)), 0o600))
		expect("truncated under a writer that kept its position", 10, 1)
		logtest.Must(t, os.Remove(path))
		add(t, path, whole(11)+whole(12)[:30])
		expect("deleted and made again", 11, 1)

		interrupt()
		if err := <-ended; !errors.Is(err, context.Canceled) || feed.Events != 11 || feed.Problems.Count != 0 {
			t.Errorf("ended with %v after %d events and the problems %s", err, feed.Events, feed.Problems)
		}
	})
}

func TestFollowEndsWithPipesAndCompressedFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.gz")
	add(t, path, gzipped(t, line("r", 1)+"\n"))
	feed := Follow(t.Context(), []string{path, "-"}, strings.NewReader(`{"log_context":"audit",`+"\n"+line("r", 2)), "", t.Logf)
	log := &recorder{}
	logtest.Must(t, feed.AwaitRound(t.Context()))
	logtest.Must(t, feed.Publish(t.Context(), log, "c", func([]event.Event) {}))
	if feed.Round != "r" || feed.Events != 2 || len(log.records) != 3 || !strings.Contains(feed.Problems.String(), "stdin:1: the line is cut off") {
		t.Errorf("round %q, %d events, %d records, problems %s", feed.Round, feed.Events, len(log.records), feed.Problems)
	}
}

func TestPlayKeepsTheRoundsPace(t *testing.T) {
	const minute, year = 60_000, 365 * 24 * 60 * 60_000
	truth := `{"log_context":"audit","round_id":"r","task_id":"t","event_type":"gr_challenge_sent","timestamp":1750009000000,"event":{"challenge":{}}}`
	round := []string{line("r", 0), line("r", 5*minute), line("r", 2*minute), line("r", year), line("r", -year)}
	l, err := Read([]string{save(t, strings.Join(round, "\n")), save(t, truth)}, nil, "")
	logtest.Must(t, err)
	defer l.Close()
	cues, err := l.cues()
	logtest.Must(t, err)
	synctest.Test(t, func(t *testing.T) {
		log, start := &recorder{}, time.Now()
		logtest.Must(t, play(t.Context(), cues, "r", 60, t.Logf).Publish(t.Context(), log, "c", func([]event.Event) {}))
		var got []string
		for i, record := range log.records {
			got = append(got, fmt.Sprint(log.times[i].Sub(start), " ", string(record.Value)))
		}
		want := []string{"0s " + truth, "0s " + round[4], "0s " + round[0], "2s " + round[2], "5s " + round[1], "5s " + round[3]}
		if !slices.Equal(got, want) {
			t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func TestWatchWaitsForAFileThatIsArchivedLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hash = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824" // of "hello"
		archive, log := t.TempDir(), &recorder{}
		from, errFrom := blob.Open(t.Context(), archive, "")
		to, errTo := blob.Open(t.Context(), t.TempDir(), "")
		contest, err := publish.Open(t.Context(), log, grading.Registry{rules.Spec()}, "c", event.Track)
		logtest.Must(t, errors.Join(errFrom, errTo, err))
		o, done, ended := &Objects{From: from, To: to}, make(chan struct{}), make(chan error)
		go func() { ended <- o.Watch(t.Context(), log, contest, done, func() {}) }()

		o.Want([]event.Event{{Payload: &event.Patch{Hash: hash}}})
		stated := log.after(time.Second)
		add(t, filepath.Join(archive, hash), "hel")
		if stated = append(stated, log.after(5*time.Second)...); len(stated) > 0 {
			t.Errorf("a missing or half-written file was stated: %s", stated[0].Value)
		}
		add(t, filepath.Join(archive, hash), "lo")
		if stated = log.after(5 * time.Second); len(stated) != 1 || !strings.Contains(string(stated[0].Value), hash) {
			t.Errorf("stated %v, want the file once", stated)
		}
		close(done)
		if err := <-ended; err != nil || o.Problems.Count > 0 {
			t.Errorf("ended with %v and the problems %s", err, o.Problems)
		}
	})
}
