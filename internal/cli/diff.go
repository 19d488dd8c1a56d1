package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
)

func (a *app) diff() *cobra.Command {
	var s lookup.Selection
	var bySubmission bool
	cmd := a.Asking("diff CONTEST RUN_A RUN_B", "Show whose score moved between two runs, and through which submissions",
		func(ctx context.Context, p *deployment.Pipeline, args []string) error {
			var sides [2]report.Side
			for i := range sides {
				var err error
				if sides[i], err = (lookup.Selection{Contest: args[0], Run: args[1+i], Split: s.Split}).Side(ctx, p); err != nil {
					return err
				}
			}
			moves := report.Diff(sides[0], sides[1])
			if bySubmission {
				return a.Print(report.Shifts(moves))
			}
			if err := a.printMoves(moves); err != nil || a.Format != report.Text || len(report.Shifts(moves).Rows) == 0 {
				return err
			}
			return a.Print(report.Shifts(moves))
		})
	console.DeclareSelection(cmd, &s, "split")
	cmd.Flags().BoolVar(&bySubmission, "submissions", false, "print only a row for each submission that is judged differently")
	return cmd
}

func (a *app) printMoves(moves []report.Move) error {
	table := report.Moves(moves)
	if len(moves) == 0 {
		a.Tell("No score, rank or verdict differs.")
	}
	if a.Format != report.Text {
		return a.Print(table)
	} else if len(moves) == 0 {
		return nil
	}
	for i, row := range table.Rows { // a list of ids can fill a screen
		row[len(row)-1] = len(moves[i].Submissions)
	}
	return a.Print(table)
}
