package api

import (
	"cmp"
	"net/http"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
)

func (s *Server) uploadRoutes() []route.Route {
	form := []string{"file", "entrant", "task"}
	for _, field := range s.config.Tracks.Fields() {
		form = append(form, field.Name)
	}
	return []route.Route{{
		Pattern: "POST " + route.ContestPath + "/submissions", Summary: "Hand in a file. The answer comes once it is durable", Roles: route.Entrants,
		Form: form, Gives: upload.Receipt{}, Status: http.StatusAccepted, Handle: s.submit,
	}, {
		Pattern: "GET " + route.ContestPath + "/terms", Summary: "List the tasks that take submissions, with an entrant's deadline, penalty and quota", Roles: route.Entrants,
		Query: []string{"entrant", "split"}, Gives: []taskTerms{}, Handle: s.terms,
	}}
}

func (s *Server) submit(c *route.Call) error {
	name, organiser := c.Request.PathValue("contest"), c.Caller.Role == access.Organiser
	if !organiser && !c.Caller.Enters(name) {
		return route.Fail(http.StatusForbidden, "this token is for another contest")
	}
	return c.WithForm("file", route.MaxSubmissionBytes, func(f route.Form) error {
		submission := upload.Submission{
			Entrant: cmp.Or(f.Fields["entrant"], c.Caller.Entrant), Task: f.Fields["task"], Path: f.File, Organiser: organiser, Fields: map[string]string{},
		}
		for _, field := range s.config.Tracks.Fields() {
			value, err := field.Parse(f.Fields[field.Name])
			if submission.Fields[field.Name] = value; err != nil {
				return publish.Refusef("%s: %w", field.Name, err)
			}
		}
		if !organiser && !s.speaksFor(c.Caller, name, submission.Entrant) {
			return route.Fail(http.StatusForbidden, "this token hands in for %s only", c.Caller.Entrant)
		}
		return s.Publish(c.Ctx, name, "", func(contest *publish.Contest) error {
			to := upload.Target{Log: s.Pipeline.Log, Contest: contest, Blobs: s.Pipeline.Blobs}
			receipt, err := s.config.Tracks.Find(contest.Track()).Uploads.Receive(c.Ctx, to, submission)
			if receipt.Repeat {
				c.Header().Set("Idempotent-Replayed", "true")
			}
			return c.JSON(receipt, err)
		})
	})
}

// speaksFor reports whether a name is one of those that an entrant has in a contest.
func (s *Server) speaksFor(caller access.Grant, contest, name string) bool {
	if name == caller.Entrant {
		return true
	}
	visible, err := s.Hub.See(caller, live.Query{Contest: contest})
	return err == nil && visible.Is(name)
}
