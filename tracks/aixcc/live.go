package aixcc

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

// gradingRest is how long a live replay leaves the data folder free between
// spells of grading, so that a server or another command can take it.
const gradingRest = time.Second

// readLive follows the logs or, given a speed, plays them. Publishing lasts until they
// end, and ctx must last as long. With grade, this process scores while no server does.
func (audit Audit) readLive(ctx context.Context, h host.Host, speed float64, grade bool) (*host.Batch, error) {
	s, err := prepare(ctx, h, audit)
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
	s.in.Publisher = func(_ context.Context, p *deployment.Topics, contest *publish.Contest) error {
		if err := s.publishSetup(ctx, p, contest); err != nil {
			return err
		}
		s.Tell("Publishing to %s as the lines come", contest.Name())
		err := s.publishFeed(ctx, p, contest, feed, grade)
		s.in.Problems.Merge(feed.Problems)
		s.Tell("Published %s", report.Count(feed.Events, "event"))
		return err
	}
	return s.in.Named(feed.Round)
}

func (s *auditing) openFeed(ctx context.Context, paths []string, speed float64) (*auditlog.Feed, error) {
	if speed == 0 {
		return auditlog.Follow(ctx, paths, s.Stdin, s.Round, s.Warn), nil
	}
	log, err := s.readLog(paths)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return log.Play(ctx, speed, s.Warn)
}

// publishFeed keeps the copying of archived files, and any grading, out of the lines' way.
func (s *auditing) publishFeed(ctx context.Context, p *deployment.Topics, contest *publish.Contest, feed *auditlog.Feed, grade bool) error {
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
		return feed.Publish(working, p.Log, s.in.Contest, func(events []event.Event) {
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
			err := deployment.With(ctx, s.Config, deployment.Scorer, func(p *deployment.Pipeline) error {
				_, err := p.Process(ctx, deployment.WaitRequest{Contest: s.in.Contest})
				return err
			})
			if owed = err != nil; owed && ctx.Err() == nil && fmt.Sprint(err) != failure {
				failure = err.Error()
				s.Warn("the lines are stored, but not yet scored: %v", err)
			}
		}
		select {
		case <-done:
		case <-time.After(gradingRest):
		}
	}
}
