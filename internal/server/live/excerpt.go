package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// A brief sheet has all of a short list of submissions. Of a long one it has those that bear on the score, or else the latest few.
const (
	shortList   = 10
	mostInBrief = 25
	latestFew   = 3
)

// Excerpt picks a part of an Explanation. A field that is left out picks everything.
type Excerpt struct {
	Task, Kind, Submission string
	// Brief puts what scores first, leaves out the evidence, and only counts the rest of a long list.
	Brief bool
}

// Of leaves the Explanation that it is given as it is.
func (x Excerpt) Of(e Explanation) Explanation {
	all := e.Tasks
	e.Tasks = []TaskSheet{}
	for _, task := range all {
		if !picks(x.Task, task.Sheet.Task) {
			continue
		}
		task.Sheet.Submissions = slices.DeleteFunc(slices.Clone(task.Sheet.Submissions), func(s schemas.Submission) bool {
			return !picks(x.Kind, s.Kind) || !picks(x.Submission, s.ID)
		})
		if x.Brief {
			task.Sheet.Submissions, task.LeftOut = brief(task.Sheet.Submissions)
		}
		e.Tasks = append(e.Tasks, task)
	}
	return e
}

func picks(wanted, value string) bool { return wanted == "" || wanted == value }

// bearing is how much a submission has to do with its sheet's score.
type bearing int

const (
	noBearing bearing = iota
	mayScore
	scores
)

func bearingOf(s schemas.Submission) bearing {
	switch {
	case s.Version == schemas.VersionCounts, s.Version == "" && s.Points != 0:
		return scores
	case s.Version != "", s.Verdict == schemas.VerdictPending, s.Verdict == schemas.VerdictErrored, s.Verdict == schemas.VerdictRejected:
		return mayScore
	}
	return noBearing
}

// brief reorders the list that it is given. Among equals, the latest comes first.
func brief(all []schemas.Submission) (kept []schemas.Submission, leftOut map[string]int) {
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b schemas.Submission) int {
		if bearingOf(a) == scores && bearingOf(b) == scores {
			return cmp.Compare(math.Abs(b.Points), math.Abs(a.Points))
		}
		return cmp.Compare(bearingOf(b), bearingOf(a))
	})
	keep := len(all)
	if keep > shortList {
		if idle := slices.IndexFunc(all, func(s schemas.Submission) bool { return bearingOf(s) == noBearing }); idle >= 0 {
			keep = cmp.Or(idle, latestFew)
		}
		keep = min(keep, mostInBrief)
	}
	for _, s := range all[:keep] {
		s.Details, s.Evidence, s.Tests, s.Exhibits = nil, nil, nil, nil
		kept = append(kept, s)
	}
	leftOut = map[string]int{}
	for _, s := range all[keep:] {
		leftOut[s.Verdict]++
	}
	return kept, leftOut
}
