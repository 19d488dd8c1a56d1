package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
)

func (a *app) diff() *cobra.Command {
	var s selection
	var bySubmission bool
	cmd := a.asking("diff CONTEST RUN_A RUN_B", "Show whose score moved between two runs, and through which submissions",
		func(ctx context.Context, p *deployment.Pipeline, args []string) error {
			var sides [2]report.Side
			for i := range sides {
				var err error
				if sides[i], err = (selection{contest: args[0], run: args[1+i], split: s.split}).side(ctx, p); err != nil {
					return err
				}
			}
			moves := report.Diff(sides[0], sides[1])
			if bySubmission {
				return a.print(report.Shifts(moves))
			}
			if err := a.printMoves(moves); err != nil || a.format != report.Text || len(report.Shifts(moves).Rows) == 0 {
				return err
			}
			return a.print(report.Shifts(moves))
		})
	s.flags(cmd, "split")
	cmd.Flags().BoolVar(&bySubmission, "submissions", false, "print only a row for each submission that is judged differently")
	return cmd
}

func (s selection) side(ctx context.Context, p *deployment.Pipeline) (report.Side, error) {
	standings, tasks, err := s.load(ctx, p)
	return report.Side{Standings: standings, Tasks: tasks}, err
}

func (a *app) printMoves(moves []report.Move) error {
	table := report.Moves(moves)
	if len(moves) == 0 {
		a.tell("No score, rank or verdict differs.")
	}
	if a.format != report.Text {
		return a.print(table)
	} else if len(moves) == 0 {
		return nil
	}
	for i, row := range table.Rows { // a list of ids can fill a screen
		row[len(row)-1] = len(moves[i].Submissions)
	}
	return a.print(table)
}
