// Package grade is the stage that keeps each contest's facts, has its track
// score them, and publishes the results.
package grade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// ownRevision must be raised whenever this stage would grade the same facts differently.
const ownRevision = 3

// version names the consumer group, so a new one regrades what is stored, and it
// outranks the offset in a revision, so the new results show.
func version(registry grading.Registry) int {
	sum := ownRevision
	for _, track := range registry {
		sum += track.Revision
	}
	return sum
}

// Outdated reports whether standings come from an earlier version of the grader.
func Outdated(standings *schemas.Standings, registry grading.Registry) bool {
	return standings.Grader < version(registry)
}

// idleAfter is how long a contest stays in memory without a new fact.
const idleAfter = 10 * time.Minute

// Stage reads facts and writes jobs and results. It reloads contests from history.
func Stage(history stream.Scanner, registry grading.Registry, logger *zap.Logger) stream.Stage {
	return stream.Stage{
		Name:   "grade",
		Group:  fmt.Sprintf("grade-v%d", version(registry)),
		Topics: []string{schemas.TopicFacts},
		// Grading part of a backlog only makes results that the rest replaces.
		FlushBytes: 1 << 30,
		Open: func() stream.Processor {
			return &processor{history: history, registry: registry, logger: logger, contests: map[string]*contest{}}
		},
	}
}

type processor struct {
	history  stream.Scanner
	registry grading.Registry
	logger   *zap.Logger
	contests map[string]*contest
}

func (p *processor) Take(ctx context.Context, record stream.Record, out *stream.Output) error {
	fact, unread := readFact(record)
	if unread != nil && !errors.Is(unread, schemas.ErrNewerFormat) {
		out.Reject(record, record.Key, unread)
		return nil
	}
	c, ok := p.contests[record.Key]
	if !ok {
		var err error
		if c, err = p.load(ctx, record.Key, record.Offset); err != nil {
			return fmt.Errorf("load contest %q: %w", record.Key, err)
		}
		p.contests[record.Key] = c
	}
	if unread != nil {
		c.holdBack(unread, record.Offset)
	} else if err := c.add(fact, record.Offset); err != nil {
		out.Reject(record, fact.Contest, err)
	}
	return nil
}

func readFact(record stream.Record) (schemas.Fact, error) {
	fact, err := record.Fact()
	if errors.Is(err, schemas.ErrNewerFormat) {
		fact.Contest = schemas.ContestOf(record.Value)
	} else if err != nil {
		return fact, err
	}
	if fact.Contest != record.Key {
		err = errors.New("a fact's key must be its contest")
	}
	return fact, err
}

// load rebuilds a contest from its facts below an offset, and notes which of
// its results are already published.
func (p *processor) load(ctx context.Context, name string, below int64) (*contest, error) {
	c, err := p.loadFacts(ctx, name, below)
	if err != nil {
		return nil, err
	}
	c.stale = false // these facts were graded before their offsets were committed
	var last []byte
	published := map[string]bool{}
	err = p.history.Scan(ctx, schemas.TopicResults, name, func(record stream.Record) error {
		published[record.Header(schemas.HeaderID)] = true
		if schemas.IsStandings(record.Value) { // main's come last
			last = append(last[:0], record.Value...)
		}
		return nil
	})
	if result, bad := schemas.DecodeResult(last); err == nil && bad == nil && result.Standings.AllJobs.Open > 0 {
		err = p.recallRequests(ctx, c)
	}
	c.published = published
	return c, err
}

// recallRequests learns which jobs were asked for, so that they can be withdrawn.
func (p *processor) recallRequests(ctx context.Context, c *contest) error {
	_, err := p.grade(ctx, c)
	c.boards = nil
	for job, asked := range c.requested {
		c.requested[job] = request{unknownAttempt, asked.build}
	}
	return err
}

func (p *processor) loadFacts(ctx context.Context, name string, below int64) (*contest, error) {
	c := newContest(name, p.registry)
	// A bad fact became a dead letter when it was first taken.
	return c, p.eachFact(ctx, c, below, func(fact schemas.Fact, offset int64) { _ = c.add(fact, offset) })
}

// eachFact visits a contest's facts below an offset.
func (p *processor) eachFact(ctx context.Context, c *contest, below int64, visit func(schemas.Fact, int64)) error {
	errReached := errors.New("reached the offset")
	err := p.history.Scan(ctx, schemas.TopicFacts, c.name, func(record stream.Record) error {
		if record.Offset >= below {
			return errReached
		}
		fact, err := readFact(record)
		if errors.Is(err, schemas.ErrNewerFormat) {
			c.holdBack(err, record.Offset)
		} else if err == nil {
			visit(fact, record.Offset)
		}
		return nil
	})
	if errors.Is(err, errReached) {
		return nil
	}
	return err
}

// grade returns a contest's new jobs and results. Its error is one of I/O.
func (p *processor) grade(ctx context.Context, c *contest) ([]stream.Record, error) {
	var records []stream.Record
	if c.Track().Name == "" { // it has only settings so far
		return nil, nil
	}
	if err := p.fillPasts(ctx, c); err != nil {
		return nil, err
	}
	plans, err := c.plans()
	if err == nil {
		records, err = c.regrade(plans)
	}
	if err != nil {
		// Pure code fails the same way each time, so a retry would only hold
		// up the partition's other contests.
		p.logger.Error("grading failed", zap.String("contest", c.name), zap.Error(err))
		return c.failure(err)
	}
	return records, nil
}

func (p *processor) Flush(ctx context.Context, out *stream.Output) error {
	now := time.Now()
	for _, name := range slices.Sorted(maps.Keys(p.contests)) {
		c := p.contests[name]
		if !c.stale {
			if now.Sub(c.usedAt) > idleAfter {
				delete(p.contests, name)
			}
			continue
		}
		records, err := p.grade(ctx, c)
		if err != nil {
			return err
		}
		for _, record := range records {
			out.Emit(record)
		}
		c.stale, c.usedAt = false, now
	}
	return nil
}

// fillPasts returns an error in reading. A track's panic breaks the contest, since a past that is half filled cannot be trusted.
func (p *processor) fillPasts(ctx context.Context, c *contest) (err error) {
	if c.broken == nil {
		c.broken = guard(func() {
			err = c.preparePasts(func(visit func(schemas.Fact)) error {
				return p.eachFact(ctx, c, c.offset+1, func(fact schemas.Fact, _ int64) { visit(fact) })
			})
		})
	}
	return err
}
