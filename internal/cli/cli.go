// Package cli is the command line: flags, wiring and messages, and no scoring.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
)

// app is what all commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	config         deployment.Config
	format         report.Format
	output         string
	noSandbox      bool
	// started is set once the command line has been found valid.
	started bool
}

func usagef(format string, args ...any) error { return publish.Usagef(format, args...) }

// run carries out a command line and returns the exit status: 0 if the job is
// done, 1 if it could not be done, and 2 for wrong usage.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted. Nothing is lost: the same command carries on from here")
	}
	a.tell("error: %v", err)
	if _, wrong := errors.AsType[publish.UsageError](err); wrong || !a.started {
		a.tell("Run `%s --help` for usage.", cmd.CommandPath())
		return 2
	}
	return 1
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "scoreline",
		Short:         "Score competitions from an event log, and explain every point",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentPreRunE = a.globalFlags(root)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Score:", []*cobra.Command{
			parent("score", "Publish inputs, wait for the pipeline and print the standings", a.scoreAudit(), a.scoreChallenge(), a.scoreRepair(), a.scoreLab(), a.scorePredictions()),
			a.replay(), a.submit(),
		}},
		{"Ask:", []*cobra.Command{
			a.leaderboard(), a.withOutput(a.results()), a.similar(), a.explain(), a.withOutput(a.sql()), a.contests(), a.runs(), a.rules(), a.status(), a.deadLetters(),
			a.gradebook(), a.feedback(),
		}},
		{"Correct:", []*cobra.Command{a.override(), a.overrides(), a.backfill(), a.diff(), a.promote(), a.verify()}},
		{"Operate:", []*cobra.Command{a.serve(), a.worker(), a.tokens(), a.check(), a.export(), a.importArchive(), a.backup(), a.catchUp(), a.rebuild(), a.doctor()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	a.complete(root)
	shortenHelp(root)
	return root
}

// parent is a command that does nothing but hold others.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return usagef("`%s` needs a subcommand", cmd.CommandPath())
	}}
	cmd.AddCommand(children...)
	return cmd
}

// tell writes a message for the user, who may not trust all that it quotes.
func (a *app) tell(format string, args ...any) {
	fmt.Fprintln(a.stderr, report.Lines(fmt.Sprintf(format, args...)))
}

func (a *app) warn(format string, args ...any) { a.tell("warning: "+format, args...) }

func (a *app) host() host.Host { return host.Host{Config: a.config, NoSandbox: a.noSandbox} }

func (a *app) with(ctx context.Context, open deployment.Opener, use func(*deployment.Pipeline) error) error {
	return deployment.With(ctx, a.config, open, use)
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
