package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/producers/auditlog"
)

// gradingRest is how long a live replay leaves the data folder free between
// spells of grading, so that a server or another command can take it.
const gradingRest = time.Second

func (a *app) replay() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay LOG...", Short: "Publish audit lines: at once, as they are written, or as they happened",
		Long: `Publish audit lines, and print no standings. With --follow or --speed, a running
server scores them as they come; without one, this command does, every second or so.`,
		Example: `  scoreline replay /var/log/capi/audit.jsonl --follow
  scoreline replay audit-final.jsonl ground-truth.jsonl --speed 60x`,
	}
	s := a.newAuditScoring(cmd)
	s.quiet = true
	follow := cmd.Flags().Bool("follow", false, "keep reading as the logs grow and are rotated, until interrupted")
	pace := cmd.Flags().String("speed", "", "play the lines by their timestamps, so many `times` as fast, such as 60x")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var speed float64
		switch paced := cmd.Flags().Changed("speed"); {
		case !*follow && !paced:
			return s.score(cmd.Context(), paths)
		case len(paths) == 0:
			return usagef("name a LOG")
		case *follow && paced:
			return usagef("--follow keeps the log's own pace, so it takes no --speed")
		case paced:
			speed, _ = strconv.ParseFloat(strings.TrimRight(*pace, "xX×"), 64)
			if math.IsNaN(speed) || speed < 0.01 {
				return usagef("--speed must be a factor of 0.01 or more, such as 60x, not %q", *pace)
			}
		}
		return s.replayLive(cmd.Context(), paths, speed)
	}
	return cmd
}

// replayLive follows the logs, or plays them if it is given a speed.
func (s *auditScoring) replayLive(ctx context.Context, paths []string, speed float64) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	feed, err := s.openFeed(reading, paths, speed)
	if err == nil && s.contest == "" {
		err = feed.AwaitRound(ctx)
	}
	// An interrupt is how following is meant to end.
	ended := func(err error) bool { return speed == 0 && ctx.Err() != nil && errors.Is(err, context.Canceled) }
	if ended(err) {
		return nil
	} else if err != nil {
		return err
	}
	grade := !s.noWait
	s.contest, s.noWait = cmp.Or(s.contest, feed.Round), true // publishing never waits for grading
	return s.run(context.WithoutCancel(ctx), func(_ context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
		err := s.publishSetup(ctx, p, contest)
		if err == nil {
			s.tell("Publishing to %s as the lines come", s.contest)
			err = s.publishFeed(ctx, p, contest, feed, grade)
			s.problems.Merge(feed.Problems)
			s.tell("Published %s", count(feed.Events, "event"))
		}
		if err == nil && grade {
			err = s.with(ctx, pipeline.Start, func(p *pipeline.Pipeline) error {
				if err := s.process(ctx, p, pipeline.Errand{Contest: s.contest}); err != nil {
					return err
				}
				return s.show(ctx, p)
			})
		}
		if ended(err) {
			return nil
		}
		return err
	})
}

func (s *auditScoring) openFeed(ctx context.Context, paths []string, speed float64) (*auditlog.Feed, error) {
	if speed == 0 {
		return auditlog.Follow(ctx, paths, s.stdin, s.round, s.warn), nil
	}
	log, err := s.readLog(paths)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return log.Play(ctx, speed, s.warn)
}

// publishFeed keeps the copying of archived files, and any grading, out of the lines' way.
func (s *auditScoring) publishFeed(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest, feed *auditlog.Feed, grade bool) error {
	group, working := errgroup.WithContext(ctx)
	done, changed := make(chan struct{}), make(chan struct{}, 1)
	touch := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	objects := &auditlog.Objects{From: s.archive, To: p.Blobs}
	if s.archive != nil {
		group.Go(func() error { return objects.Watch(working, p.Log, contest, done, touch) })
	}
	if grade {
		touch()
		group.Go(func() error { return s.keepGrading(working, changed, done) })
	}
	group.Go(func() error {
		defer close(done)
		return feed.Publish(working, p.Log, s.contest, func(events []auditevent.Event) {
			if s.archive != nil {
				objects.Want(events)
			}
			touch()
		})
	})
	err := group.Wait()
	s.problems.Merge(objects.Problems)
	return cmp.Or(ctx.Err(), err)
}

// keepGrading stands in for a server while there is none. A failure only warns,
// since the lines must go on being stored.
func (s *auditScoring) keepGrading(ctx context.Context, changed <-chan struct{}, done <-chan struct{}) error {
	var failure string
	for owed := false; ; {
		select {
		case <-done:
			return nil
		case <-changed:
			owed = true
		default:
		}
		if owed && !s.config.Served() {
			err := s.with(ctx, pipeline.Start, func(p *pipeline.Pipeline) error {
				_, err := p.Process(ctx, pipeline.Errand{Contest: s.contest})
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
