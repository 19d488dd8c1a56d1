package lab

import (
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// testFailure is a student whose version that counts did not pass a test.
type testFailure struct {
	Entrant    string `json:"entrant"`
	Kind       string `json:"kind"`
	Submission string `json:"submission"`
	Verdict    string `json:"verdict"`
	Reason     string `json:"reason"`
}

func (s *server) failureRoutes() []route.Route {
	return []route.Route{{
		Pattern: "GET " + route.ContestPath + "/failures", Summary: "List the students who failed one test of a lab",
		Query: []string{"task", "test", "run"}, Gives: []testFailure{}, Handle: s.failures,
	}}
}

func (s *server) failures(c *route.Call) error {
	if c.Query("task") == "" || c.Query("test") == "" {
		return publish.Refusef("name the lab with ?task= and the test with ?test=")
	}
	visible, err := s.Hub.See(c.Caller, live.Query{Contest: c.Request.PathValue("contest"), Run: c.Query("run")})
	if err != nil {
		return err
	}
	tasks, err := visible.Details(c.Ctx, "")
	found := []testFailure{}
	for _, task := range tasks {
		if task.ID == c.Query("task") {
			found = append(found, failuresOf(task, c.Query("test"))...)
		}
	}
	return c.JSON(found, err)
}

// failuresOf lists those whom the test's pass rate counts as not having passed.
func failuresOf(task schemas.TaskResults, name string) (found []testFailure) {
	for _, sheet := range task.Sheets {
		counted := sheet.Counted()
		for _, test := range counted.Tests {
			if sheet.Score != nil && test.Name == name && judged(test) && test.Verdict != event.Pass {
				found = append(found, testFailure{sheet.Entrant, counted.Kind, counted.ID, test.Verdict, test.Reason})
			}
		}
	}
	return found
}
