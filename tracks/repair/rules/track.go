// Package rules scores program-repair tools on a benchmark of bugs.
// docs/repair.md states the rules.
package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// Spec returns the repair track.
func Spec() grading.Spec {
	return grading.Spec{
		Name:          event.Track,
		Revision:      1,
		EntrantAction: func(fact schemas.Fact) bool { return fact.Kind == event.KindPatches },
		Settable: grading.Settable{Submission: []string{
			event.Correct, event.Plausible, event.Overfitting, event.BreaksPassing, event.StillFailing,
			event.DoesNotBuild, event.DoesNotApply, event.EditsTests, event.Empty, event.BrokenBug,
		}},
		NewContest: func() grading.Contest { return &contest{tasks: map[string]*task{}} },
	}
}

type contest struct {
	scope grading.Slot[event.Scope]
	tasks map[string]*task
}

type task struct {
	bug     grading.Slot[event.Bug]
	patches map[string]grading.Slot[event.Patches] // by tool
	// since has when each diff first came.
	since map[diff]int64
}

type diff struct {
	tool, blob string
}

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	if fact.Kind == event.KindScope {
		return slices.Sorted(maps.Keys(c.tasks)), c.scope.Offer(fact)
	}
	t := c.tasks[fact.Task]
	if t == nil {
		t = &task{patches: map[string]grading.Slot[event.Patches]{}, since: map[diff]int64{}}
	}
	if err := t.add(fact); err != nil {
		return nil, err
	}
	c.tasks[fact.Task] = t
	return []string{fact.Task}, nil
}

func (t *task) add(fact schemas.Fact) error {
	switch {
	case fact.Kind != event.KindBug && fact.Kind != event.KindPatches:
		return fmt.Errorf("the repair track has no fact of kind %q", fact.Kind)
	case fact.Task == "":
		return fmt.Errorf("%s: the task is missing", fact.Kind)
	case fact.Kind == event.KindBug:
		return t.bug.Offer(fact)
	case fact.Entrant == "":
		return errors.New("patches: the entrant is missing")
	}
	var offered grading.Slot[event.Patches]
	if err := offered.Offer(fact); err != nil {
		return err
	}
	if held := t.patches[fact.Entrant]; fact.Replaces(&held.Fact) {
		t.patches[fact.Entrant] = offered
	}
	for _, patch := range offered.Value.Files {
		d := diff{fact.Entrant, patch.Blob}
		if first, seen := t.since[d]; !seen || fact.Time < first {
			t.since[d] = fact.Time
		}
	}
	return nil
}
