package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
	predictionsevent "github.com/scoreline/scoreline/tracks/predictions/event"
)

const (
	maxSubmissionBytes = 512 << 20
	maxLogBytes        = 8 << 30
)

// appended accounts for audit lines.
type appended struct {
	Lines    int `json:"lines"`
	Unusable int `json:"unusable"`
	// Problems names the first few unusable lines.
	Problems string `json:"problems"`
}

func (s *Server) uploadRoutes() []route {
	return []route{
		{pattern: "POST " + contestPath + "/submissions", summary: "Hand in a file. The answer comes once it is durable", roles: entrants,
			form:  []string{"file", "entrant", "task", "split", "team", "model", "institution", "paper", "code", "kind", "harness", "sanitizer", "replace"},
			gives: upload.Receipt{}, status: http.StatusAccepted, handle: s.submit},
		{pattern: "POST " + contestPath + "/audit", summary: "Append audit lines, plain or compressed. The answer comes once they are durable",
			takes: "application/x-ndjson", gives: appended{}, status: http.StatusAccepted, handle: s.appendAudit},
	}
}

// publish gives use a contest to itself, so that versions get their numbers in turn.
func (s *Server) publish(ctx context.Context, name, track string, use func(*publish.Contest) error) error {
	defer s.lock(name)()
	contest, err := s.Pipeline.Contest(ctx, name, track)
	if err != nil {
		return err
	}
	return use(contest)
}

func (s *Server) lock(contest string) (unlock func()) {
	held, _ := s.publishing.LoadOrStore(contest, &sync.Mutex{})
	mutex, _ := held.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

func (s *Server) submit(c *call) error {
	name, organiser := c.request.PathValue("contest"), c.caller.Role == access.Organiser
	if !organiser && !c.caller.Enters(name) {
		return fail(http.StatusForbidden, "this token is for another contest")
	}
	return s.withForm(c, "file", maxSubmissionBytes, func(f form) error {
		field := f.fields
		replace, err := flag("replace", field["replace"], false)
		if err != nil {
			return err
		}
		submission := upload.Submission{
			Entrant: cmp.Or(field["entrant"], c.caller.Entrant), Task: field["task"], Path: f.file, Split: field["split"], Organiser: organiser,
			Kind: field["kind"], Harness: field["harness"], Sanitizer: field["sanitizer"], Replace: replace,
			About: predictionsevent.About{Team: field["team"], Model: field["model"], Institution: field["institution"], Paper: field["paper"], Code: field["code"]},
		}
		if !organiser && !s.speaksFor(c.caller, name, submission.Entrant) {
			return fail(http.StatusForbidden, "this token hands in for %s only", c.caller.Entrant)
		}
		return s.publish(c.ctx, name, "", func(contest *publish.Contest) error {
			return c.json(upload.Take(c.ctx, s.Pipeline.Log, contest, s.Pipeline.Blobs, submission))
		})
	})
}

// speaksFor reports whether a name is one of those that an entrant has in a contest.
func (s *Server) speaksFor(caller access.Grant, contest, name string) bool {
	sight, err := s.hub.See(caller, live.Query{Contest: contest})
	return name == caller.Entrant || err == nil && sight.Is(name)
}

func (s *Server) appendAudit(c *call) error {
	name := c.request.PathValue("contest")
	if err := schemas.CheckName(name); err != nil {
		return publish.Refusef("the round's name %w", err)
	}
	var known bool
	err := s.publish(c.ctx, name, aixccevent.Track, func(contest *publish.Contest) error {
		_, known = contest.Current(schemas.RunSlot(schemas.MainRun))
		return nil
	})
	if err := cmp.Or(err, s.beginUpload(c, maxLogBytes)); err != nil {
		return err
	}
	lines, problems, err := auditlog.Append(c.ctx, s.Pipeline.Log, name, "request", c.request.Body)
	if err == nil && lines == 0 {
		return publish.Refusef("found no usable audit line%s", problems)
	}
	if err == nil && !known { // lines that are still on their way to the grader would not keep another track out
		err = s.publish(c.ctx, name, aixccevent.Track, func(contest *publish.Contest) error { return contest.SetRules(c.ctx, nil) })
	}
	return c.json(appended{lines, problems.Count, strings.TrimSpace(problems.String())}, err)
}
