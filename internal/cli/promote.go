package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

func (a *app) promote() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{Use: "promote CONTEST [RUN]", Short: "Make a run the one that the leaderboard shows", Args: console.Operands}
	cmd.Flags().BoolVar(&undo, "undo", false, "go back to the run that was shown before")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && !undo {
			return publish.Usagef("name a RUN, or give --undo")
		}
		return a.change(cmd.Context(), args[0], func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
			return editSettings(ctx, contest, func(settings *schemas.Settings) error {
				if undo {
					return demote(settings, args[1:])
				}
				if run, _, _ := strings.Cut(args[1], "/"); run == schemas.FrozenRun {
					return errors.New("the frozen board is the run that was shown at the freeze, and cannot be promoted")
				}
				standings, err := lookup.StandingsOf(ctx, p, args[0], args[1])
				if err == nil && standings.RunName() != settings.Shown() {
					settings.Promoted = append(settings.Promoted, standings.RunName())
				}
				return err
			})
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

func demote(settings *schemas.Settings, named []string) error {
	switch {
	case len(settings.Promoted) == 0:
		return errors.New("there is no promotion to undo")
	case len(named) > 0 && named[0] != settings.Shown():
		return errors.New("the run that is shown is " + settings.Shown())
	}
	settings.Promoted = settings.Promoted[:len(settings.Promoted)-1]
	return nil
}

func editSettings(ctx context.Context, contest *publish.Contest, edit func(*schemas.Settings) error) error {
	settings := contest.View.Settings()
	if err := edit(&settings); err != nil {
		return err
	}
	return contest.Set(ctx, schemas.KindSettings, settings)
}

// contestsHide makes the command that removes a contest, or the one that restores it.
func (a *app) contestsHide(removed bool) *cobra.Command {
	cmd := &cobra.Command{Use: "restore CONTEST", Short: "Bring back a contest that was removed", Args: console.Operands}
	if removed {
		cmd.Use, cmd.Short = "remove CONTEST", "Hide a contest from everyone; its events stay stored"
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.Config.CheckExists(); err != nil {
			return err
		}
		return a.With(cmd.Context(), deployment.Scorer, func(p *deployment.Pipeline) error {
			err := a.Process(cmd.Context(), p, deployment.WaitRequest{Contest: args[0], Publish: func(ctx context.Context) error {
				contest, err := publish.OpenAny(ctx, p.Log, a.Config.Tracks, args[0], "")
				if err != nil {
					return err
				}
				return editSettings(ctx, contest, func(settings *schemas.Settings) error { settings.Removed = removed; return nil })
			}})
			if err == nil && removed {
				a.Tell("%s is hidden, not erased: `scoreline contests restore` brings it back.", args[0])
			}
			return err
		})
	}
	return cmd
}
