package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment/letters"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// openLetter is a record that could not be used.
type openLetter struct {
	ID      string `json:"id"`
	Contest string `json:"contest"`
	Stage   string `json:"stage"`
	Source  string `json:"source"`
	Reason  string `json:"reason"`
	Excerpt string `json:"excerpt"`
	Cure    string `json:"cure"`
	// Retriable is false for one that can only be dismissed.
	Retriable bool `json:"retriable"`
}

// retriedLetters says what became of the letters.
type retriedLetters struct {
	Retried int `json:"retried"`
	// Left counts those that still cannot be used, and Problems names the first few.
	Left     int    `json:"left"`
	Problems string `json:"problems"`
}

type dismissed struct {
	Dismissed int `json:"dismissed"`
}

func (s *Server) letterRoutes() []route.Route {
	return []route.Route{
		{Pattern: "GET /v1/deadletters", Summary: "List the records that could not be used",
			Query: []string{"contest", "offset", "limit"}, Gives: []openLetter{}, Handle: s.listLetters},
		{Pattern: "POST /v1/deadletters/retry", Summary: "Publish again the records that can now be used; `into` names the contest of audit lines",
			Query: []string{"id", "contest", "into"}, Gives: retriedLetters{}, Handle: s.retryLetters},
		{Pattern: "POST /v1/deadletters/dismiss", Summary: "Take off the list one dead letter, or all of one contest",
			Query: []string{"id", "contest"}, Gives: dismissed{}, Handle: s.dismissLetters},
	}
}

func (s *Server) listLetters(c *route.Call) error {
	offset, limit, err := stretch(c)
	if err != nil {
		return err
	}
	some, err := s.Pipeline.Store.SomeDeadLetters(c.Ctx, c.Query("contest"), offset, limit)
	listed := make([]openLetter, len(some))
	for i, d := range some {
		listed[i] = openLetter{
			ID: d.ID, Contest: d.Contest, Stage: d.Stage, Source: d.Source, Reason: d.Reason, Excerpt: d.Excerpt, Retriable: letters.Retriable(d),
			Cure: "Correct the input and score it again, then dismiss this letter.",
		}
		if listed[i].Retriable {
			listed[i].Cure = fmt.Sprintf("Retry once the cause is mended. To correct the record, print it with `scoreline deadletters show %.12s`, "+
				"and send it with `scoreline deadletters retry %.12[1]s --with FILE`.", d.ID)
		}
	}
	return c.JSON(listed, err)
}

// pickLetters finds those that a request names, by default all.
func (s *Server) pickLetters(c *route.Call) ([]schemas.DeadLetter, error) {
	all, err := s.Pipeline.Store.DeadLetters(c.Ctx, c.Query("contest"))
	id := c.Query("id")
	if err != nil || id == "" {
		return all, err
	}
	at := slices.IndexFunc(all, func(d schemas.DeadLetter) bool { return d.ID == id })
	if at < 0 {
		return nil, route.Fail(http.StatusNotFound, "there is no open dead letter %q", id)
	}
	return all[at : at+1], nil
}

func (s *Server) retryLetters(c *route.Call) error {
	picked, err := s.pickLetters(c)
	if err != nil {
		return err
	}
	outcome, err := letters.Retry(c.Ctx, s.Pipeline.Log, s.Pipeline.Tracks(), picked, letters.Fix{Contest: c.Query("into")})
	if err == nil && outcome.Retried > 0 {
		err = recordLetters(c, "retried", outcome.Retried, picked)
	}
	return c.JSON(retriedLetters{outcome.Retried, outcome.Left.Count, strings.TrimSpace(outcome.Left.String())}, err)
}

func (s *Server) dismissLetters(c *route.Call) error {
	if c.Query("id") == "" && c.Query("contest") == "" {
		return publish.Refusef("name a letter with ?id=, or a contest with ?contest=")
	}
	picked, err := s.pickLetters(c)
	if err == nil && len(picked) > 0 {
		err = letters.Dismiss(c.Ctx, s.Pipeline.Log, picked)
	}
	if err == nil && len(picked) > 0 {
		err = recordLetters(c, "dismissed", len(picked), picked)
	}
	return c.JSON(dismissed{len(picked)}, err)
}

// recordLetters puts on the record what was done with some of the picked letters.
func recordLetters(c *route.Call, verb string, count int, picked []schemas.DeadLetter) error {
	if len(picked) == 1 {
		return c.Record(picked[0].Contest, "%s the dead letter of %s", verb, picked[0].Source)
	}
	return c.Record(c.Query("contest"), "%s %s", verb, report.Count(count, "dead letter"))
}
