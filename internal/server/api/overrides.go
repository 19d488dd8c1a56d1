package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
)

// overrideRequest has the operand and flags of `override`.
type overrideRequest struct {
	Action     string `json:"action"`
	Reason     string `json:"reason"`
	Entrant    scalar `json:"entrant,omitzero"`
	Task       scalar `json:"task,omitzero"`
	Submission scalar `json:"submission,omitzero"`
	PoV        scalar `json:"pov,omitzero"`
	Test       scalar `json:"test,omitzero"`
	Split      string `json:"split,omitzero"`
	Value      scalar `json:"value,omitzero"`
	ID         string `json:"id,omitzero"`
	By         string `json:"by,omitzero" jsonschema:"A name to put beside the caller's token or account"`
	DryRun     bool   `json:"dry_run,omitzero" jsonschema:"Say who would move, and publish nothing"`
}

// decision is the newest version of an override.
type decision struct {
	ID         string      `json:"id"`
	Time       int64       `json:"time,omitzero"`
	By         string      `json:"by"`
	Action     string      `json:"action"`
	Task       string      `json:"task,omitzero"`
	Entrant    string      `json:"entrant,omitzero"`
	Submission string      `json:"submission,omitzero"`
	PoV        string      `json:"pov,omitzero"`
	Test       string      `json:"test,omitzero"`
	Split      string      `json:"split,omitzero"`
	Effect     string      `json:"effect"`
	Reason     string      `json:"reason"`
	Withdrawn  *withdrawal `json:"withdrawn,omitzero"`
}

type withdrawal struct {
	Time   int64  `json:"time,omitzero"`
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// overrideOutcome says who moves on the board that is shown. Moves is empty unless Graded.
type overrideOutcome struct {
	decision
	Graded bool          `json:"graded"`
	Moves  []report.Move `json:"moves"`
	// OpenJobs, in a preview, may move more.
	OpenJobs int `json:"open_jobs,omitzero"`
}

func decisionOf(o grading.Override) decision {
	d := decision{
		ID: o.ID(o.Task, o.Entrant), Time: o.Time, By: o.By, Action: o.Action, Effect: o.Effect(), Reason: o.Reason,
		Task: o.Task, Entrant: o.Entrant, Submission: o.Submission, PoV: o.PoV, Test: o.Test, Split: o.Split,
	}
	if o.Withdrawn != nil {
		d.Withdrawn = &withdrawal{Time: o.WithdrawnAt, By: o.Withdrawn.By, Reason: o.Withdrawn.Reason}
	}
	return d
}

// String is for the record.
func (d decision) String() string {
	if d.Withdrawn != nil {
		return fmt.Sprintf("withdrew the override %s: %s", d.ID, d.Withdrawn.Reason)
	}
	aim := ""
	for _, part := range [][2]string{{" for ", d.Entrant}, {" on ", d.Task}, {" at the test ", d.Test}} {
		if part[1] != "" {
			aim += part[0] + part[1]
		}
	}
	return fmt.Sprintf("made the override %s%s, which %s: %s", d.ID, aim, d.Effect, d.Reason)
}

func (s *Server) overrideRoutes() []route.Route {
	const path = route.ContestPath + "/overrides"
	return []route.Route{
		{Pattern: "GET " + path, Summary: "List the overrides, oldest first", Gives: []decision{}, Handle: s.overrides},
		{Pattern: "POST " + path, Summary: "Make, withdraw or preview an override", Reads: overrideRequest{}, Gives: overrideOutcome{}, Handle: s.override},
	}
}

func (s *Server) overrides(c *route.Call) error {
	all := []decision{}
	err := s.Publish(c.Ctx, c.Request.PathValue("contest"), "", func(contest *publish.Contest) error {
		for _, o := range organiser.Overrides(contest) {
			all = append(all, decisionOf(o))
		}
		return nil
	})
	return c.JSON(all, err)
}

func (s *Server) override(c *route.Call) error {
	var body overrideRequest
	if err := c.ReadJSON(&body); err != nil {
		return err
	}
	request := organiser.OverrideRequest{
		Contest: c.Request.PathValue("contest"), Action: strings.ToLower(body.Action), Value: string(body.Value), ID: body.ID,
		By: c.Caller.Signature(strings.TrimSpace(body.By)), Reason: body.Reason,
		Target: organiser.Target{
			Task: string(body.Task), Entrant: string(body.Entrant), Split: body.Split,
			Submission: string(body.Submission), PoV: string(body.PoV), Test: string(body.Test),
		},
	}
	if body.DryRun {
		s.catchUp(c)
		preview, err := organiser.PreviewOverride(c.Ctx, s.Pipeline, s.config.Tracks, request)
		return c.JSON(overrideOutcome{decision: decisionOf(preview.Override), Graded: true, Moves: preview.Moves, OpenJobs: preview.OpenJobs}, err)
	}
	var made organiser.OverrideResult
	graded, err := s.change(c, func(ctx context.Context, _ string) (what string, err error) {
		made, err = organiser.Override(ctx, s.Pipeline, s.config.Tracks, request)
		return decisionOf(made.Override).String(), err
	})
	answer := overrideOutcome{decision: decisionOf(made.Override)}
	if graded {
		moves, unread := made.Moves(c.Ctx, s.Pipeline) // the override stands either way
		answer.Graded, answer.Moves = unread == nil, moves
	}
	return c.JSON(answer, err)
}
