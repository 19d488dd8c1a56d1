package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/producers/publish"
)

func (a *app) promote() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{Use: "promote CONTEST [RUN]", Short: "Make a run the one that the leaderboard shows", Args: console.Operands}
	cmd.Flags().BoolVar(&undo, "undo", false, "go back to the run that was shown before")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && !undo {
			return publish.Usagef("name a RUN, or give --undo")
		}
		return a.change(cmd.Context(), args[0], func(ctx context.Context, p *deployment.Pipeline) error {
			if undo {
				return organiser.UndoPromotion(ctx, p, args[0], strings.Join(args[1:], ""))
			}
			return organiser.Promote(ctx, p, args[0], args[1])
		}, func(ctx context.Context, p *deployment.Pipeline) error {
			standings, err := lookup.StandingsOf(ctx, p, args[0], "")
			if err != nil {
				return err
			}
			return a.PrintLeaderboard(standings)
		})
	}
	return cmd
}
