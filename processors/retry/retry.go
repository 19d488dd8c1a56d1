// Package retry is the stage that asks again for errored jobs, ever less often while they keep failing.
package retry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// FirstDelay is how long a server waits before it first retries a contest's jobs.
	FirstDelay = 5 * time.Second
	lastDelay  = 3 * time.Hour
	growth     = 3
)

// Stage reads results. It commits no standings with errored jobs before it has
// retried those, so a restart forgets only how long it was going to wait.
func Stage(log publish.Log, registry grading.Registry, firstDelay time.Duration) stream.Stage {
	return stream.Stage{
		Name:   "retry",
		Group:  "retry",
		Topics: []string{schemas.TopicResults},
		Open: func() stream.Processor {
			return &processor{log: log, registry: registry, firstDelay: firstDelay, contests: map[string]*trouble{}, due: make(chan struct{}, 1)}
		},
	}
}

type processor struct {
	log        publish.Log
	registry   grading.Registry
	firstDelay time.Duration
	contests   map[string]*trouble
	shelf      publish.Shelf
	due        chan struct{}
}

// trouble is a contest that has had errored jobs, and has not yet settled without any.
type trouble struct {
	// most is the highest count so far. A higher one is a new fault, which does not wait for the old.
	most  int
	delay time.Duration
	// at is zero unless a retry is planned, for the standings at offset.
	at     time.Time
	offset int64
}

func (p *processor) Take(_ context.Context, record stream.Record, _ *stream.Output) error {
	t := p.contests[record.Key]
	if !schemas.IsStandings(record.Value) || t == nil && !bytes.Contains(record.Value, []byte(`"errored":`)) {
		return nil
	}
	result, err := schemas.DecodeResult(record.Value)
	if err != nil || result.Standings.Run != schemas.MainRun {
		return nil //nolint:nilerr // the sink makes the dead letter
	}
	switch jobs := result.Standings.AllJobs; {
	case jobs.Errored == 0 && jobs.Open == 0:
		delete(p.contests, record.Key)
	case jobs.Errored == 0 && t != nil:
		t.at = time.Time{}
	case jobs.Errored > 0:
		p.plan(record, jobs.Errored)
	}
	return nil
}

func (p *processor) plan(record stream.Record, errored int) {
	t := p.contests[record.Key]
	if t == nil || errored > t.most {
		t = &trouble{most: errored, delay: p.firstDelay}
		p.contests[record.Key] = t
	}
	if t.offset = record.Offset; !t.at.IsZero() {
		return
	}
	t.at = time.Now().Add(t.delay)
	time.AfterFunc(t.delay, func() {
		select {
		case p.due <- struct{}{}:
		default:
		}
	})
}

func (p *processor) Due() <-chan struct{} { return p.due }

func (p *processor) Unfinished() (count int, first int64) {
	for _, t := range p.contests {
		if !t.at.IsZero() && (count == 0 || t.offset < first) {
			count, first = 1, t.offset
		}
	}
	return count, first
}

func (p *processor) Flush(ctx context.Context, _ *stream.Output) error {
	for _, name := range slices.Sorted(maps.Keys(p.contests)) {
		t := p.contests[name]
		if t.at.IsZero() || time.Now().Before(t.at) {
			continue
		}
		err := p.shelf.Use(ctx, p.log, p.registry, name, "", func(contest *publish.Contest) error { return contest.Retry(ctx, "") })
		if err != nil && !errors.Is(err, publish.ErrNoContest) {
			return fmt.Errorf("retry the jobs of %q: %w", name, err)
		}
		t.at, t.delay = time.Time{}, min(growth*t.delay, lastDelay)
	}
	return nil
}
