package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/schemas"
)

// Comparison says how one run differs from another, for organisers.
type Comparison struct {
	// Base is To if the contest has only one run.
	Base  string        `json:"base"`
	To    string        `json:"to"`
	Rules []RuleChange  `json:"rules"`
	Moves []report.Move `json:"moves"`
}

// RuleChange is a rule that has another value in the second run. The flags `until` and `rescore` of a backfill count as rules.
type RuleChange struct {
	Rule string `json:"rule"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// RunsToCompare fills in whichever of two runs is not named. It goes from the shown run to this board's, or
// else to the newest; if that is the shown one, from the run that was shown before. Made has the runs' times.
func (s *Visibility) RunsToCompare(base, to string, made map[string]int64) (string, string) {
	backfills := slices.DeleteFunc(slices.Clone(s.runs), func(run string) bool { return run == schemas.MainRun || run == schemas.FrozenRun })
	slices.SortStableFunc(backfills, func(a, b string) int { return cmp.Compare(made[b], made[a]) })
	newestFirst := slices.Concat(backfills, []string{schemas.MainRun, schemas.FrozenRun})
	// first returns the first of some runs that exists and is not the other side.
	first := func(other string, runs ...string) string {
		for _, run := range runs {
			if run != other && slices.Contains(s.runs, run) {
				return run
			}
		}
		return ""
	}
	if own := s.own.standings.RunName(); to == "" && own != s.settings.Shown() {
		to = first(base, own)
	}
	to = cmp.Or(to, first(base, newestFirst...), schemas.MainRun)
	shown := slices.Concat([]string{schemas.MainRun}, s.settings.Promoted)
	slices.Reverse(shown)
	return cmp.Or(base, first(to, slices.Concat(shown, newestFirst)...), to), to
}

// Compare compares two runs of the contest and split that a query names.
func (h *Hub) Compare(ctx context.Context, viewer access.Grant, q Query, base, to string) (Comparison, error) {
	a, errA := h.See(viewer, Query{Contest: q.Contest, Split: q.Split, Run: base})
	b, errB := h.See(viewer, Query{Contest: q.Contest, Split: q.Split, Run: to})
	if err := cmp.Or(errA, errB); err != nil {
		return Comparison{}, err
	}
	moves, err := Diff(ctx, a, b)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Base: base, To: to, Moves: moves}
	before, after := termsOf(a.board.standings), termsOf(b.board.standings)
	for _, rule := range slices.Sorted(maps.Keys(after)) {
		if before[rule] != after[rule] {
			c.Rules = append(c.Rules, RuleChange{Rule: rule, A: before[rule], B: after[rule]})
		}
	}
	return c, nil
}

// termsOf has all that sets a run apart.
func termsOf(s *schemas.Standings) map[string]string {
	terms := map[string]string{"until": "", "rescore": s.Rescore.String()}
	if s.Until != 0 {
		terms["until"] = time.UnixMilli(s.Until).UTC().Format(time.RFC3339)
	}
	maps.Copy(terms, s.Rules)
	return terms
}

// sumOffsets changes whenever any of the boards is graded again.
func sumOffsets(boards map[string]*snapshot) (sum int64) {
	for _, b := range boards {
		sum += b.standings.Offset
	}
	return sum
}
