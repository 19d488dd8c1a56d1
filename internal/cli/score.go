package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/schemas"
)

// scorer is what every command that publishes inputs has in common.
type scorer struct {
	*app
	common         *host.Common
	rules          []string
	noWait, strict bool
	// quiet leaves out the leaderboard.
	quiet bool
}

func (a *app) newScorer(cmd *cobra.Command, common *host.Common, defaultContest string) *scorer {
	s, flags := &scorer{app: a, common: common}, cmd.Flags()
	flags.StringVar(&common.Contest, "contest", "", "`name` of the contest (default: "+defaultContest+")")
	flags.BoolVar(&s.noWait, "no-wait", false, "only publish")
	flags.BoolVar(&common.Force, "force-reprocessing", false, "run every job again, whatever is cached")
	flags.BoolVar(&s.strict, "strict", false, "exit with 1 if any part of the input was unusable")
	flags.StringArrayVar(&s.rules, "rule", nil, "set a rule, as `KEY=VALUE`; the rules command lists them")
	return s
}

type reader func(host.Host) (*host.Input, error)

// run publishes, waits for the pipeline and prints the standings.
func (s *scorer) run(ctx context.Context, read reader) error {
	return s.read(read, func(in *host.Input) error {
		if s.noWait {
			return s.with(ctx, deployment.OpenLog, func(p *deployment.Pipeline) error { return in.Publish(ctx, p) })
		}
		return s.await(ctx, in, true)
	})
}

// read hands the input to use, and then accounts for what was left out of it.
func (s *scorer) read(read reader, use func(*host.Input) error) (err error) {
	if s.common.Rules, err = pairs(s.rules); err != nil {
		return err
	}
	h := s.host()
	h.PublishOnly = s.noWait
	in, err := read(h)
	if err != nil {
		return err
	}
	if err = errors.Join(use(in), in.Close()); in.Problems.Count == 0 {
		return err
	}
	s.warn("left out %s of the input:%s", count(in.Problems.Count, "unusable part"), in.Problems)
	if err == nil && s.strict {
		err = errors.New("--strict allows no unusable input")
	}
	return err
}

func (s *scorer) await(ctx context.Context, in *host.Input, publish bool) error {
	return s.with(ctx, deployment.Start, func(p *deployment.Pipeline) error {
		errand := deployment.Errand{Contest: in.Contest}
		if publish {
			errand.Publish = func(ctx context.Context) error { return in.Publish(ctx, p) }
		}
		if err := s.process(ctx, p, errand); err != nil {
			return err
		}
		standings, err := selection{contest: in.Contest, run: schemas.MainRun, split: in.Split}.standings(ctx, p)
		if err != nil {
			return err
		}
		if err = in.Review(ctx, p, standings); s.quiet || standings.Track != in.Track {
			return err
		}
		if err = errors.Join(err, s.printLeaderboard(standings)); provisional(standings) {
			s.tell("Some scores are provisional; `scoreline explain` says what each waits for.")
		}
		return err
	})
}
