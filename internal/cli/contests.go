package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/organiser"
)

func (a *app) contestsSet() *cobra.Command {
	return &cobra.Command{
		Use: "set CONTEST KEY=VALUE...", Short: "Change a contest's settings", Args: console.Operands,
		Long: `Change a contest's settings:

  visibility  public, or private to its entrants and organisers. A lab is private,
              and each student sees only their own results, until it is made public
  freeze      a time after which only the verdicts of earlier work change what the
              public sees; now; or off
` + a.trackSettings() + `
A KEY may also be any rule that "scoreline rules" lists, such as counts, daily-cap or reveal.
Settings hold until they are changed, and can be made before the first submission.`,
		Example: "  scoreline contests set d2a counts=best daily-cap=3 reveal=true",
		RunE: func(cmd *cobra.Command, args []string) error {
			set, err := console.Pairs(args[1:])
			if err != nil {
				return err
			}
			request := organiser.SettingsRequest{Contest: args[0], Values: set}
			if err := request.Check(); err != nil {
				return err
			}
			return a.With(cmd.Context(), deployment.Scorer, func(p *deployment.Pipeline) error {
				return a.Process(cmd.Context(), p, deployment.WaitRequest{Contest: args[0], Publish: func(ctx context.Context) error {
					result, err := organiser.Set(ctx, p, a.Host(), a.tracks, request)
					if err == nil {
						a.tellOfSettings(args[0], result)
					}
					return err
				}})
			})
		},
	}
}

func (a *app) tellOfSettings(name string, result organiser.SettingsResult) {
	if others := result.Others; len(others) > 0 {
		a.Warn("there is no contest %q yet, so these settings are for when there is. They do not change %s", name, strings.Join(others[:min(len(others), 12)], ", "))
	} else if result.New {
		a.Tell("These settings hold from the first submission to %s.", name)
	}
	for _, rule := range result.Kept {
		a.Warn("the leaderboard shows the run %s, which keeps %s", result.Shown, rule)
	}
}

// trackSettings describes the keys that only some track has, as lines of help.
func (a *app) trackSettings() (help string) {
	for _, t := range a.tracks {
		for _, setting := range t.Settings {
			help += fmt.Sprintf("  %-11s %s\n", setting.Key, setting.Usage)
		}
	}
	return help
}

// contestsHide makes the command that removes a contest, or the one that restores it.
func (a *app) contestsHide(removed bool) *cobra.Command {
	cmd := &cobra.Command{Use: "restore CONTEST", Short: "Bring back a contest that was removed", Args: console.Operands}
	if removed {
		cmd.Use, cmd.Short = "remove CONTEST", "Hide a contest from everyone; its events stay stored"
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.change(cmd.Context(), args[0], func(ctx context.Context, p *deployment.Pipeline) error {
			return organiser.SetRemoved(ctx, p, args[0], removed)
		}, func(context.Context, *deployment.Pipeline) error {
			if removed {
				a.Tell("%s is hidden, not erased: `scoreline contests restore` brings it back.", args[0])
			}
			return nil
		})
	}
	return cmd
}
