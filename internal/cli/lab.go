package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/blob"
	labeval "github.com/scoreline/scoreline/internal/evaluator/lab"
	"github.com/scoreline/scoreline/internal/evaluator/memcheck"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/labevent"
	"github.com/scoreline/scoreline/internal/labpolicy"
	"github.com/scoreline/scoreline/internal/pipeline"
	labtrack "github.com/scoreline/scoreline/processors/tracks/lab"
	"github.com/scoreline/scoreline/producers/lab"
	"github.com/scoreline/scoreline/schemas"
)

func declareMemcheck(flags *pflag.FlagSet, mode *string) {
	choice(flags, mode, "memcheck", "check memory with `auto|sanitizers|valgrind|off` (default: as the policy says)",
		"auto", labevent.Sanitizers, labevent.Valgrind, labevent.Off)
}

func (a *app) readPolicy(path string) (*labpolicy.Policy, error) {
	policy, err := labpolicy.Read(path)
	if err != nil {
		return nil, err
	}
	for _, warning := range policy.Warnings {
		a.warn("%s", warning)
	}
	return policy, nil
}

// packPolicy stores a policy's files, and records this machine's tools in it.
func (a *app) packPolicy(ctx context.Context, policy *labpolicy.Policy, blobs *blob.Store, mode string) (labevent.Assignment, error) {
	assignment, err := policy.Pack(ctx, blobs)
	if err != nil {
		return assignment, err
	}
	box, err := a.config.Sandbox()
	if err != nil {
		return assignment, err
	}
	recipe, family := &assignment.Recipe, ""
	recipe.Unconfined = a.noSandbox
	for i, language := range recipe.Languages {
		recipe.Languages[i].Toolchain = labeval.Toolchain(ctx, box, language)
		if language.Family == "c++" || language.Family == "c" && family == "" {
			family = language.Family
		}
	}
	if language := recipe.Languages[0]; len(recipe.Languages) == 1 && language.Toolchain == "" {
		return assignment, fmt.Errorf("%s needs %s, which this machine lacks", policy.Name, slices.Concat(language.Compile, language.Run)[0])
	}
	assignment.Checker, err = memcheck.Resolve(ctx, box, cmp.Or(mode, policy.Memcheck, "auto"), family)
	return assignment, err
}

// labScoring is `score lab`.
type labScoring struct {
	*scoring
	memcheck, roster, times, zone string
}

func (a *app) scoreLab() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lab POLICY [SUBMISSIONS]",
		Short: "Grade a programming lab",
		Long: `Grade a programming lab. POLICY is an autOScan policy, a buildservice task or
an ICPC problem package. SUBMISSIONS is a folder or a zip, with one folder, file
or zip per student; without it, this only defines the lab.`,
		Example: "  scoreline score lab examples/lab/policy.yml examples/lab/submissions",
		Args:    operands,
	}
	s := &labScoring{scoring: a.newScoring(cmd, labtrack.Track(), "the policy's name")}
	declareMemcheck(cmd.Flags(), &s.memcheck)
	cmd.Flags().StringVar(&s.roster, "roster", "", "`CSV` of the class, which maps folders to students")
	cmd.Flags().StringVar(&s.times, "times", "", "`CSV` of hand-in times and extensions")
	cmd.Flags().StringVar(&s.zone, "time-zone", "", "`zone` of those times, such as Europe/Madrid (default: the policy's, or UTC)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return s.score(cmd.Context(), paths) }
	return cmd
}

func (s *labScoring) score(ctx context.Context, paths []string) error {
	if err := s.readRules(map[string]string{}); err != nil {
		return err
	}
	policy, err := s.readPolicy(paths[0])
	if err != nil {
		return err
	}
	tables, err := s.readTables(policy)
	if err != nil {
		return err
	}
	s.contest = cmp.Or(s.contest, policy.Name)
	return s.run(ctx, func(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
		assignment, err := s.packPolicy(ctx, policy, p.Blobs, s.memcheck)
		if err != nil {
			return err
		}
		define := func() error { return s.defineLab(ctx, contest, policy, assignment, tables...) }
		if len(paths) == 1 {
			return define()
		}
		class, err := lab.OpenClass(paths[1], assignment.Recipe)
		if err != nil {
			return err
		}
		defer class.Close() //nolint:errcheck // it was only read
		s.tell("Read %s for %s; memory checker: %s", count(class.Len(), "submission"), count(len(assignment.Tests), "test"), assignment.Checker.Mode)
		for _, note := range class.Notes {
			s.warn("%s", note)
		}
		if err := define(); err != nil {
			return err
		}
		s.problems, err = class.Publish(ctx, contest, p.Blobs, policy.Name)
		return err
	})
}

func (s *labScoring) readTables(policy *labpolicy.Policy) ([]schemas.Fact, error) {
	var facts []schemas.Fact
	if s.roster != "" {
		roster, err := lab.ReadRoster(s.roster)
		fact, encodeErr := inputs.Fact(labevent.KindRoster, roster)
		if fact.Slot = labevent.KindRoster; err != nil || encodeErr != nil {
			return nil, cmp.Or(err, encodeErr)
		}
		facts = append(facts, fact)
	}
	if s.times == "" {
		return facts, nil
	}
	zone := policy.Zone
	if s.zone != "" {
		var err error
		if zone, err = time.LoadLocation(s.zone); err != nil {
			return nil, usagef("--time-zone: %w", err)
		}
	}
	times, err := lab.ReadTimes(s.times, zone)
	if err != nil {
		return nil, err
	}
	fact, err := inputs.Fact(labevent.KindTimes, times)
	fact.Task, fact.Slot = policy.Name, labevent.TimesSlot(policy.Name)
	return append(facts, fact), err
}

// defineLab publishes an assignment, with any facts that go with it.
func (a *app) defineLab(ctx context.Context, contest *inputs.Contest, policy *labpolicy.Policy, assignment labevent.Assignment, more ...schemas.Fact) error {
	slot := labevent.AssignmentSlot(policy.Name)
	held, err := inputs.Value[labevent.Assignment](contest, slot)
	if err == nil && policy.TimeMultiplier > 0 {
		c := &checking{app: a}
		err = c.withPool(ctx, func() error { return c.calibrate(ctx, policy, &assignment, held.Calibration) })
	}
	if err != nil {
		return err
	}
	fact, err := inputs.Fact(labevent.KindAssignment, assignment)
	if fact.Task, fact.Slot = policy.Name, slot; err != nil {
		return err
	}
	return contest.Publish(ctx, append([]schemas.Fact{fact}, more...)...)
}
