package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
)

// listing makes a command that prints a table, which has no rows where nothing
// has been scored yet.
func (a *app) listing(use, short string, columns []string, fill func(context.Context, *deployment.Pipeline, *report.Table) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: console.Operands, RunE: func(cmd *cobra.Command, _ []string) error {
		table := report.Table{Columns: columns}
		err := a.With(cmd.Context(), deployment.Reader, func(p *deployment.Pipeline) error { return fill(cmd.Context(), p, &table) })
		if errors.Is(err, deployment.ErrNoFolder) {
			a.Tell("%v", err)
		} else if err != nil {
			return err
		}
		return a.Print(table)
	}}
}

func (a *app) contests() *cobra.Command {
	columns := []string{"contest", "track", "tasks", "entrants", "provisional"}
	cmd := a.listing("contests", "List the contests", columns, func(ctx context.Context, p *deployment.Pipeline, table *report.Table) error {
		all, err := p.Store.AllStandings(ctx, "")
		for _, result := range all {
			if s := result.Standings; s.Shown && s.Run == s.RunName() {
				table.Add(result.Contest, s.Track, len(s.Heads), len(s.Entries), lookup.Provisional(s))
			}
		}
		return errors.Join(err, a.WarnOfBacklog(ctx, p))
	})
	cmd.AddCommand(a.contestsSet(), a.contestsHide(true), a.contestsHide(false))
	return cmd
}

func (a *app) runs() *cobra.Command {
	return a.Asking("runs CONTEST", "List a contest's runs", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		main, err := lookup.StandingsOf(ctx, p, args[0], "")
		if err != nil {
			return err
		}
		track, err := a.Config.Tracks.Find(main.Track)
		if err != nil {
			return err
		}
		all, err := p.Store.AllStandings(ctx, "")
		if err != nil {
			return err
		}
		table := report.Table{Columns: []string{"run", "provisional", "rules", "shown", "until", "rescored"}}
		for _, result := range all {
			if s := result.Standings; result.Contest == args[0] && s.Run == s.RunName() {
				var until any
				if s.Until != 0 {
					until = time.UnixMilli(s.Until).UTC()
				}
				table.Add(s.Run, lookup.Provisional(s), report.RuleList(track.Departures(s.Rules)), s.Shown, until, s.Rescore.String())
			}
		}
		return a.Print(table)
	})
}

func (a *app) rules() *cobra.Command {
	var s lookup.Selection
	cmd := a.Asking("rules CONTEST", "List the rules that can be set, with their values", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		standings, err := lookup.StandingsOf(ctx, p, args[0], s.Run)
		if err != nil {
			return err
		}
		track, err := a.Config.Tracks.Find(standings.Track)
		if err != nil {
			return err
		}
		return a.Print(report.Rules(track, standings.Rules))
	})
	console.DeclareSelection(cmd, &s, "run")
	return cmd
}

func (a *app) status() *cobra.Command {
	const totals = `SELECT
		(SELECT uniqExact(contest) FROM current_standings) AS contests,
		(SELECT count() FROM events) AS events,
		(SELECT count() FROM dead_letters) AS dead_letters,
		(SELECT count() FROM evaluations) AS evaluations`
	return a.listing("status", "Show each stage's lag, the jobs, and what is stored", []string{"item", "count"}, func(ctx context.Context, p *deployment.Pipeline, table *report.Table) error {
		lags, err := p.Lags(ctx)
		if err != nil {
			return err
		}
		if p.NeedLog() != nil {
			a.Tell("Lag is left out, since the topics are not in %s; name their brokers with --kafka.", a.Config.Data)
		}
		for _, lag := range lags {
			table.Add("lag_"+lag.Stage, lag.Records)
		}
		names, rows, err := p.Store.Query(ctx, totals, nil)
		if err != nil {
			return err
		}
		for i, name := range names {
			table.Add(name, rows[0][i])
		}
		jobs, err := p.Jobs(ctx, "")
		table.Add("cache_hits", jobs.Reused)
		table.Add("open_jobs", jobs.Open)
		table.Add("errored_jobs", jobs.Errored)
		table.Add("blocked_jobs", jobs.Blocked)
		return err
	})
}
