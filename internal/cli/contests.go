package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/internal/when"
	"github.com/scoreline/scoreline/processors/tracks"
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
		Long: `Change a contest's settings:

  visibility  public, or private to its entrants and organisers
  freeze      a time after which the public sees nothing that entrants do; now; or off
  evaluator   local, scantron or none, for an AIxCC round

A KEY may also be any rule that "scoreline rules" lists, such as counts, daily-cap or reveal.`,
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

// takeSettings moves the keys that are no rules out of set.
func takeSettings(settings *schemas.Settings, set map[string]string) error {
	for key, value := range set {
		switch word := strings.ToLower(value); key {
		case "visibility":
			if settings.Private = word == "private"; !settings.Private && word != "public" {
				return fmt.Errorf("visibility must be public or private, not %q", value)
			}
		case "freeze", "freeze-at", "freeze-time":
			if settings.FreezeAt = 0; !slices.Contains([]string{"", "off", "none", "never", "false"}, word) {
				var err error
				if settings.FreezeAt, err = instant(value); err != nil {
					return fmt.Errorf("freeze: %w", err)
				}
			}
		default:
			continue
		}
		delete(set, key)
	}
	return nil
}

// instant reads a time as Unix milliseconds, in UTC unless it has an offset.
func instant(text string) (int64, error) {
	if strings.EqualFold(text, "now") {
		return time.Now().UnixMilli(), nil
	}
	at, err := when.Parse(text, time.UTC)
	return max(1, at.UnixMilli()), err // 0 would mean no time at all
}

func (a *app) takeEvaluator(ctx context.Context, contest *inputs.Contest, set map[string]string) (*auditevent.Evaluator, error) {
	name, chosen := set["evaluator"]
	if delete(set, "evaluator"); !chosen {
		return nil, nil
	} else if contest.Track() != auditevent.Track {
		return nil, usagef("only an AIxCC round has a choice of evaluator")
	}
	return a.host().ChooseEvaluator(ctx, cmp.Or(name, "none"))
}

func (a *app) publishSettings(ctx context.Context, contest *inputs.Contest, set map[string]string) error {
	settings, err := inputs.Value[schemas.Settings](contest, schemas.KindSettings)
	if err != nil {
		return err
	}
	if err := takeSettings(&settings, set); err != nil {
		return usagef("%w", err)
	}
	evaluator, err := a.takeEvaluator(ctx, contest, set)
	if err != nil {
		return err
	}
	track, err := a.config.Tracks.Find(contest.Track())
	if err != nil {
		return err
	}
	rules, err := track.Chosen(set)
	if err != nil {
		return usagef("%w. The other settings are visibility, freeze and evaluator", err)
	}
	if evaluator != nil {
		if err := contest.Set(ctx, auditevent.KindEvaluator, evaluator); err != nil {
			return err
		}
	}
	if settings.Rules == nil {
		settings.Rules = map[string]string{}
	}
	maps.Copy(settings.Rules, rules)
	if err := contest.Set(ctx, schemas.KindSettings, settings); err != nil {
		return err
	}
	if err := a.warnOfOwnRules(contest, track, settings.Shown(), rules); err != nil {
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

// warnOfOwnRules names the settings that a promoted run does not heed.
func (a *app) warnOfOwnRules(contest *inputs.Contest, track tracks.Track, shown string, set map[string]string) error {
	run, err := inputs.Value[schemas.Run](contest, schemas.RunSlot(shown))
	for _, rule := range track.Rules {
		if own, wanted := run.Rules[rule.Name], set[rule.Name]; shown != schemas.MainRun && !rule.Shared && own != "" && wanted != "" && own != wanted {
			a.warn("the leaderboard shows the run %s, which keeps %s=%s", shown, rule.Name, own)
		}
	}
	return err
}
