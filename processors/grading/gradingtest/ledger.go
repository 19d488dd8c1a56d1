package gradingtest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Ledger is the contest of a track whose results fill every list that can grow long. It holds
// submissions by task and entrant. One of 0 points leaves its entrant with no score, and one
// of fewer takes their sheet away.
type Ledger map[string]map[string][]schemas.Submission

// LedgerRegistry has that track under the name Track, so it takes Points. A point is worth half of the ninth decimal.
func LedgerRegistry() grading.Registry {
	return grading.Registry{{Name: Track, NewContest: func() grading.Contest { return Ledger{} }}}
}

// Add takes Points.
func (l Ledger) Add(fact schemas.Fact) ([]string, error) {
	points, err := strconv.ParseFloat(string(fact.Data), 64)
	if l[fact.Task] == nil {
		l[fact.Task] = map[string][]schemas.Submission{}
	}
	s := schemas.Submission{ID: strconv.FormatInt(fact.Time, 10), Kind: fact.Kind, Verdict: schemas.VerdictScored, Points: points * 0.5e-9}
	if l[fact.Task][fact.Entrant] = append(l[fact.Task][fact.Entrant], s); points < 0 {
		delete(l[fact.Task], fact.Entrant)
	}
	return []string{fact.Task}, err
}

// Grade scores each entrant by their last submission.
func (l Ledger) Grade(id string, _ grading.Run) grading.Task {
	task := grading.Task{ID: id, OpenUntil: int64(1 + len(l[id]))}
	for _, entrant := range slices.Sorted(maps.Keys(l[id])) {
		sheet := schemas.Sheet{Task: id, Entrant: entrant, Submissions: l[id][entrant]}
		if points := sheet.Submissions[len(sheet.Submissions)-1].Points; points > 0 {
			sheet.Score = &schemas.TaskScore{Points: points}
		}
		task.Sheets = append(task.Sheets, sheet)
	}
	return task
}

// Board scores each entrant by their last task.
func (Ledger) Board(tasks []grading.Task, _ grading.Run) grading.Board {
	board := grading.Board{Aliases: map[string]string{}, Weights: map[string]float64{}}
	entries := map[string]schemas.Standing{}
	for _, task := range tasks {
		board.Weights[task.ID] = float64(len(task.Sheets))
		for _, sheet := range task.Sheets {
			entry := schemas.Standing{
				Entrant: sheet.Entrant, Provisional: len(sheet.Submissions) == 2,
				Labels:  map[string]string{"name": strings.ToUpper(sheet.Entrant) + " of " + task.ID},
				Figures: map[string]float64{"submissions": float64(len(sheet.Submissions))},
			}
			if sheet.Score != nil {
				entry.Score = new(sheet.Score.Points)
			}
			entries[sheet.Entrant], board.Aliases[sheet.Entrant+"@example.org"] = entry, sheet.Entrant
		}
	}
	board.Entries = slices.Collect(maps.Values(entries))
	return board
}
