package cli

import (
	"context"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/schemas"
)

// pairs reads KEY=VALUE words. Keys are the same with - or _, in any letter case.
func pairs(words []string) (map[string]string, error) {
	set := map[string]string{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, usagef("%s must look like KEY=VALUE", word)
		}
		set[strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")] = strings.TrimSpace(value)
	}
	return set, nil
}

func (a *app) contestsSet() *cobra.Command {
	return &cobra.Command{
		Use: "set CONTEST KEY=VALUE...", Short: "Change a contest's settings", Args: operands,
		Long:    "Change a contest's settings. A KEY is any of the rules that `scoreline rules` lists.",
		Example: "  scoreline contests set d2a counts=best daily-cap=3 reveal=false",
		RunE: func(cmd *cobra.Command, args []string) error {
			set, err := pairs(args[1:])
			if err != nil {
				return err
			}
			return a.change(cmd.Context(), args[0], func(ctx context.Context, _ *pipeline.Pipeline, contest *inputs.Contest) error {
				return a.publishSettings(ctx, contest, set)
			}, nil)
		},
	}
}

func (a *app) publishSettings(ctx context.Context, contest *inputs.Contest, set map[string]string) error {
	settings, err := inputs.Value[schemas.Settings](contest, schemas.KindSettings)
	if err != nil {
		return err
	}
	track, err := a.config.Tracks.Find(contest.Track())
	if err != nil {
		return err
	}
	rules, err := track.Chosen(set)
	if err != nil {
		return usageError{err}
	}
	if settings.Rules == nil {
		settings.Rules = map[string]string{}
	}
	maps.Copy(settings.Rules, rules)
	if err := contest.Set(ctx, schemas.KindSettings, settings); err != nil {
		return err
	}
	// What an earlier --rule chose would otherwise hide the new setting.
	run, err := inputs.Value[schemas.Run](contest, schemas.RunSlot(schemas.MainRun))
	if err != nil || len(run.Rules) == 0 {
		return err
	}
	maps.DeleteFunc(run.Rules, func(name, _ string) bool { return rules[name] != "" })
	return contest.Put(ctx, schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot(run.Name)}, run)
}
