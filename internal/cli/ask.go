package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

func (a *app) leaderboard() *cobra.Command {
	var s lookup.Selection
	cmd := a.Asking("leaderboard CONTEST", "Print the standings", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		if s.Contest = args[0]; s.Task == "" {
			standings, err := s.Standings(ctx, p)
			if err != nil {
				return err
			}
			return a.PrintLeaderboard(standings)
		}
		standings, tasks, err := s.Load(ctx, p)
		if err != nil {
			return err
		}
		return a.PrintLeaderboard(report.OfTask(standings, tasks[0]))
	})
	console.DeclareSelection(cmd, &s, "task", "run", "split")
	return cmd
}

func (a *app) results() *cobra.Command {
	var s lookup.Selection
	var tests bool
	cmd := a.Asking("results CONTEST", "Print each submission's verdict", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.Contest = args[0]
		_, tasks, err := s.Load(ctx, p)
		if err != nil {
			return err
		}
		if tests {
			return a.Print(report.Tests(tasks))
		}
		return a.Print(report.Submissions(tasks))
	})
	console.DeclareSelection(cmd, &s, "entrant", "task", "run", "split")
	cmd.Flags().BoolVar(&tests, "tests", false, "print a row for each test")
	return cmd
}

func (a *app) explain() *cobra.Command {
	var s lookup.Selection
	cmd := a.Asking("explain CONTEST ENTRANT", "Show how each point came about", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		if s.Contest, s.Entrant = args[0], args[1]; s.Entrant == "" {
			return publish.Usagef("ENTRANT is empty")
		}
		standings, tasks, err := s.Load(ctx, p)
		if err != nil {
			return err
		}
		explanation := report.Explanation{Contest: s.Contest, Entrant: s.Entrant, Standings: standings, Tasks: tasks}
		if a.Format != report.Text {
			return a.Print(explanation.Table())
		}
		return explanation.Write(a.Stdout)
	})
	console.DeclareSelection(cmd, &s, "run", "split")
	return cmd
}

func (a *app) sql() *cobra.Command {
	cmd := a.Asking("sql QUERY", "Run a read-only ClickHouse query", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		columns, types, rows, err := p.Store.UserQuery(ctx, args[0])
		if errors.Is(err, clickhouse.ErrFormatClause) {
			return publish.Usagef("%v; leave it out, and choose with --format table, csv or json", err)
		} else if err != nil {
			return err
		}
		return a.Print(report.Table{Columns: columns, Rows: rows, Types: types})
	})
	cmd.Long = `Run a read-only ClickHouse query. The views are leaderboard, task_scores,
submission_results, test_results, events, evaluations and dead_letters.`
	cmd.Example = `  scoreline sql "SELECT kind, verdict, count() FROM submission_results WHERE shown GROUP BY ALL"`
	return cmd
}
