package rules

import (
	"maps"
	"math"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// The leaderboard's counts of bugs. A bug is in at most one of plausible, correct and overfitting.
const (
	attempted   = "attempted"
	plausible   = "plausible"
	correct     = "correct"
	unique      = "unique"
	overfitting = "overfitting"
	bugs        = "bugs"
)

// The share of its bugs that a tool resolved, and the ends of that share's interval.
const (
	share     = "share"
	shareLow  = "share_low"
	shareHigh = "share_high"
)

// memo says whom a bug does not count against.
type memo struct {
	// sound is false for a bug that is broken, or not among the contest's.
	sound bool
	// excused has the tools whose patches all have the verdict broken_bug.
	excused map[string]bool
}

func (c *contest) Board(tasks []grading.Task, _ grading.Run) grading.Board {
	entries, sound := map[string]*schemas.Standing{}, 0.0
	for _, t := range tasks {
		m, _ := t.Memo.(memo)
		if m.sound {
			sound++
		}
		for _, sheet := range t.Sheets {
			if sheet.Score == nil {
				continue
			}
			if entries[sheet.Entrant] == nil {
				entries[sheet.Entrant] = &schemas.Standing{Entrant: sheet.Entrant, Score: new(0.0), Figures: map[string]float64{bugs: 0}}
			}
			tally(entries[sheet.Entrant], sheet, m)
		}
	}
	board := grading.Board{Method: "The score is the number of bugs with a correct or plausible patch. " +
		"The share is of all bugs that are not broken, with Wilson's 95% interval."}
	overfits := false
	for _, tool := range slices.Sorted(maps.Keys(entries)) {
		figures := entries[tool].Figures
		if figures[bugs] += sound; figures[bugs] > 0 {
			figures[share] /= figures[bugs]
			figures[shareLow], figures[shareHigh] = wilson(figures[share], figures[bugs])
		} else {
			delete(figures, share)
		}
		overfits = overfits || figures[overfitting] > 0
		board.Entries = append(board.Entries, *entries[tool])
	}
	for _, name := range []string{attempted, plausible, correct, unique, overfitting, bugs} {
		board.Columns = append(board.Columns, schemas.Column{Name: name, Type: schemas.ColumnCount, Minor: name == bugs || name == overfitting && !overfits})
	}
	for _, name := range []string{share, shareLow, shareHigh} {
		board.Columns = append(board.Columns, schemas.Column{Name: name, Type: schemas.ColumnPoints})
	}
	return board
}

// tally adds a sheet to its tool's line. Until Board ends, bugs is how far the
// tool's own count differs from that of the sound bugs, and share is a sum.
func tally(entry *schemas.Standing, sheet schemas.Sheet, m memo) {
	score := sheet.Score
	*entry.Score += score.Points
	entry.Provisional = entry.Provisional || score.Provisional
	for _, name := range []string{attempted, plausible, correct, unique, overfitting} {
		entry.Figures[name] += score.Figures[name]
	}
	entry.Figures[share] += min(1, max(0, score.Points))
	switch scores := score.Points > 0; {
	case scores && !m.sound: // by an override
		entry.Figures[bugs]++
	case !scores && m.sound && m.excused[sheet.Entrant]:
		entry.Figures[bugs]--
	}
}

// wilson returns the 95% score interval of a share p of n trials. The conversions
// keep a compiler from fusing operations, which would round differently on some machines.
func wilson(p, n float64) (low, high float64) {
	const z = 1.959963984540054
	centre := p + z*z/(2*n)
	spread := float64(z * math.Sqrt(float64(p*(1-p))/n+z*z/(4*n*n)))
	scale := 1 + z*z/n
	low, high = (centre-spread)/scale, (centre+spread)/scale
	if p == 0 {
		low = 0
	}
	if p == 1 {
		high = 1
	}
	return low, high
}
