package lab

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/tracks/lab/feedback"
)

func (s *server) gradebookRoutes() []route.Route {
	return []route.Route{{
		Pattern: "GET " + route.ContestPath + "/gradebook", Summary: "Download a lab's grades as CSV for an LMS",
		Query: []string{"task", "run"}, Gives: "text/csv", Handle: s.gradebook,
	}}
}

func (s *server) gradebook(c *route.Call) error {
	selection := lookup.Selection{Contest: c.Request.PathValue("contest"), Task: c.Query("task"), Run: c.Query("run")}
	if _, err := s.Hub.See(c.Caller, live.Query{Contest: selection.Contest}); err != nil {
		return err
	}
	// Grades that lack a correction just made must not be handed back.
	waiting, cancel := context.WithTimeout(c.Ctx, time.Minute)
	defer cancel()
	if err := s.Pipeline.AwaitGrades(waiting); err != nil {
		return fmt.Errorf("the grades are behind what has been handed in; try again: %w", err)
	}
	standings, _, err := loadGrades(c.Ctx, s.Pipeline, &selection)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := feedback.Gradebook(standings).Write(&content, report.CSV); err != nil {
		return err
	}
	if err := c.Record(selection.Contest, "downloaded the gradebook of the run %s", standings.RunName()); err != nil {
		return err
	}
	c.Attach(selection.Contest + "-gradebook.csv")
	return c.Send("text/csv; charset=utf-8", content.Bytes())
}
