package schemas

import (
	"cmp"
	"math"
	"slices"
)

// Rank orders entries best first. Scores equal to 9 decimals share a rank
// (1, 1, 3) and are listed by entrant; entries with no score come last.
func Rank(entries []Standing) []Standing {
	level := func(s Standing) float64 {
		if s.Score == nil {
			return math.Inf(-1)
		}
		return math.Round(*s.Score * 1e9)
	}
	slices.SortFunc(entries, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(level(b), level(a)), cmp.Compare(a.Entrant, b.Entrant))
	})
	for i := range entries {
		switch {
		case entries[i].Score == nil:
		case i > 0 && level(entries[i]) == level(entries[i-1]):
			entries[i].Rank = entries[i-1].Rank
		default:
			entries[i].Rank = i + 1
		}
	}
	return entries
}
