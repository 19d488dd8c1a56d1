package grading

import (
	"cmp"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// Separable is a Contest that can be graded an entrant at a time, so that a
// hand-in costs the same on a board of any size. Its Grade is MarkAll, and its Board is TotalAll.
type Separable interface {
	// Concerns names the one entrant whose sheets may change by a fact that Add has
	// just taken. With "", anything may change in the tasks that Add named.
	Concerns(fact schemas.Fact) string
	// Marker starts on a task. It is kept for as long as facts concern only single entrants.
	Marker(task string, run Run) Marker
	// Line totals one entrant's sheets. It reports false for someone who is not on the board.
	Line(entrant string, tasks []Task, run Run) (schemas.Standing, bool)
	// Frame returns a board without its Entries, which it is given.
	Frame(tasks []Task, entries []schemas.Standing, run Run) Board
}

// Marker grades one task of a Separable. It must not change the contest.
type Marker interface {
	// Entrants lists, in order, all who may have a sheet.
	Entrants() []string
	// Mark returns an entrant's sheet, if there is one, in place of any that it gave before.
	Mark(entrant string, jobs Jobs) (schemas.Sheet, bool)
	// Task has all but the Sheets, once every entrant has been marked.
	Task() Task
}

// MarkAll grades a whole task.
func MarkAll(marker Marker, jobs Jobs) Task {
	var sheets []schemas.Sheet
	for _, entrant := range marker.Entrants() {
		if sheet, ok := marker.Mark(entrant, jobs); ok {
			sheets = append(sheets, sheet)
		}
	}
	task := marker.Task()
	task.Sheets = sheets
	return task
}

// TotalAll makes a whole board.
func TotalAll(contest Separable, tasks []Task, run Run) Board {
	var entrants []string
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			entrants = append(entrants, sheet.Entrant)
		}
	}
	slices.Sort(entrants)
	entries := Lines(contest, slices.Compact(entrants), tasks, run)
	board := contest.Frame(tasks, entries, run)
	board.Entries = entries
	return board
}

// Lines totals some entrants.
func Lines(contest Separable, entrants []string, tasks []Task, run Run) (entries []schemas.Standing) {
	for _, entrant := range entrants {
		if entry, ok := contest.Line(entrant, tasks, run); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Find returns the place that an entrant's sheet has, or would have.
func (t Task) Find(entrant string) (at int, found bool) {
	return slices.BinarySearchFunc(t.Sheets, entrant, func(s schemas.Sheet, entrant string) int { return cmp.Compare(s.Entrant, entrant) })
}
