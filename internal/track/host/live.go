package host

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/producers/publish"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

// gradingRest is how long a live replay leaves the data folder free between
// spells of grading, so that a server or another command can take it.
const gradingRest = time.Second

// Live follows the logs or, given a speed, plays them. Publishing lasts until they
// end, and ctx must last as long. With grade, this process scores while no server does.
func (h Host) Live(ctx context.Context, audit Audit, speed float64, grade bool) (*Input, error) {
	s, err := h.prepare(ctx, audit)
	if err != nil {
		return nil, err
	}
	feed, err := s.openFeed(ctx, s.Logs, speed)
	if err == nil && s.in.Contest == "" {
		err = feed.AwaitRound(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.in.publish = func(_ context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
		if err := s.publishSetup(ctx, p, contest); err != nil {
			return err
		}
		s.tell("Publishing to %s as the lines come", contest.Name())
		err := s.publishFeed(ctx, p, contest, feed, grade)
		s.in.Problems.Merge(feed.Problems)
		s.tell("Published %s", count(feed.Events, "event"))
		return err
	}
	return s.in.named(feed.Round)
}

func (s *auditing) openFeed(ctx context.Context, paths []string, speed float64) (*auditlog.Feed, error) {
	if speed == 0 {
		return auditlog.Follow(ctx, paths, s.Stdin, s.Round, s.warn), nil
	}
	log, err := s.readLog(paths)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return log.Play(ctx, speed, s.warn)
}

// publishFeed keeps the copying of archived files, and any grading, out of the lines' way.
func (s *auditing) publishFeed(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest, feed *auditlog.Feed, grade bool) error {
	group, working := errgroup.WithContext(ctx)
	done, changed := make(chan struct{}), make(chan struct{}, 1)
	touch := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	objects := s.objects(p.Blobs, contest)
	if s.copiesObjects() {
		group.Go(func() error { return objects.Watch(working, p.Log, contest, done, touch) })
	}
	if grade {
		touch()
		group.Go(func() error { return s.keepGrading(working, changed, done) })
	}
	group.Go(func() error {
		defer close(done)
		return feed.Publish(working, p.Log, s.in.Contest, func(events []aixccevent.Event) {
			if s.copiesObjects() {
				objects.Want(events)
			}
			touch()
		})
	})
	err := group.Wait()
	s.in.Problems.Merge(objects.Problems)
	return cmp.Or(ctx.Err(), err)
}

// keepGrading stands in for a server while there is none. A failure only warns,
// since the lines must go on being stored.
func (s *auditing) keepGrading(ctx context.Context, changed <-chan struct{}, done <-chan struct{}) error {
	var failure string
	for owed := false; ; {
		select {
		case <-done:
			return nil
		case <-changed:
			owed = true
		default:
		}
		if owed && !s.Config.Served() {
			err := deployment.With(ctx, s.Config, deployment.Start, func(p *deployment.Pipeline) error {
				_, err := p.Process(ctx, deployment.Errand{Contest: s.in.Contest})
				return err
			})
			if owed = err != nil; owed && ctx.Err() == nil && fmt.Sprint(err) != failure {
				failure = err.Error()
				s.warn("the lines are stored, but not yet scored: %v", err)
			}
		}
		select {
		case <-done:
		case <-time.After(gradingRest):
		}
	}
}
