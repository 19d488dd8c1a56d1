package live

import (
	"cmp"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

const (
	mostSeries = 20
	mostSteps  = 300
)

// change is what one submission did to a score.
type change struct {
	at int64
	by float64
}

// timeline has every leader with a score. One with no dated submission has it from the start.
func timeline(standings *schemas.Standings, tasks []schemas.TaskResults) []Series {
	leaders, changes := standings.Entries[:min(len(standings.Entries), mostSeries)], map[string][]change{}
	for _, entry := range leaders {
		changes[entry.Entrant] = nil
	}
	var start int64
	for _, task := range tasks {
		weight, weighted := standings.Weights[task.ID]
		if !weighted {
			weight = 1
		}
		for _, sheet := range task.Sheets {
			if _, leads := changes[sheet.Entrant]; !leads {
				continue
			}
			for _, c := range changesOf(sheet) {
				changes[sheet.Entrant] = append(changes[sheet.Entrant], change{c.at, c.by * weight})
				if c.at != 0 {
					start = min(cmp.Or(start, c.at), c.at)
				}
			}
		}
	}
	var series []Series
	for _, entry := range leaders {
		if entry.Score != nil && start != 0 {
			series = append(series, Series{entry.Entrant, steps(changes[entry.Entrant], start, *entry.Score)})
		}
	}
	return series
}

// steps end on the final score.
func steps(changes []change, start int64, final float64) (points [][2]float64) {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	at, score, stride := start, 0.0, 1+len(changes)/mostSteps
	for i, c := range changes {
		if at, score = max(c.at, start), score+c.by; i%stride == 0 && i < len(changes)-1 {
			points = append(points, [2]float64{float64(at), score})
		}
	}
	return append(points, [2]float64{float64(at), final})
}

// changesOf adds up to the sheet's score. Versions replace one another up to the
// one that counts; other submissions share the score by their points.
func changesOf(sheet schemas.Sheet) []change {
	if sheet.Score == nil {
		return nil
	}
	var changes []change
	var sum float64
	for _, s := range sheet.Submissions {
		c := change{cmp.Or(s.Time, s.Recorded), s.Points}
		if s.Version != "" {
			c.by -= sum
		}
		if s.Points != 0 || s.Version == schemas.VersionCounts {
			changes, sum = append(changes, c), sum+c.by
		}
		if s.Version == schemas.VersionCounts {
			break
		}
	}
	if sum != 0 {
		for i := range changes {
			changes[i].by *= sheet.Score.Points / sum
		}
	}
	return changes
}
