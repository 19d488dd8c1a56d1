package aixcc

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

const maxLogBytes = 8 << 30

// server has this track's routes.
type server struct{ *route.Env }

func serve(*pflag.FlagSet) route.Service {
	return route.Service{Start: func(env *route.Env) (route.Offer, error) {
		s := &server{env}
		lines := route.Route{
			Pattern: "POST " + route.ContestPath + "/audit", Summary: "Append audit lines, plain or compressed. The answer comes once they are durable",
			Takes: "application/x-ndjson", Gives: appended{}, Status: http.StatusAccepted, Handle: s.appendAudit,
		}
		return route.Offer{Routes: append(s.scoringRoutes(), lines)}, s.resumeScorings(env.Life)
	}}
}

// appended accounts for audit lines.
type appended struct {
	Lines    int `json:"lines"`
	Unusable int `json:"unusable"`
	// Problems names the first few unusable lines.
	Problems string `json:"problems"`
}

func (s *server) appendAudit(c *route.Call) error {
	name := c.Request.PathValue("contest")
	if err := schemas.CheckName(name); err != nil {
		return publish.Refusef("the round's name %w", err)
	}
	var known bool
	err := s.Publish(c.Ctx, name, event.Track, func(contest *publish.Contest) error {
		_, known = contest.Current(schemas.RunSlot(schemas.MainRun))
		return nil
	})
	if err := cmp.Or(err, c.BeginUpload(maxLogBytes)); err != nil {
		return err
	}
	lines, problems, err := auditlog.Append(c.Ctx, s.Pipeline.Log, name, "request", c.Request.Body)
	if err == nil && lines == 0 {
		return publish.Refusef("found no usable audit line%s", problems)
	}
	if err == nil && !known { // lines that are still on their way to the grader would not keep another track out
		err = s.Publish(c.Ctx, name, event.Track, func(contest *publish.Contest) error { return contest.SetRules(c.Ctx, nil) })
	}
	return c.JSON(appended{lines, problems.Count, strings.TrimSpace(problems.String())}, err)
}
