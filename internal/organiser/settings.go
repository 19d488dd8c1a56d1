package organiser

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/format/spelling"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// SettingsRequest changes some of a contest's settings. The contest need not exist yet.
type SettingsRequest struct {
	Contest string
	// Values are by key: visibility, freeze, a track.Setting or a rule.
	Values map[string]string
}

// Check says what is wrong with the request, whatever is stored.
func (r SettingsRequest) Check() error {
	if err := schemas.CheckName(r.Contest); err != nil {
		return publish.Usagef("the contest's name %w", err)
	}
	return nil
}

// SettingsResult says where the settings do not hold.
type SettingsResult struct {
	// New means that there is no such contest yet. Others are then those that there are.
	New    bool
	Others []string
	// Kept has the rules, as KEY=VALUE, that the promoted run called Shown has its own value for.
	Shown string
	Kept  []string
}

// Set publishes all of the settings, or none if one is wrong.
func Set(ctx context.Context, p *deployment.Pipeline, h host.Host, tracks track.List, r SettingsRequest) (result SettingsResult, err error) {
	if err := r.Check(); err != nil {
		return result, err
	}
	contest, err := p.Contest(ctx, r.Contest, schemas.AnyTrack)
	if err != nil {
		return result, err
	}
	if result.New = contest.Track() == ""; result.New {
		if result.Others, err = otherContests(ctx, p, r.Contest); err != nil {
			return result, err
		}
	}
	settings, set := contest.View.Settings(), maps.Clone(r.Values)
	if err := takeSettings(&settings, set); err != nil {
		return result, publish.Usagef("%w", err)
	}
	facts, err := takeTrackSettings(ctx, h, tracks, contest, set)
	if err != nil {
		return result, err
	}
	rules, err := chosenRules(p.Tracks(), contest, set)
	if err != nil {
		return result, publish.Usagef("%w. `scoreline contests set --help` lists the other settings", err)
	}
	if err := contest.Publish(ctx, facts...); err != nil {
		return result, err
	}
	result.Shown, result.Kept = contest.View.Shown(), keptRules(contest.View, rules)
	return result, publishSettings(ctx, contest, settings, rules)
}

// otherContests keeps a mistyped name from passing for a change to the contest that was meant.
func otherContests(ctx context.Context, p *deployment.Pipeline, name string) (others []string, err error) {
	all, err := p.Store.Published(ctx, "")
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	for _, result := range all {
		if result.Standings.Run != schemas.MainRun || result.Standings.Retired {
			continue
		} else if strings.EqualFold(plain.Replace(result.Contest), plain.Replace(name)) {
			return nil, fmt.Errorf("%w %q; did you mean %q?", publish.ErrNoContest, name, result.Contest)
		}
		others = append(others, result.Contest)
	}
	return others, err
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
				if settings.FreezeAt, err = Instant(value); err != nil {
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

// takeTrackSettings moves the keys that only some track has out of set.
func takeTrackSettings(ctx context.Context, h host.Host, tracks track.List, contest *publish.Contest, set map[string]string) (facts []schemas.Fact, err error) {
	for _, t := range tracks {
		for _, setting := range t.Settings {
			value, given := set[setting.Key]
			if delete(set, setting.Key); !given {
				continue
			} else if contest.View.Adopt(t.Spec.Name) != nil {
				return nil, publish.Usagef("only a contest of the %s track has a choice of %s", t.Spec.Name, setting.Key)
			}
			fact, err := setting.Choose(ctx, h, value)
			if err != nil {
				return nil, err
			}
			facts = append(facts, fact)
		}
	}
	return facts, nil
}

func publishSettings(ctx context.Context, contest *publish.Contest, settings schemas.Settings, rules map[string]string) error {
	if settings.Rules == nil {
		settings.Rules = map[string]string{}
	}
	maps.Copy(settings.Rules, rules)
	if err := contest.Set(ctx, schemas.KindSettings, settings); err != nil {
		return err
	}
	// What an earlier --rule chose would otherwise hide the new setting.
	run := contest.View.RunBefore(schemas.MainRun, view.Now)
	if run.Rules = maps.Clone(run.Rules); len(run.Rules) == 0 {
		return nil
	}
	maps.DeleteFunc(run.Rules, func(name, _ string) bool { return rules[name] != "" })
	return contest.Put(ctx, schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot(run.Name)}, run)
}

// chosenRules checks rules against a contest's track or, before it has one, finds a track that has them.
func chosenRules(tracks grading.Registry, contest *publish.Contest, set map[string]string) (map[string]string, error) {
	if contest.Track() != "" {
		return contest.View.Track().Chosen(set)
	}
	var known []string
	for _, spec := range tracks {
		for _, rule := range spec.Rules {
			known = append(known, rule.Name)
		}
	}
	given := slices.Sorted(maps.Keys(set))
	refusal := fmt.Errorf("no track has the rules %s together", strings.Join(given, ", "))
	if at := slices.IndexFunc(given, func(name string) bool { return !slices.Contains(known, name) }); at >= 0 {
		refusal = fmt.Errorf("no track has the rule %s; the nearest is %q", given[at], spelling.Nearest(given[at], known))
	}
	for _, spec := range tracks {
		rules, err := spec.Chosen(set)
		if err == nil {
			return rules, nil
		}
		defaults, _ := spec.Resolve()
		if !slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(name string) bool { return defaults[name] == "" }) {
			refusal = err
		}
	}
	return nil, refusal
}

// keptRules names the settings that a promoted run does not heed.
func keptRules(contest *view.View, set map[string]string) (kept []string) {
	shown := contest.Shown()
	run := contest.RunBefore(shown, view.Now)
	for _, rule := range contest.Track().Rules {
		if own, wanted := run.Rules[rule.Name], set[rule.Name]; shown != schemas.MainRun && !rule.Shared && own != "" && wanted != "" && own != wanted {
			kept = append(kept, rule.Name+"="+own)
		}
	}
	return kept
}
