package console

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/schemas"
)

// Scorer is what every command that publishes inputs has in common.
type Scorer struct {
	*Console
	common *host.Common
	rules  []string
	strict bool
	// NoWait is that flag, and Quiet leaves out the leaderboard.
	NoWait, Quiet bool
}

// NewScorer declares the flags that set common.
func (c *Console) NewScorer(cmd *cobra.Command, common *host.Common, defaultContest string) *Scorer {
	s, flags := &Scorer{Console: c, common: common}, cmd.Flags()
	flags.StringVar(&common.Contest, "contest", "", "`name` of the contest (default: "+defaultContest+")")
	flags.BoolVar(&s.NoWait, "no-wait", false, "only publish")
	flags.BoolVar(&common.Force, "force-reprocessing", false, "run every job again, whatever is cached")
	flags.BoolVar(&s.strict, "strict", false, "exit with 1 if any part of the input was unusable")
	flags.StringArrayVar(&s.rules, "rule", nil, "set a rule, as `KEY=VALUE`; the rules command lists them")
	return s
}

// Run publishes, waits for the pipeline and prints the standings.
// The input must be a pointer to what holds common, since the rules are set there first.
func (s *Scorer) Run(ctx context.Context, input host.Input) error {
	if large, ok := input.(host.Large); ok && !s.NoWait && large.Large() {
		return s.runBesideOpening(ctx, input)
	}
	return s.Read(ctx, input.Read, func(in *host.Batch) error {
		if s.NoWait {
			return deployment.WithTopics(ctx, s.Config, func(p *deployment.Topics) error { return in.Publish(ctx, p) })
		}
		return s.Await(ctx, in, true)
	})
}

// Read hands the input to use, and then accounts for what was left out of it.
func (s *Scorer) Read(ctx context.Context, read func(context.Context, host.Host) (*host.Batch, error), use func(*host.Batch) error) (err error) {
	if s.common.Rules, err = Pairs(s.rules); err != nil {
		return err
	}
	h := s.Host()
	h.PublishOnly = s.NoWait
	in, err := read(ctx, h)
	if err != nil {
		return err
	}
	if err = errors.Join(use(in), in.Close()); in.Problems.Count == 0 {
		return err
	}
	s.Warn("left out %s of the input:%s", report.Count(in.Problems.Count, "unusable part"), in.Problems)
	if err == nil && s.strict {
		err = errors.New("--strict allows no unusable input")
	}
	return err
}

// Await waits for the pipeline and prints the standings, after publishing if it is told to.
func (s *Scorer) Await(ctx context.Context, in *host.Batch, publish bool) error {
	return s.With(ctx, deployment.Scorer, func(p *deployment.Pipeline) error { return s.score(ctx, p, in, publish) })
}

func (s *Scorer) score(ctx context.Context, p *deployment.Pipeline, in *host.Batch, publish bool) error {
	wait := deployment.WaitRequest{Contest: in.Contest}
	if publish {
		wait.Publish = func(ctx context.Context) error { return in.Publish(ctx, p.Topics) }
	}
	if err := s.Process(ctx, p, wait); err != nil {
		return err
	}
	standings, err := lookup.Selection{Contest: in.Contest, Run: schemas.MainRun, Split: in.Split}.Standings(ctx, p)
	if err != nil {
		return err
	}
	if err = in.Review(ctx, p, standings); s.Quiet || standings.Track != in.Track {
		return err
	}
	if err = errors.Join(err, s.PrintLeaderboard(standings)); lookup.Provisional(standings) {
		s.Tell("Some scores are provisional; `scoreline explain` says what each waits for.")
	}
	return err
}
