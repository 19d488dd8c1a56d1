// Package cli is the command line: flags, wiring and messages, and no scoring.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/publish"
)

// app is the program, with its tracks.
type app struct {
	*console.Console
	tracks track.List
	// started is set once the command line has been found valid.
	started bool
}

// run carries out a command line and returns the exit status: 0 if the job is
// done, 1 if it could not be done, and 2 for wrong usage.
func run(ctx context.Context, tracks track.List, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{Console: &console.Console{Stdin: stdin, Stdout: stdout, Stderr: stderr}, tracks: tracks}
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
	a.Tell("error: %v", err)
	if _, wrong := errors.AsType[publish.UsageError](err); wrong || !a.started {
		a.Tell("Run `%s --help` for usage.", cmd.CommandPath())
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
	score := console.Parent("score", "Publish inputs, wait for the pipeline and print the standings")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{console.GroupScore, []*cobra.Command{score, a.submit()}},
		{console.GroupAsk, []*cobra.Command{
			a.leaderboard(), a.withOutput(a.results()), a.explain(), a.withOutput(a.sql()), a.contests(), a.runs(), a.rules(), a.status(), a.deadLetters(),
		}},
		{console.GroupCorrect, []*cobra.Command{a.override(), a.overrides(), a.backfill(), a.diff(), a.promote(), a.verify()}},
		{console.GroupOperate, []*cobra.Command{a.serve(), a.worker(), a.tokens(), a.check(), a.export(), a.importArchive(), a.backup(), a.catchUp(), a.rebuild(), a.doctor()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	for _, t := range a.tracks {
		for _, command := range t.Commands(a.Console) {
			if command.GroupID == "" {
				score.AddCommand(command)
			} else {
				root.AddCommand(command)
			}
		}
	}
	a.complete(root)
	shortenHelp(root)
	return root
}
