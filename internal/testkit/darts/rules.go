package darts

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// task is a contest's only one.
const task = "board"

type throw struct {
	Blob string `json:"blob"`
	Hand string `json:"hand"`
}

type job struct {
	Blob   string `json:"blob"`
	Target int    `json:"target"`
}

type contest struct {
	target grading.Slot[int]
	throws map[string]grading.History[throw] // by entrant
}

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	switch fact.Kind {
	case kindTarget:
		return []string{task}, c.target.Offer(fact)
	case kindThrow:
		throws := c.throws[fact.Entrant]
		if err := throws.Offer(fact); err != nil {
			return nil, err
		}
		c.throws[fact.Entrant] = throws
		return []string{task}, nil
	}
	return nil, fmt.Errorf("darts has no fact of kind %q", fact.Kind)
}

func (c *contest) Grade(id string, run grading.Run) grading.Task {
	if c.target.Fact.ID == "" {
		return grading.Task{ID: id, Absent: true}
	}
	graded := grading.Task{ID: id}
	for _, entrant := range slices.Sorted(maps.Keys(c.throws)) {
		sheet := schemas.Sheet{Task: id, Entrant: entrant, Score: &schemas.TaskScore{}}
		for _, t := range c.throws[entrant] {
			s := c.judge(t, run)
			sheet.Submissions = append(sheet.Submissions, s)
			sheet.Score.Points = max(sheet.Score.Points, s.Points)
			sheet.Score.Provisional = sheet.Score.Provisional || s.Verdict == schemas.VerdictPending
		}
		graded.Sheets = append(graded.Sheets, sheet)
	}
	return graded
}

func (c *contest) judge(t grading.Slot[throw], run grading.Run) schemas.Submission {
	s := schemas.Submission{
		ID: strconv.Itoa(t.Fact.Seq), Kind: kindThrow, Time: t.Fact.Time, Details: map[string]string{"hand": t.Value.Hand},
		Exhibits: []schemas.Exhibit{
			{Kind: schemas.ExhibitSource, Title: "The throw", Blob: t.Value.Blob},
			{Kind: schemas.ExhibitSource, Title: "The target", Text: fmt.Sprint("the target is ", c.target.Value), Private: true},
		},
	}
	if s.Reason = run.Overrides.Ignoring(t.Fact.Entrant, s.ID); s.Reason != "" {
		s.Verdict = schemas.VerdictIgnored
		return s
	}
	answer := run.Jobs.Ask(grading.Request{Kind: name, Spec: job{Blob: t.Value.Blob, Target: c.target.Value}, Label: "a throw"})
	if answer.State != grading.Done {
		s.Verdict, s.Reason = answer.Unfinished("the throw")
		return s
	}
	s.Verdict, s.Points, s.Reason = schemas.VerdictScored, grading.Decode[float64](answer), "100, less its distance from the target"
	return s
}

func (*contest) Board(tasks []grading.Task, _ grading.Run) grading.Board {
	board := grading.Board{Method: "The best throw counts."}
	for _, t := range tasks {
		for _, sheet := range t.Sheets {
			board.Entries = append(board.Entries, schemas.Standing{Entrant: sheet.Entrant, Score: new(sheet.Score.Points), Provisional: sheet.Score.Provisional})
		}
	}
	return board
}
