package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// query is the work of a command that only reads.
type query func(ctx context.Context, p *deployment.Pipeline, args []string) error

// asking makes a command that reads. Each capitalised word of use is an argument.
func (a *app) asking(use, short string, ask query) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return a.with(ctx, deployment.Connect, func(p *deployment.Pipeline) error {
				if err := a.warnOfBacklog(ctx, p); err != nil {
					return err
				}
				return ask(ctx, p, args)
			})
		},
	}
}

// operands insists on the arguments that a command's usage line names.
func operands(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	required := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "[") })
	switch {
	case len(args) < len(required):
		return usagef("%s is missing: %s", required[len(args)], cmd.UseLine())
	case len(args) > len(names) && !strings.Contains(cmd.Use, "..."):
		return usagef("%q is one argument too many: %s", args[len(names)], cmd.UseLine())
	}
	return nil
}

func (a *app) warnOfBacklog(ctx context.Context, p *deployment.Pipeline) error {
	if !p.Idle() {
		return nil
	}
	lags, err := p.Lags(ctx)
	if slices.ContainsFunc(lags, func(lag deployment.Lag) bool { return lag.Records > 0 && lag.Stage != "evaluate" }) {
		a.warn("some published events are not in these results yet; `scoreline catch-up` processes them")
	}
	return err
}

func (s *selection) flags(cmd *cobra.Command, names ...string) {
	targets := map[string]*string{"run": &s.run, "split": &s.split, "task": &s.task, "entrant": &s.entrant}
	for _, name := range names {
		cmd.Flags().StringVar(targets[name], name, "", "show only this "+name)
	}
}

func (a *app) leaderboard() *cobra.Command {
	var s selection
	cmd := a.asking("leaderboard CONTEST", "Print the standings", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		if s.contest = args[0]; s.task == "" {
			standings, err := s.standings(ctx, p)
			if err != nil {
				return err
			}
			return a.printLeaderboard(standings)
		}
		standings, tasks, err := s.load(ctx, p)
		if err != nil {
			return err
		}
		return a.printLeaderboard(report.OfTask(standings, tasks[0]))
	})
	s.flags(cmd, "task", "run", "split")
	return cmd
}

func (a *app) printLeaderboard(standings *schemas.Standings) error {
	board := *standings
	if a.format == report.Text {
		board.Columns = slices.DeleteFunc(slices.Clone(board.Columns), func(c schemas.Column) bool { return c.Minor })
	}
	if len(board.Splits) > 1 {
		a.tell("This is the %s split; --split picks from %s", board.Split, strings.Join(board.Splits, ", "))
	}
	if shown := board.Settings.Shown(); shown != schemas.MainRun && board.Shown {
		a.tell("This is the run %s, which was promoted", shown)
	} else if shown != schemas.MainRun {
		a.tell("This is the run %s; the leaderboard shows %s", board.RunName(), shown)
	}
	if board.Withheld {
		a.tell("These scores are withheld from entrants and the public, until `scoreline contests set CONTEST reveal=true`")
	}
	return a.print(report.Leaderboard(&board))
}

func (a *app) results() *cobra.Command {
	var s selection
	var tests bool
	cmd := a.asking("results CONTEST", "Print each submission's verdict", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.contest = args[0]
		_, tasks, err := s.load(ctx, p)
		if err != nil {
			return err
		}
		if tests {
			return a.print(report.Tests(tasks))
		}
		return a.print(report.Submissions(tasks))
	})
	s.flags(cmd, "entrant", "task", "run", "split")
	cmd.Flags().BoolVar(&tests, "tests", false, "print a row for each test")
	return cmd
}

func (a *app) explain() *cobra.Command {
	var s selection
	cmd := a.asking("explain CONTEST ENTRANT", "Show how each point came about", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		if s.contest, s.entrant = args[0], args[1]; s.entrant == "" {
			return usagef("ENTRANT is empty")
		}
		standings, tasks, err := s.load(ctx, p)
		if err != nil {
			return err
		}
		explanation := report.Explanation{Contest: s.contest, Entrant: s.entrant, Standings: standings, Tasks: tasks}
		if a.format != report.Text {
			return a.print(explanation.Table())
		}
		return explanation.Write(a.stdout)
	})
	s.flags(cmd, "run", "split")
	return cmd
}

func (a *app) sql() *cobra.Command {
	cmd := a.asking("sql QUERY", "Run a read-only ClickHouse query", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		columns, types, rows, err := p.Store.UserQuery(ctx, args[0])
		if errors.Is(err, clickhouse.ErrFormatClause) {
			return usagef("%v; leave it out, and choose with --format table, csv or json", err)
		} else if err != nil {
			return err
		}
		return a.print(report.Table{Columns: columns, Rows: rows, Types: types})
	})
	cmd.Long = `Run a read-only ClickHouse query. The views are leaderboard, task_scores,
submission_results, test_results, events, evaluations and dead_letters.`
	cmd.Example = `  scoreline sql "SELECT kind, verdict, count() FROM submission_results WHERE shown GROUP BY ALL"`
	return cmd
}

func (a *app) printQuery(ctx context.Context, p *deployment.Pipeline, query string, params map[string]any) error {
	columns, types, rows, err := p.Store.TypedQuery(ctx, query, params)
	if err != nil {
		return err
	}
	return a.print(report.Table{Columns: columns, Rows: rows, Types: types})
}
