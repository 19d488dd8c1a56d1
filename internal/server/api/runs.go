package api

import (
	"context"
	"strings"

	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// runRequest has the flags of `backfill`.
type runRequest struct {
	Run     string            `json:"run"`
	Until   string            `json:"until,omitzero"`
	Rule    repeated          `json:"rule,omitzero" jsonschema:"Rules, each as KEY=VALUE"`
	Rules   map[string]scalar `json:"rules,omitzero" jsonschema:"Rules, by name"`
	Rescore repeated          `json:"rescore,omitzero"`
	Task    scalar            `json:"task,omitzero"`
	Entrant scalar            `json:"entrant,omitzero"`
	DryRun  bool              `json:"dry_run,omitzero" jsonschema:"Count the jobs, and publish nothing"`
}

type runOutcome struct {
	outcome
	Run string `json:"run"`
	// Replaced means that there was another run of this name.
	Replaced bool `json:"replaced"`
	// Jobs are those that a dry run would ask for first.
	Jobs *schemas.JobCounts `json:"jobs,omitzero"`
}

// promotion has the operand and flag of `promote`.
type promotion struct {
	Run  string `json:"run,omitzero"`
	Undo bool   `json:"undo,omitzero"`
}

func (s *Server) runRoutes() []route.Route {
	return []route.Route{
		{Pattern: "POST " + route.ContestPath + "/runs", Summary: "Score the contest again as a named run", Reads: runRequest{}, Gives: runOutcome{}, Handle: s.backfill},
		{Pattern: "POST " + route.ContestPath + "/promote", Summary: "Choose the run that is shown, or go back", Reads: promotion{}, Gives: outcome{}, Handle: s.promote},
	}
}

func (body runRequest) backfill(contest string) (r organiser.BackfillRequest, err error) {
	r = organiser.BackfillRequest{Contest: contest, Run: body.Run, Rules: texts(body.Rules), Task: string(body.Task), Entrant: string(body.Entrant)}
	for _, pair := range body.Rule {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return r, publish.Usagef("--rule takes KEY=VALUE, not %q", pair)
		}
		r.Rules[key] = value
	}
	for _, statuses := range body.Rescore {
		r.Rescore = append(r.Rescore, strings.Split(statuses, ",")...)
	}
	if body.Until != "" {
		if r.Until, err = organiser.Instant(body.Until); err != nil {
			return r, publish.Usagef("--until: %w", err)
		}
	}
	return r, nil
}

// describeRun is for the record.
func describeRun(r organiser.BackfillRequest, until string) string {
	what := "made the run " + r.Run
	for _, part := range [][2]string{
		{" with ", spell(r.Rules)}, {" up to ", until}, {", rescoring ", strings.Join(r.Rescore, ", ")}, {" for ", r.Entrant}, {" on ", r.Task},
	} {
		if part[1] != "" {
			what += part[0] + part[1]
		}
	}
	return what
}

func (s *Server) backfill(c *route.Call) error {
	var body runRequest
	if err := c.ReadJSON(&body); err != nil {
		return err
	}
	request, err := body.backfill(c.Request.PathValue("contest"))
	if err != nil {
		return err
	}
	answer := runOutcome{Run: body.Run}
	if body.DryRun {
		s.catchUp(c)
		jobs, err := organiser.PreviewBackfill(c.Ctx, s.Pipeline, request)
		answer.Jobs = &jobs
		return c.JSON(answer, err)
	}
	graded, err := s.change(c, func(ctx context.Context, _ string) (what string, err error) {
		answer.Replaced, err = organiser.Backfill(ctx, s.Pipeline, request)
		return describeRun(request, body.Until), err
	})
	answer.Graded = graded
	return c.JSON(answer, err)
}

func (s *Server) promote(c *route.Call) error {
	var body promotion
	if err := c.ReadJSON(&body); err != nil {
		return err
	}
	if body.Run == "" && !body.Undo {
		return publish.Usagef("name a --run, or give --undo")
	}
	graded, err := s.change(c, func(ctx context.Context, contest string) (string, error) {
		if body.Undo {
			return "undid the last promotion", organiser.UndoPromotion(ctx, s.Pipeline, contest, body.Run)
		}
		return "promoted the run " + body.Run, organiser.Promote(ctx, s.Pipeline, contest, body.Run)
	})
	return c.JSON(outcome{Graded: graded}, err)
}
