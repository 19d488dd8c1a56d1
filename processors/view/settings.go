package view

import (
	"maps"
	"math"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Now is later than any fact.
const Now = math.MaxInt64

// Plan is how one run is graded.
type Plan struct {
	// Run lacks the Split, Jobs and Overrides.
	grading.Run
	salt string
	// asked is when the run was asked for. A later verdict is too fresh to be rescored.
	asked int64
}

func (v *View) addRun(fact schemas.Fact) error {
	var run grading.Slot[schemas.Run]
	if err := run.Offer(fact); err != nil {
		return err
	}
	versions := v.runs[run.Value.Name]
	err := versions.Offer(fact)
	v.runs[run.Value.Name] = versions
	return err
}

// before returns the version that was in force before a time.
func before[T any](versions grading.History[T], time int64) (version grading.Slot[T]) {
	for _, next := range versions {
		if next.Fact.Time < time {
			version = next
		}
	}
	return version
}

// Settings are those in force, without the Unheeded rules.
func (v *View) Settings() schemas.Settings { return v.settingsBefore(Now) }

func (v *View) settingsBefore(time int64) schemas.Settings {
	settings := before(v.settings, time).Value
	settings.Rules, settings.Promoted = maps.Clone(settings.Rules), slices.Clone(settings.Promoted)
	maps.DeleteFunc(settings.Rules, v.lacks)
	return settings
}

func (v *View) lacks(rule, value string) bool {
	_, err := v.track.Resolve(map[string]string{rule: value})
	return v.track.Name != "" && err != nil
}

// Unheeded lists the rules that were set before the contest had a track, and that its track lacks.
func (v *View) Unheeded() []string {
	rules := before(v.settings, Now).Value.Rules
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(rule string) bool { return !v.lacks(rule, rules[rule]) })
}

// Freeze returns when the freeze in force was set, and whether there has ever been one.
func (v *View) Freeze() (set int64, ever bool) {
	var at int64
	for _, version := range v.settings {
		if version.Value.FreezeAt != at {
			at, set, ever = version.Value.FreezeAt, version.Fact.Time, true
		}
	}
	return set, ever
}

// Runs names those that have been asked for.
func (v *View) Runs() []string { return slices.Sorted(maps.Keys(v.runs)) }

// RunBefore returns a run as it was before a time. It has no name if there was none.
func (v *View) RunBefore(name string, time int64) schemas.Run {
	return before(v.runs[name], time).Value
}

// Shown names the run that readers get. One that does not exist cannot be shown.
func (v *View) Shown() string { return v.ShownBefore(Now) }

// ShownBefore is Shown as it was before a time.
func (v *View) ShownBefore(time int64) string {
	if name := before(v.settings, time).Value.Shown(); v.RunBefore(name, time).Name != "" {
		return name
	}
	return schemas.MainRun
}

// Plan resolves a run's rules, as they are and as they have been.
func (v *View) Plan(name string) (p Plan, err error) {
	run := before(v.runs[name], Now)
	p = Plan{Run: grading.Run{Until: run.Value.Until, Rescore: run.Value.Rescore}}
	if len(p.Rescore.Statuses) > 0 {
		p.salt, p.asked = "run:"+name+run.Value.Salt, run.Fact.Time
	}
	if p.Rules, err = v.track.Resolve(v.Settings().Rules, run.Value.Rules); err != nil {
		return p, err
	}
	v.Share(p.Rules)
	// A backfill's rule holds for all time if it departed from main's.
	own := map[string]string{}
	if name != schemas.MainRun {
		main := v.mainRulesBefore(run.Fact.Time + 1)
		maps.Copy(own, run.Value.Rules)
		maps.DeleteFunc(own, func(rule, value string) bool { return main[rule] == value })
	}
	changes := v.changes()
	for i := len(changes) - 1; i >= 0; i-- {
		rules := v.mainRulesBefore(changes[i])
		if maps.Copy(rules, own); !maps.Equal(rules, p.RulesAt(changes[i])) {
			p.Earlier = slices.Insert(p.Earlier, 0, grading.PastRules{Before: changes[i], Rules: rules})
		}
	}
	return p, nil
}

// Share gives the rules that say who may see what the values that main has now.
func (v *View) Share(rules map[string]string) {
	main := v.mainRulesBefore(Now)
	for _, rule := range v.track.Rules {
		if rule.Shared {
			rules[rule.Name] = main[rule.Name]
		}
	}
}

func (v *View) mainRulesBefore(time int64) map[string]string {
	rules, _ := v.track.Resolve(v.settingsBefore(time).Rules, before(v.runs[schemas.MainRun], time).Value.Rules) // Add checked them
	return rules
}

// changes lists the times at which main's rules may have changed.
func (v *View) changes() []int64 {
	var times []int64
	for _, version := range v.settings {
		times = append(times, version.Fact.Time)
	}
	for _, version := range v.runs[schemas.MainRun] {
		times = append(times, version.Fact.Time)
	}
	slices.Sort(times)
	return slices.Compact(times)
}
