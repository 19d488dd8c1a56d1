// Package repair scores program-repair tools on a benchmark of bugs.
// docs/repair.md states the rules.
package repair

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/repairevent"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// Track returns the repair track.
func Track() tracks.Track {
	return tracks.Track{
		Name:          repairevent.Track,
		EntrantAction: func(fact schemas.Fact) bool { return fact.Kind == repairevent.KindPatches },
		Settable: tracks.Settable{Submission: []string{
			repairevent.Correct, repairevent.Plausible, repairevent.Overfitting, repairevent.BreaksPassing, repairevent.StillFailing,
			repairevent.DoesNotBuild, repairevent.DoesNotApply, repairevent.EditsTests, repairevent.Empty, repairevent.BrokenBug,
		}},
		NewContest: func() tracks.Contest { return &contest{tasks: map[string]*task{}} },
	}
}

type contest struct {
	scope tracks.Slot[repairevent.Scope]
	tasks map[string]*task
}

type task struct {
	bug     tracks.Slot[repairevent.Bug]
	patches map[string]tracks.Slot[repairevent.Patches] // by tool
	// since has when each diff first came.
	since map[diff]int64
}

type diff struct {
	tool, blob string
}

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	if fact.Kind == repairevent.KindScope {
		return slices.Sorted(maps.Keys(c.tasks)), c.scope.Offer(fact)
	}
	t := c.tasks[fact.Task]
	if t == nil {
		t = &task{patches: map[string]tracks.Slot[repairevent.Patches]{}, since: map[diff]int64{}}
	}
	if err := t.add(fact); err != nil {
		return nil, err
	}
	c.tasks[fact.Task] = t
	return []string{fact.Task}, nil
}

func (t *task) add(fact schemas.Fact) error {
	switch {
	case fact.Kind != repairevent.KindBug && fact.Kind != repairevent.KindPatches:
		return fmt.Errorf("the repair track has no fact of kind %q", fact.Kind)
	case fact.Task == "":
		return fmt.Errorf("%s: the task is missing", fact.Kind)
	case fact.Kind == repairevent.KindBug:
		return t.bug.Offer(fact)
	case fact.Entrant == "":
		return errors.New("patches: the entrant is missing")
	}
	var offered tracks.Slot[repairevent.Patches]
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

// The leaderboard's own columns, each a count of bugs.
const (
	attempted = "attempted"
	plausible = "plausible"
	correct   = "correct"
	unique    = "unique"
)

func (c *contest) Board(tasks []tracks.Task, _ tracks.Run) tracks.Board {
	board := tracks.Board{Method: "The score is the number of bugs with a correct or plausible patch."}
	for _, name := range []string{attempted, plausible, correct, unique} {
		board.Columns = append(board.Columns, schemas.Column{Name: name, Type: schemas.ColumnCount})
	}
	entries := map[string]schemas.Standing{}
	for _, t := range tasks {
		for _, sheet := range t.Sheets {
			if sheet.Score == nil {
				continue
			}
			entry, listed := entries[sheet.Entrant]
			if !listed {
				entry = schemas.Standing{Entrant: sheet.Entrant, Score: new(0.0), Figures: map[string]float64{}}
			}
			*entry.Score += sheet.Score.Points
			entry.Provisional = entry.Provisional || sheet.Score.Provisional
			for _, column := range board.Columns {
				entry.Figures[column.Name] += sheet.Score.Figures[column.Name]
			}
			entries[sheet.Entrant] = entry
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(entries)) {
		board.Entries = append(board.Entries, entries[tool])
	}
	return board
}
