package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// scoring is what every command that publishes inputs has in common.
type scoring struct {
	*app
	track tracks.Track

	contest               string
	noWait, strict, force bool
	ruleFlags             []string
	// forceIDs name the tasks and submissions whose jobs are to run again.
	forceIDs []string
	// split is the one to show, on a track that has them.
	split string
	// review, if set, looks at the results once they are shown.
	review func(context.Context, *pipeline.Pipeline) error
	// quiet leaves out the leaderboard.
	quiet bool

	// rules are those that the command line chooses.
	rules map[string]string
	// problems are the parts of the input that were left out.
	problems inputs.Problems
}

func (a *app) newScoring(cmd *cobra.Command, track tracks.Track, defaultContest string) *scoring {
	s := &scoring{app: a, track: track}
	flags := cmd.Flags()
	flags.StringVar(&s.contest, "contest", "", "`name` of the contest (default: "+defaultContest+")")
	flags.BoolVar(&s.noWait, "no-wait", false, "only publish")
	flags.BoolVar(&s.force, "force-reprocessing", false, "run every job again, whatever is cached")
	flags.BoolVar(&s.strict, "strict", false, "exit with 1 if any part of the input was unusable")
	flags.StringArrayVar(&s.ruleFlags, "rule", nil, "set a rule, as `KEY=VALUE`; the rules command lists them")
	return s
}

// readRules lays the --rule flags over rules that were set some other way.
func (s *scoring) readRules(set map[string]string) error {
	flags, err := pairs(s.ruleFlags)
	if maps.Copy(set, flags); err != nil {
		return err
	}
	if s.rules, err = s.track.Chosen(set); err != nil {
		return usageError{err}
	}
	return nil
}

// publisher appends a command's inputs.
type publisher func(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error

// run publishes, waits for the pipeline and prints the standings.
func (s *scoring) run(ctx context.Context, publish publisher) error {
	if err := schemas.CheckName(s.contest); err != nil {
		return usagef("the contest's name %w; give one with --contest", err)
	}
	open := pipeline.Start
	if s.noWait {
		open = pipeline.OpenLog
	}
	err := s.with(ctx, open, func(p *pipeline.Pipeline) error {
		publishAll := func(ctx context.Context) error {
			contest, err := inputs.Open(ctx, p.Log, s.contest, s.track.Name)
			if err != nil {
				return err
			}
			if err := errors.Join(s.publishRules(ctx, contest), s.publishRedo(ctx, p, contest)); err != nil {
				return err
			}
			return publish(ctx, p, contest)
		}
		if s.noWait {
			return publishAll(ctx)
		}
		if err := s.process(ctx, p, pipeline.Errand{Publish: publishAll, Contest: s.contest}); err != nil {
			return err
		}
		if err := s.show(ctx, p); err != nil || s.review == nil {
			return err
		}
		return s.review(ctx, p)
	})
	if s.problems.Count == 0 {
		return err
	}
	s.warn("left out %s of the input:%s", count(s.problems.Count, "unusable part"), s.problems)
	if err == nil && s.strict {
		err = errors.New("--strict allows no unusable input")
	}
	return err
}

// publishRules states the run's rules in full, so that the same command always
// gives the same scores, whatever was run before it.
func (s *scoring) publishRules(ctx context.Context, contest *inputs.Contest) error {
	fact := schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot(schemas.MainRun)}
	before, err := inputs.Value[schemas.Run](contest, fact.Slot)
	if err != nil {
		return err
	}
	if before.Name != "" && !maps.Equal(before.Rules, s.rules) {
		s.tell("The rules change from %s to %s; `scoreline contests set` makes a choice last", ruleList(before.Rules), ruleList(s.rules))
	}
	return contest.Put(ctx, fact, schemas.Run{Name: schemas.MainRun, Rules: s.rules})
}

func ruleList(rules map[string]string) string {
	if len(rules) == 0 {
		return "the defaults"
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		list = append(list, name+"="+rules[name])
	}
	return strings.Join(list, " ")
}

func (s *scoring) show(ctx context.Context, p *pipeline.Pipeline) error {
	standings, err := selection{contest: s.contest, run: schemas.MainRun, split: s.split}.standings(ctx, p)
	if err != nil {
		return err
	}
	if standings.Track != s.track.Name {
		return fmt.Errorf("the contest %q belongs to the %s track; choose another with --contest", s.contest, standings.Track)
	}
	for _, warning := range standings.Warnings {
		s.warn("%s", warning)
	}
	if s.quiet {
		return nil
	}
	if err := s.printLeaderboard(standings); err != nil {
		return err
	}
	if provisional(standings) {
		s.tell("Some scores are provisional; `scoreline explain` says what each waits for.")
	}
	return nil
}
