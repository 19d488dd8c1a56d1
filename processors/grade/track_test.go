package grade

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// In the sums track a fact's data is its points. A fact of the kind "panic in X"
// makes that part of the track panic. An entrant's last fact is run if its kind is "program".
var registry = grading.Registry{{
	Name:       "sums",
	Rules:      []grading.Rule{{Name: "weight", Values: []string{"1", "2"}}},
	NewContest: func() grading.Contest { return sums{} },
}, {
	Name:       "stillborn",
	NewContest: func() grading.Contest { panic("a bug") },
}}

// sums holds facts by task and entrant.
type sums map[string]map[string][]schemas.Fact

func (s sums) Add(fact schemas.Fact) ([]string, error) {
	switch fact.Kind {
	case "panic in Add":
		panic("a bug")
	case "unwanted":
		return nil, errors.New("the kind is unwanted")
	}
	if s[fact.Task] == nil {
		s[fact.Task] = map[string][]schemas.Fact{}
	}
	s[fact.Task][fact.Entrant] = append(s[fact.Task][fact.Entrant], fact)
	return []string{fact.Task}, nil
}

func (s sums) Grade(id string, run grading.Run) grading.Task {
	task := grading.Task{ID: id}
	weight, _ := strconv.ParseFloat(run.Rules["weight"], 64)
	for _, entrant := range slices.Sorted(maps.Keys(s[id])) {
		sheet := schemas.Sheet{Task: id, Entrant: entrant}
		for _, fact := range s[id][entrant] {
			if fact.Kind == "panic in Grade" {
				panic("a bug")
			}
			sheet.Submissions = append(sheet.Submissions, schemas.Submission{ID: fact.ID, Kind: fact.Kind, Time: fact.Time})
			if points, err := strconv.ParseFloat(string(fact.Data), 64); err == nil {
				if sheet.Score == nil {
					sheet.Score = &schemas.TaskScore{}
				}
				sheet.Score.Points += weight * points
			}
		}
		if last := s[id][entrant][len(s[id][entrant])-1]; last.Kind == "program" {
			run.Jobs.Ask(grading.Request{Kind: "run", Spec: last.Data, Entrants: []string{entrant}, Build: "of " + string(last.Data)})
		}
		slices.SortFunc(sheet.Submissions, func(a, b schemas.Submission) int { return int(a.Time - b.Time) })
		task.Sheets = append(task.Sheets, sheet)
	}
	return task
}

func (sums) Board(tasks []grading.Task, _ grading.Run) grading.Board {
	entries := map[string]schemas.Standing{}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			if sheet.Submissions[0].Kind == "panic in Board" {
				panic("a bug")
			}
			entry := entries[sheet.Entrant]
			entry.Entrant = sheet.Entrant
			if sheet.Score != nil {
				if entry.Score == nil {
					entry.Score = new(float64)
				}
				*entry.Score += sheet.Score.Points
			}
			entries[sheet.Entrant] = entry
		}
	}
	return grading.Board{Entries: slices.Collect(maps.Values(entries))}
}
