package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// Side is one of two boards that are compared.
type Side struct {
	Standings *schemas.Standings
	Tasks     []schemas.TaskResults
}

// Move is how one entrant fares differently on board B than on board A.
type Move struct {
	Entrant string `json:"entrant"`
	Name    string `json:"name,omitzero"`
	// A and B have no rank or score where the entrant has none.
	A           Place   `json:"a"`
	B           Place   `json:"b"`
	Change      float64 `json:"change"`
	Submissions []Shift `json:"submissions"`
}

// Place is an entrant's line on one board.
type Place struct {
	Rank  int      `json:"rank,omitzero"`
	Score *float64 `json:"score,omitzero"`
}

// Shift is a submission that is judged differently.
type Shift struct {
	Task       string `json:"task"`
	Submission string `json:"submission"`
	Kind       string `json:"kind"`
	// A and B have no verdict where the run leaves the submission out.
	A Judgement `json:"a"`
	B Judgement `json:"b"`
}

// Judgement is what one board says of a submission.
type Judgement struct {
	Verdict string  `json:"verdict,omitzero"`
	Points  float64 `json:"points"`
	Reason  string  `json:"reason,omitzero"`
	// Displaced means that another version counts in its place.
	Displaced bool `json:"displaced,omitzero"`
}

// differs tells apart what a leaderboard would print differently.
func differs(a, b float64) bool { return math.Round(a*1e9) != math.Round(b*1e9) }

// Diff lists the entrants whose rank, score or verdicts differ, the largest change first.
func Diff(a, b Side) []Move {
	moves := map[string]*Move{}
	of := func(entrant string) *Move {
		if moves[entrant] == nil {
			moves[entrant] = &Move{Entrant: entrant, Submissions: []Shift{}}
		}
		return moves[entrant]
	}
	for i, side := range []Side{a, b} {
		for _, e := range side.Standings.Entries {
			m := of(e.Entrant)
			m.Name, *[]*Place{&m.A, &m.B}[i] = e.Labels["name"], Place{e.Rank, e.Score}
		}
	}
	for entrant, shifts := range shifts(a, b) {
		of(entrant).Submissions = shifts
	}
	list := []Move{}
	for _, m := range moves {
		m.Change = *cmp.Or(m.B.Score, new(0.0)) - *cmp.Or(m.A.Score, new(0.0))
		if differs(m.Change, 0) || m.A.Rank != m.B.Rank || len(m.Submissions) > 0 {
			list = append(list, *m)
		}
	}
	slices.SortFunc(list, func(a, b Move) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)), cmp.Compare(a.Entrant, b.Entrant))
	})
	return list
}

func shifts(a, b Side) map[string][]Shift {
	type key struct{ entrant, task, submission, kind string }
	judged := map[key][2]Judgement{}
	for i, side := range []Side{a, b} {
		for sheet, s := range schemas.Submissions(side.Tasks) {
			at := key{sheet.Entrant, sheet.Task, s.ID, s.Kind}
			both := judged[at]
			both[i] = Judgement{s.Verdict, s.Points, s.Reason, s.Version == schemas.VersionSetAside}
			judged[at] = both
		}
	}
	maps.DeleteFunc(judged, func(_ key, j [2]Judgement) bool {
		return j[0].Verdict == j[1].Verdict && !differs(j[0].Points, j[1].Points) && j[0].Displaced == j[1].Displaced
	})
	byEntrant := map[string][]Shift{}
	for _, at := range slices.SortedFunc(maps.Keys(judged), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(a.submission, b.submission), cmp.Compare(a.kind, b.kind))
	}) {
		byEntrant[at.entrant] = append(byEntrant[at.entrant], Shift{at.task, at.submission, at.kind, judged[at][0], judged[at][1]})
	}
	return byEntrant
}

func (p Place) cells() (rank, score any) {
	if p.Score == nil {
		return nil, nil
	}
	return p.Rank, *p.Score
}

// Moves has a row for each entrant.
func Moves(moves []Move) Table {
	t := Table{Columns: []string{"entrant", "rank_a", "rank_b", "score_a", "score_b", "change", "name", "submissions"}}
	for _, m := range moves {
		rankA, scoreA := m.A.cells()
		rankB, scoreB := m.B.cells()
		ids := []string{}
		for _, s := range m.Submissions {
			ids = append(ids, s.Task+"/"+s.Submission)
		}
		t.Add(m.Entrant, rankA, rankB, scoreA, scoreB, m.Change, m.Name, ids)
	}
	return t
}

// Shifts has a row for each submission.
func Shifts(moves []Move) Table {
	t := Table{Columns: []string{"entrant", "task", "submission", "kind", "verdict_a", "verdict_b", "points_a", "points_b", "reason"}}
	for _, m := range moves {
		for _, s := range m.Submissions {
			t.Add(m.Entrant, s.Task, s.Submission, s.Kind, s.A.Verdict, s.B.Verdict, s.A.Points, s.B.Points, cmp.Or(s.B.Reason, "the second run leaves it out"))
		}
	}
	return t
}
