package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
)

// backfilling is `backfill`.
type backfilling struct {
	*app
	organiser.BackfillRequest
	until  string
	rules  []string
	dryRun bool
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
	flags.StringSliceVar(&b.Rescore, "rescore", nil, "evaluate again the verdicts with these `statuses`: passed, failed, errored")
	flags.StringVar(&b.Task, "task", "", "evaluate again only this task's verdicts")
	flags.StringVar(&b.Entrant, "entrant", "", "evaluate again only this entrant's verdicts")
	flags.BoolVar(&b.dryRun, "dry-run", false, "count the jobs, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b.Contest = args[0]
		if err := b.readFlags(); err != nil {
			return err
		}
		if b.dryRun {
			return a.With(cmd.Context(), deployment.Reader, func(p *deployment.Pipeline) error { return b.preview(cmd.Context(), p) })
		}
		return a.change(cmd.Context(), b.Contest, b.publish, b.show)
	}
	return cmd
}

func (b *backfilling) readFlags() (err error) {
	if b.until != "" {
		if b.Until, err = organiser.Instant(b.until); err != nil {
			return publish.Usagef("--until: %w", err)
		}
	}
	if b.Rules, err = console.Pairs(b.rules); err != nil {
		return publish.Usagef("%w", err)
	}
	return b.Check()
}

func (b *backfilling) publish(ctx context.Context, p *deployment.Pipeline) error {
	replaced, err := organiser.Backfill(ctx, p, b.BackfillRequest)
	if replaced {
		b.Tell("This replaces the earlier run called %s", b.Run)
	}
	return err
}

func (b *backfilling) show(ctx context.Context, p *deployment.Pipeline) error {
	standings, err := lookup.StandingsOf(ctx, p, b.Contest, b.Run)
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

func (b *backfilling) preview(ctx context.Context, p *deployment.Pipeline) error {
	jobs, err := organiser.PreviewBackfill(ctx, p, b.BackfillRequest)
	if err != nil {
		return err
	}
	table := report.Table{Columns: []string{"run", "jobs", "reused", "blocked", "errored"}}
	table.Add(b.Run, jobs.Open, jobs.Done, jobs.Blocked, jobs.Errored)
	if jobs.Open > 0 {
		b.Tell("These jobs would be asked for first. Their verdicts can call for more, such as the tests after a build.")
	}
	return b.Print(table)
}
