package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/format/when"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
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
			if err := schemas.CheckName(args[0]); err != nil {
				return publish.Usagef("the contest's name %w", err)
			}
			return a.With(cmd.Context(), deployment.Scorer, func(p *deployment.Pipeline) error {
				return a.Process(cmd.Context(), p, deployment.WaitRequest{Contest: args[0], Publish: func(ctx context.Context) error {
					contest, err := p.Contest(ctx, args[0], schemas.AnyTrack)
					if err == nil && contest.Track() == "" {
						err = a.noteNewContest(ctx, p, args[0])
					}
					if err != nil {
						return err
					}
					return a.publishSettings(ctx, contest, set)
				}})
			})
		},
	}
}

// noteNewContest keeps a mistyped name from passing for a change to the contest that was meant.
func (a *app) noteNewContest(ctx context.Context, p *deployment.Pipeline, name string) error {
	all, err := p.Store.AllStandings(ctx, "")
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	var others []string
	for _, result := range all {
		if result.Standings.Run != schemas.MainRun || result.Standings.Retired {
			continue
		} else if strings.EqualFold(plain.Replace(result.Contest), plain.Replace(name)) {
			return fmt.Errorf("%w %q; did you mean %q?", publish.ErrNoContest, name, result.Contest)
		}
		others = append(others, result.Contest)
	}
	if len(others) > 0 {
		a.Warn("there is no contest %q yet, so these settings are for when there is. They do not change %s", name, strings.Join(others[:min(len(others), 12)], ", "))
	} else {
		a.Tell("These settings hold from the first submission to %s.", name)
	}
	return err
}

// takeSettings moves the keys that are no rules out of set.
func takeSettings(settings *schemas.Settings, set map[string]string) error {
	for key, value := range set {
		switch word := strings.ToLower(value); key {
		case "visibility":
			if settings.Private, settings.Public = word == "private", word == "public"; !settings.Private && !settings.Public {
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

// takeTrackSettings moves the keys that only some track has out of set.
func (a *app) takeTrackSettings(ctx context.Context, contest *publish.Contest, set map[string]string) (facts []schemas.Fact, err error) {
	for _, t := range a.tracks {
		for _, setting := range t.Settings {
			value, given := set[setting.Key]
			if delete(set, setting.Key); !given {
				continue
			} else if contest.View.Adopt(t.Spec.Name) != nil {
				return nil, publish.Usagef("only a contest of the %s track has a choice of %s", t.Spec.Name, setting.Key)
			}
			fact, err := setting.Choose(ctx, a.Host(), value)
			if err != nil {
				return nil, err
			}
			facts = append(facts, fact)
		}
	}
	return facts, nil
}

// trackSettings describes those keys, as lines of help.
func (a *app) trackSettings() (help string) {
	for _, t := range a.tracks {
		for _, setting := range t.Settings {
			help += fmt.Sprintf("  %-11s %s\n", setting.Key, setting.Usage)
		}
	}
	return help
}

func (a *app) publishSettings(ctx context.Context, contest *publish.Contest, set map[string]string) error {
	settings := contest.View.Settings()
	if err := takeSettings(&settings, set); err != nil {
		return publish.Usagef("%w", err)
	}
	facts, err := a.takeTrackSettings(ctx, contest, set)
	if err != nil {
		return err
	}
	rules, err := a.chosenRules(contest, set)
	if err != nil {
		return publish.Usagef("%w. `scoreline contests set --help` lists the other settings", err)
	}
	if err := contest.Publish(ctx, facts...); err != nil {
		return err
	}
	if settings.Rules == nil {
		settings.Rules = map[string]string{}
	}
	maps.Copy(settings.Rules, rules)
	if err := contest.Set(ctx, schemas.KindSettings, settings); err != nil {
		return err
	}
	a.warnOfOwnRules(contest.View, rules)
	// What an earlier --rule chose would otherwise hide the new setting.
	run := contest.View.RunBefore(schemas.MainRun, view.Now)
	if run.Rules = maps.Clone(run.Rules); len(run.Rules) == 0 {
		return nil
	}
	maps.DeleteFunc(run.Rules, func(name, _ string) bool { return rules[name] != "" })
	return contest.Put(ctx, schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot(run.Name)}, run)
}

// chosenRules checks rules against a contest's track or, before it has one, finds a track that has them.
func (a *app) chosenRules(contest *publish.Contest, set map[string]string) (map[string]string, error) {
	if contest.Track() != "" {
		return contest.View.Track().Chosen(set)
	}
	refusal := fmt.Errorf("no track has the rules %s; `scoreline rules` lists them", strings.Join(slices.Sorted(maps.Keys(set)), ", "))
	for _, track := range a.Config.Tracks {
		rules, err := track.Chosen(set)
		if err == nil {
			return rules, nil
		}
		defaults, _ := track.Resolve()
		if !slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(name string) bool { return defaults[name] == "" }) {
			refusal = err
		}
	}
	return nil, refusal
}

// warnOfOwnRules names the settings that a promoted run does not heed.
func (a *app) warnOfOwnRules(contest *view.View, set map[string]string) {
	shown := contest.Shown()
	run := contest.RunBefore(shown, view.Now)
	for _, rule := range contest.Track().Rules {
		if own, wanted := run.Rules[rule.Name], set[rule.Name]; shown != schemas.MainRun && !rule.Shared && own != "" && wanted != "" && own != wanted {
			a.Warn("the leaderboard shows the run %s, which keeps %s=%s", shown, rule.Name, own)
		}
	}
}
