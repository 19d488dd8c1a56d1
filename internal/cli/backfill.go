package cli

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// backfilling is `backfill`.
type backfilling struct {
	*app
	lookup.Selection
	until          string
	rules, rescore []string
	dryRun         bool
}

func (a *app) backfill() *cobra.Command {
	b := &backfilling{app: a}
	cmd := &cobra.Command{
		Use: "backfill CONTEST", Short: "Score a contest again as a named run, and leave the others alone", Args: console.Operands,
		Example: `  scoreline backfill final --run per-bug --rule patch-pay=per-bug
  scoreline backfill final --run day-one --until "2025-06-27 00:00"
  scoreline backfill lab1 --run recheck --rescore failed --entrant ada --dry-run`,
	}
	flags := cmd.Flags()
	flags.StringVar(&b.Run, "run", "", "`name` of the new run")
	flags.StringVar(&b.until, "until", "", "leave out what entrants did after this `time` (UTC, unless it has an offset)")
	flags.StringArrayVar(&b.rules, "rule", nil, "set a rule, as `KEY=VALUE`; the others are main's")
	flags.StringSliceVar(&b.rescore, "rescore", nil, "evaluate again the verdicts with these `statuses`: passed, failed, errored")
	flags.StringVar(&b.Task, "task", "", "evaluate again only this task's verdicts")
	flags.StringVar(&b.Entrant, "entrant", "", "evaluate again only this entrant's verdicts")
	flags.BoolVar(&b.dryRun, "dry-run", false, "count the jobs, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b.Contest = args[0]
		run, err := b.describe()
		if err != nil {
			return publish.Usagef("%w", err)
		}
		if b.dryRun {
			return a.With(cmd.Context(), deployment.Reader, func(p *deployment.Pipeline) error { return b.preview(cmd.Context(), p, run) })
		}
		return a.change(cmd.Context(), b.Contest, func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
			return b.publish(ctx, p, contest, run)
		}, b.show)
	}
	return cmd
}

// describe reads the flags.
func (b *backfilling) describe() (run schemas.Run, err error) {
	if run.Name = b.Run; b.Run == "" || b.Run == schemas.MainRun {
		return run, fmt.Errorf("--run needs a name other than %s", schemas.MainRun)
	}
	if b.until != "" {
		if run.Until, err = instant(b.until); err != nil {
			return run, fmt.Errorf("--until: %w", err)
		}
	}
	for _, status := range b.rescore {
		run.Rescore.Statuses = append(run.Rescore.Statuses, schemas.Status(strings.ToLower(strings.TrimSpace(status))))
	}
	if len(b.rescore) == 0 && b.Task+b.Entrant != "" || slices.Equal(run.Rescore.Statuses, []schemas.Status{"all"}) {
		run.Rescore.Statuses = []schemas.Status{schemas.Passed, schemas.Failed, schemas.Errored}
	}
	run.Rescore.Statuses = slices.Compact(slices.Sorted(slices.Values(run.Rescore.Statuses)))
	if run.Rules, err = console.Pairs(b.rules); err != nil {
		return run, err
	}
	return run, run.Check()
}

// complete adds to a run what takes knowing the contest.
func (b *backfilling) complete(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest, run schemas.Run) (schemas.Run, error) {
	track := contest.View.Track()
	chosen, err := track.Chosen(run.Rules)
	if err != nil {
		return run, publish.Usagef("%w", err)
	}
	for _, rule := range track.Rules {
		if rule.Shared && chosen[rule.Name] != "" {
			return run, publish.Usagef("%s is the same in every run; `scoreline contests set` changes it", rule.Name)
		}
	}
	if held := contest.View.RunBefore(run.Name, view.Now); held.Rescore.String() != "" {
		run.Salt = held.Salt // the run keeps the verdicts that it has
	} else if run.Rescore.String() != "" {
		run.Salt = "/" + contest.Name()
	}
	run.Rules = map[string]string{}
	maps.Copy(run.Rules, contest.View.RunBefore(schemas.MainRun, view.Now).Rules)
	maps.Copy(run.Rules, chosen)
	if b.Task+b.Entrant != "" {
		found := lookup.Selection{Contest: b.Contest, Run: schemas.MainRun, Task: b.Task, Entrant: b.Entrant}
		_, _, err = found.Load(ctx, p)
		run.Rescore.Task, run.Rescore.Entrant = found.Task, found.Entrant
	}
	return run, err
}

func (b *backfilling) publish(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest, run schemas.Run) error {
	run, err := b.complete(ctx, p, contest, run)
	if err != nil {
		return err
	}
	slot := schemas.RunSlot(run.Name)
	before, existed := contest.Current(slot)
	if err := contest.Put(ctx, schemas.Fact{Kind: schemas.KindRun, Slot: slot}, run); err != nil || !existed {
		return err
	}
	if now, _ := contest.Current(slot); now.ID != before.ID {
		b.Tell("This replaces the earlier run called %s", run.Name)
		return nil
	}
	// The same command again retries what errored.
	if standings, err := p.Store.Standings(ctx, b.Contest, run.Name); err == nil && standings.Jobs.Errored > 0 {
		return contest.Retry(ctx, "")
	}
	return nil
}

func (b *backfilling) show(ctx context.Context, p *deployment.Pipeline) error {
	standings, err := b.Standings(ctx, p)
	if err != nil {
		return err
	}
	for _, warning := range standings.Warnings {
		b.Warn("%s", warning)
	}
	if err := b.PrintLeaderboard(standings); err != nil {
		return err
	}
	b.Tell("`scoreline diff` compares the run %s with another, and `scoreline promote` makes it the one that is shown.", b.Run)
	return nil
}

// preview grades the run in this process, and publishes nothing.
func (b *backfilling) preview(ctx context.Context, p *deployment.Pipeline, run schemas.Run) error {
	if err := p.NeedLog(); err != nil {
		return err
	}
	contest, err := p.Contest(ctx, b.Contest, "")
	if err != nil {
		return err
	}
	if run, err = b.complete(ctx, p, contest, run); err != nil {
		return err
	}
	fact, err := publish.Fact(schemas.KindRun, run)
	if err != nil {
		return err
	}
	fact.Slot = schemas.RunSlot(run.Name)
	if fact, err = contest.Draft(fact); err != nil {
		return err
	}
	fresh, err := grade.Recompute(ctx, p.Log, b.Config.Tracks, b.Contest, math.MaxInt64, fact)
	if err != nil {
		return err
	}
	var jobs schemas.JobCounts
	for _, standings := range fresh.Standings {
		if standings.RunName() == run.Name {
			jobs.Add(standings.Jobs)
		}
	}
	table := report.Table{Columns: []string{"run", "jobs", "reused", "blocked", "errored"}}
	table.Add(run.Name, jobs.Open, jobs.Done, jobs.Blocked, jobs.Errored)
	if jobs.Open > 0 {
		b.Tell("These jobs would be asked for first. Their verdicts can call for more, such as the tests after a build.")
	}
	return b.Print(table)
}
