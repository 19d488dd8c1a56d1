// Package gradingtest has a tiny track, for tests of the parts that serve any track.
package gradingtest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Contest names the one that Points and Version belong to, and Track its track.
const (
	Contest = "cup"
	Track   = "tally"
)

// Registry has one track, in which an entrant's score is the sum of their Points, times the rule "weight".
func Registry() grading.Registry {
	return grading.Registry{{
		Name: Track,
		Rules: []grading.Rule{
			{Name: "weight", Values: []string{"1"}, Count: true},
			{Name: "reveal", Values: []string{"false", "true"}, Shared: true},
		},
		NewContest: func() grading.Contest { return tally{} },
	}}
}

// Points returns a fact, which is not sealed.
func Points(task, entrant string, points int) schemas.Fact {
	return schemas.Fact{Contest: Contest, Track: Track, Kind: "points", Task: task, Entrant: entrant, Data: []byte(strconv.Itoa(points))}
}

// Version returns a sealed version of a slot, whose number is its time.
func Version(kind, slot string, time int, data any) schemas.Fact {
	fact := schemas.Fact{Contest: Contest, Track: Track, Kind: kind, Slot: slot, Seq: time, Time: int64(time)}
	var err error
	if fact.Data, err = schemas.Marshal(data); err == nil {
		err = fact.Seal()
	}
	if err != nil {
		panic(err)
	}
	return fact
}

// tally holds points by task and entrant.
type tally map[string]map[string]int

func (c tally) Add(fact schemas.Fact) ([]string, error) {
	points, err := strconv.Atoi(string(fact.Data))
	if err != nil {
		return nil, fmt.Errorf("%s is no number of points", fact.Data)
	}
	if c[fact.Task] == nil {
		c[fact.Task] = map[string]int{}
	}
	c[fact.Task][fact.Entrant] += points
	return []string{fact.Task}, nil
}

func (c tally) Grade(id string, run grading.Run) grading.Task {
	task := grading.Task{ID: id}
	weight, _ := strconv.Atoi(run.Rules["weight"])
	for _, entrant := range slices.Sorted(maps.Keys(c[id])) {
		score := &schemas.TaskScore{Points: float64(weight * c[id][entrant])}
		task.Sheets = append(task.Sheets, schemas.Sheet{Task: id, Entrant: entrant, Score: score})
	}
	return task
}

func (tally) Board(tasks []grading.Task, _ grading.Run) (board grading.Board) {
	totals := map[string]float64{}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			if sheet.Score != nil {
				totals[sheet.Entrant] += sheet.Score.Points
			}
		}
	}
	for entrant, total := range totals {
		board.Entries = append(board.Entries, schemas.Standing{Entrant: entrant, Score: &total})
	}
	return board
}
