// Package rules grades programming assignments. docs/lab.md states the rules.
package rules

import (
	"cmp"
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
	register register // of the roster
	tasks    map[string]*task
}

// Entrant makes contest a tracks.Renamer.
func (c *contest) Entrant(name string) string { return c.register.find(name) }

type task struct {
	assignments grading.History[event.Assignment]
	times       grading.Slot[event.Times]
	downloads   grading.Slot[event.Downloads]
	handIns     map[string]grading.History[event.HandIn] // by the name handed in under
}

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	if fact.Kind == event.KindRoster {
		err := c.roster.Offer(fact)
		c.enrol()
		return slices.Sorted(maps.Keys(c.tasks)), err
	}
	t := c.tasks[fact.Task]
	if t == nil {
		t = &task{handIns: map[string]grading.History[event.HandIn]{}}
	}
	if err := t.add(fact); err != nil {
		return nil, err
	}
	c.tasks[fact.Task] = t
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

// Board makes the term grade. A task's Memo is its weight.
func (c *contest) Board(tasks []grading.Task, _ grading.Run) grading.Board {
	board := grading.Board{Method: "The score is the mean of the labs' percentages, each by its weight; a lab with nothing handed in counts as 0."}
	entries := map[string]schemas.Standing{}
	board.Aliases = c.register.others()
	board.Weights = map[string]float64{}
	var weights float64
	named := false
	for _, t := range tasks {
		weight, _ := t.Memo.(float64)
		weights, board.Weights[t.ID] = weights+weight, weight
		board.Columns = append(board.Columns, schemas.Column{Name: t.ID, Type: schemas.ColumnPoints})
		for _, sheet := range t.Sheets {
			entry, listed := entries[sheet.Entrant]
			if !listed {
				entry = c.newEntry(sheet.Entrant)
				named = named || entry.Labels["name"] != ""
			}
			if sheet.Score != nil {
				*entry.Score += weight * sheet.Score.Points
				entry.Provisional = entry.Provisional || sheet.Score.Provisional
				entry.Figures[t.ID] = sheet.Score.Points
				entries[sheet.Entrant] = entry
			}
		}
	}
	for id, weight := range board.Weights {
		board.Weights[id] = weight / cmp.Or(weights, 1)
	}
	if named {
		board.Columns = append(board.Columns, schemas.Column{Name: "name", Type: schemas.ColumnText})
	}
	for _, student := range slices.Sorted(maps.Keys(entries)) {
		if weights > 0 {
			*entries[student].Score /= weights
		}
		board.Entries = append(board.Entries, entries[student])
	}
	return board
}

func (c *contest) newEntry(student string) schemas.Standing {
	listed := c.roster.Value.Students[student]
	labels := map[string]string{"name": listed.Name, "email": listed.Email}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return schemas.Standing{Entrant: student, Score: new(0.0), Labels: labels, Figures: map[string]float64{}}
}
