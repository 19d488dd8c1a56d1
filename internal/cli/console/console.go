// Package console is what all commands share, the tracks' among them: the deployment, output and common flags.
package console

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/blob/wholefile"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/format/meter"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// The groups of commands in the program's help.
const (
	GroupScore   = "Score:"
	GroupAsk     = "Ask:"
	GroupCorrect = "Correct:"
	GroupOperate = "Operate:"
)

// Console has the global flags' values once a command runs.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Config         deployment.Config
	Format         report.Format
	// Output is the file that Print writes, if not Stdout.
	Output string
}

// Host is this process, as a track sees it.
func (c *Console) Host() host.Host { return host.Host{Config: c.Config} }

// Tell writes a message for the user, who may not trust all that it quotes.
func (c *Console) Tell(format string, args ...any) {
	fmt.Fprintln(c.Stderr, report.Lines(fmt.Sprintf(format, args...)))
}

// Warn is Tell, for a warning.
func (c *Console) Warn(format string, args ...any) { c.Tell("warning: "+format, args...) }

// With keeps the deployment open for as long as use takes.
func (c *Console) With(ctx context.Context, role deployment.Role, use func(*deployment.Pipeline) error) error {
	return deployment.With(ctx, c.Config, role, use)
}

// Process runs a request, and tells the user of its jobs.
func (c *Console) Process(ctx context.Context, p *deployment.Pipeline, wait deployment.WaitRequest) error {
	// Answers can raise more jobs, so the total is only of those known.
	progress := meter.New(c.Stderr, func(ended, known int64) string {
		return fmt.Sprintf("Evaluating: %d of %s so far", ended, report.Count(int(known), "job"))
	})
	wait.Progress = func(jobs schemas.JobCounts) {
		ended := int64(jobs.Done + jobs.Errored)
		progress.Show(ended, ended+int64(jobs.Open))
	}
	evaluated, err := p.Process(ctx, wait)
	progress.Close()
	if err != nil {
		return err
	}
	jobs, err := p.Jobs(ctx, wait.Contest)
	if evaluated > 0 || jobs.Done > 0 {
		c.Tell("Evaluated %s here; the standings rest on %s", report.Count(evaluated, "job"), report.Count(jobs.Done, "verdict"))
	}
	return err
}

// Print writes a table in the chosen format.
func (c *Console) Print(table report.Table) error {
	write := func(w io.Writer) error { return table.Write(w, c.Format) }
	if c.Output == "" {
		return write(c.Stdout)
	}
	return wholefile.Write(c.Output, 0o666, write)
}

// PrintLeaderboard also says which run and split it is.
func (c *Console) PrintLeaderboard(standings *schemas.Standings) error {
	board := *standings
	if c.Format == report.Text {
		board.Columns = slices.DeleteFunc(slices.Clone(board.Columns), func(column schemas.Column) bool { return column.Minor })
	}
	if len(board.Splits) > 1 {
		c.Tell("This is the %s split; --split picks from %s", board.Split, strings.Join(board.Splits, ", "))
	}
	if shown := board.Settings.Shown(); shown != schemas.MainRun && board.Shown {
		c.Tell("This is the run %s, which was promoted", shown)
	} else if shown != schemas.MainRun {
		c.Tell("This is the run %s; the leaderboard shows %s", board.RunName(), shown)
	}
	if board.Withheld {
		c.Tell("These scores are withheld from entrants and the public, until `scoreline contests set CONTEST reveal=true`")
	}
	return c.Print(report.Leaderboard(&board))
}

// Query is the work of a command that only reads.
type Query func(ctx context.Context, p *deployment.Pipeline, args []string) error

// Asking makes a command that reads. Each capitalised word of use is an argument.
func (c *Console) Asking(use, short string, ask Query) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: Operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return c.With(ctx, deployment.Reader, func(p *deployment.Pipeline) error {
				if err := c.WarnOfBacklog(ctx, p); err != nil {
					return err
				}
				return ask(ctx, p, args)
			})
		},
	}
}

// WarnOfBacklog says if the results lack what nobody is going to process.
func (c *Console) WarnOfBacklog(ctx context.Context, p *deployment.Pipeline) error {
	if !p.Idle() {
		return nil
	}
	lags, err := p.Lags(ctx)
	if slices.ContainsFunc(lags, func(lag deployment.Lag) bool { return lag.Records > 0 && lag.Stage != deployment.StageEvaluate }) {
		c.Warn("some published events are not in these results yet; `scoreline catch-up` processes them")
	}
	return err
}

// Parent is a command that does nothing but hold others.
func Parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return publish.Usagef("`%s` needs a subcommand", cmd.CommandPath())
	}}
	cmd.AddCommand(children...)
	return cmd
}
