// Package view holds what a contest's facts say now: its track, settings, runs,
// overrides, entrants and their versions. The grader, the producers and every
// reader fold the log through it, so they cannot disagree.
package view

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// View is a function of the set of facts that it has taken, except that the first one decides the track.
type View struct {
	name     string
	registry grading.Registry

	track     grading.Spec
	facts     grading.Contest // nil until a fact has named the track
	tasks     map[string]bool
	settings  grading.History[schemas.Settings]
	runs      map[string]grading.History[schemas.Run]
	redo      grading.Slot[schemas.Redo]
	retry     grading.Slot[schemas.Redo]
	overrides map[string]grading.History[schemas.Override] // by slot
	answers   map[TaskJob]*grading.Slot[schemas.Answer]
}

// New returns the view of a contest with no facts.
func New(name string, registry grading.Registry) *View {
	return &View{
		name: name, registry: registry, tasks: map[string]bool{}, runs: map[string]grading.History[schemas.Run]{},
		overrides: map[string]grading.History[schemas.Override]{}, answers: map[TaskJob]*grading.Slot[schemas.Answer]{},
	}
}

// Track has no name until a fact has given one.
func (v *View) Track() grading.Spec { return v.track }

// Facts holds the track's own.
func (v *View) Facts() grading.Contest { return v.facts }

// Tasks lists those that the track has named.
func (v *View) Tasks() []string { return slices.Sorted(maps.Keys(v.tasks)) }

// Adopt makes this a contest of a track, unless it is one of another.
func (v *View) Adopt(name string) error {
	switch {
	case name == schemas.AnyTrack || name == v.track.Name && name != "":
		return nil
	case v.track.Name != "":
		return fmt.Errorf("the contest %q belongs to the %s track, not to %s", v.name, v.track.Name, name)
	}
	track, err := v.registry.Find(name)
	if err != nil {
		return err
	}
	v.track = track // set first, so that it is known even if the track panics
	v.facts = track.NewContest()
	return nil
}

// Add takes in a fact that it has not seen, or refuses it. It names the tasks
// whose grades may change, with "" for all.
func (v *View) Add(fact schemas.Fact) (changed []string, err error) {
	if err := v.Adopt(fact.Track); err != nil {
		return nil, err
	}
	if fact.Kind == schemas.KindAnswer && fact.Track != schemas.AnyTrack { // too many to decode twice
		return []string{fact.Task}, v.addAnswer(fact)
	}
	if !grading.IsCommon(fact.Kind) && fact.Track != schemas.AnyTrack {
		changed, err = v.facts.Add(fact)
		for _, task := range changed {
			v.tasks[task] = true
		}
		return changed, err
	}
	if err := v.registry.Check(fact); err != nil {
		return nil, err
	}
	switch fact.Kind {
	case schemas.KindRun:
		return nil, v.addRun(fact)
	case schemas.KindRedo:
		if fact.Slot == schemas.RetrySlot {
			return []string{""}, v.retry.Offer(fact)
		}
		return []string{""}, v.redo.Offer(fact)
	case schemas.KindOverride:
		return v.addOverride(fact)
	}
	return nil, v.settings.Offer(fact)
}

// Entrant returns the present id of whoever went by a name, and the name itself for a stranger.
func (v *View) Entrant(name string) string {
	if renamer, ok := v.facts.(grading.Renamer); ok {
		return renamer.Entrant(name)
	}
	return name
}

// Versions lists a task's hand-ins as the run that is shown counts them.
func (v *View) Versions(task string) ([]grading.Version, error) {
	versioned, ok := v.facts.(grading.Versioned)
	if !ok || !v.tasks[task] {
		return nil, nil
	}
	run, err := v.Plan(v.Shown())
	if err != nil {
		return nil, err
	}
	run.Jobs, run.Overrides = v.Jobs(task, run), grading.InForce(v.Overrides(task, ""))
	return versioned.Versions(task, run.Run), nil
}
