// Package rules grades programming assignments. docs/lab.md states the rules.
package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	ruleCounts = "counts"
	ruleBanned = "banned"
	ruleLate   = "late"
)

// unbanned is the override that pardons a banned function and leaves the rest to the tests.
const unbanned = "unbanned"

// Spec returns the lab track.
func Spec() grading.Spec {
	return grading.Spec{
		Name: event.Track,
		Rules: []grading.Rule{
			{Name: ruleCounts, Values: []string{"latest", "best"}, Meaning: "Which of a student's versions gives the grade."},
			{Name: ruleBanned, Values: []string{"zero", "flag"}, Meaning: "Whether a banned function costs the whole grade, or is only reported."},
			{Name: ruleLate, Values: []string{"penalise", "waive"}, Meaning: "Whether the deadline's penalty applies."},
		},
		Settable: grading.Settable{
			Submission: []string{event.Passed, event.Failed, event.Banned, unbanned},
			Test: []string{
				event.Pass, event.WrongOutput, event.Crash, event.Timeout, event.MemoryLimit, event.OutputLimit,
				event.NonzeroExit, event.MemoryError, event.Leak, event.FDLeak,
			},
		},
		Independent: true,
		Personal:    true,
		NewContest:  func() grading.Contest { return &contest{tasks: map[string]*task{}} },
	}
}

type contest struct {
	roster   grading.Slot[event.Roster]
	register register          // of the roster
	aliases  map[string]string // the register's others
	tasks    map[string]*task
}

// Entrant makes contest a tracks.Renamer.
func (c *contest) Entrant(name string) string { return c.register.find(name) }

type task struct {
	assignments grading.History[event.Assignment]
	times       grading.Slot[event.Times]
	downloads   grading.Slot[event.Downloads]
	handIns     map[string]grading.History[event.HandIn] // by the name handed in under
	names       map[string][]string                      // those names, sorted, by student
}

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	if fact.Kind == event.KindRoster {
		err := c.roster.Offer(fact)
		c.enrol()
		return slices.Sorted(maps.Keys(c.tasks)), err
	}
	t := c.tasks[fact.Task]
	if t == nil {
		t = &task{handIns: map[string]grading.History[event.HandIn]{}, names: map[string][]string{}}
	}
	if err := t.add(fact); err != nil {
		return nil, err
	}
	c.tasks[fact.Task] = t
	if fact.Kind == event.KindHandIn {
		t.file(fact.Entrant, c.register)
	}
	if fact.Kind == event.KindDownloads {
		c.enrol()
		return slices.Sorted(maps.Keys(c.tasks)), nil
	}
	return []string{fact.Task}, nil
}

func (t *task) add(fact schemas.Fact) error {
	switch {
	case fact.Task == "":
		return fmt.Errorf("%s: the task is missing", fact.Kind)
	case fact.Kind == event.KindAssignment:
		return t.assignments.Offer(fact)
	case fact.Kind == event.KindTimes:
		return t.times.Offer(fact)
	case fact.Kind == event.KindDownloads:
		return t.downloads.Offer(fact)
	case fact.Kind != event.KindHandIn:
		return fmt.Errorf("the lab track has no fact of kind %q", fact.Kind)
	case fact.Entrant == "":
		return fmt.Errorf("%s: the entrant is missing", fact.Kind)
	}
	return grading.OfferUnder(t.handIns, fact.Entrant, fact)
}

// Concerns makes contest a grading.Separable.
func (c *contest) Concerns(fact schemas.Fact) string {
	if fact.Kind != event.KindHandIn {
		return ""
	}
	return c.Entrant(fact.Entrant)
}
