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

func timeline(standings *schemas.Standings, tasks []schemas.TaskResults) []Series {
	leaders, changes := standings.Entries[:min(len(standings.Entries), mostSeries)], map[string][]change{}
	for _, entry := range leaders {
		changes[entry.Entrant] = nil
	}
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
			}
		}
	}
	var series []Series
	for _, entry := range leaders {
		own := changes[entry.Entrant]
		if entry.Score == nil || len(own) == 0 {
			continue
		}
		slices.SortStableFunc(own, func(a, b change) int { return cmp.Compare(a.at, b.at) })
		s, score, stride := Series{Entrant: entry.Entrant}, 0.0, 1+len(own)/mostSteps
		for i, c := range own {
			if score += c.by; i == len(own)-1 {
				s.Points = append(s.Points, [2]float64{float64(c.at), *entry.Score})
			} else if i%stride == 0 {
				s.Points = append(s.Points, [2]float64{float64(c.at), score})
			}
		}
		series = append(series, s)
	}
	return series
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
