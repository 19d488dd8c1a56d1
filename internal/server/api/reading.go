package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

const (
	contestPath = "/v1/contests/{contest}"
	plainText   = "text/plain; charset=utf-8"
	// maxExhibitBytes is how much of an exhibit is sent.
	maxExhibitBytes = 1 << 20
)

// identity says who a caller is taken for.
type identity struct {
	Role    access.Role `json:"role"`
	Entrant string      `json:"entrant,omitempty"`
	Contest string      `json:"contest,omitempty"`
	// Open means that there are no tokens, and the caller is an organiser for running the server.
	Open bool `json:"open"`
	// Terminals means that the caller may open one.
	Terminals bool `json:"terminals,omitzero"`
}

// rows is a table as the command line prints it in JSON.
type rows []map[string]any

func (s *Server) readingRoutes() []route {
	// board makes a route that shows something of one board.
	board := func(path, summary string, roles []access.Role, gives any, handle func(*call, *live.Sight) error, query ...string) route {
		return route{pattern: "GET " + contestPath + path, summary: summary, roles: roles, gives: gives, query: append(query, "split", "run", "view"),
			handle: func(c *call) error {
				sight, err := s.see(c)
				if err != nil {
					return err
				}
				return handle(c, sight)
			}}
	}
	return []route{
		{pattern: "GET /v1/me", summary: "Say who the caller is", roles: anyone, gives: identity{}, handle: func(c *call) error {
			return c.json(identity{c.caller.Role, c.caller.Entrant, c.caller.Contest, c.caller.Hash == access.Owner, s.Terminals != nil && c.caller.Role == access.Organiser}, nil)
		}},
		{pattern: "GET /v1/contests", summary: "List the contests", roles: anyone, gives: []live.Summary{}, query: []string{"view"},
			handle: func(c *call) error { return c.json(s.hub.Contests(viewer(c)), nil) }},
		board("", "Get a board, with its columns and state", anyone, live.Board{}, func(c *call, sight *live.Sight) error { return c.json(sight.Board(c.ctx)) }),
		board("/events", "Follow a board: a `standings` event now and at each change", anyone, "text/event-stream", s.events),
		board("/leaderboard", "Get the standings, as the command line prints them", anyone, rows{}, leaderboard, "task"),
		board("/overview", "Get what the charts show", anyone, live.Overview{}, func(c *call, sight *live.Sight) error { return c.json(sight.Overview(c.ctx)) }),
		board("/results", "Get each submission's or test's verdict", entrants, rows{}, results, "entrant", "task", "tests"),
		board("/explanation", "Get an entrant's results in full; format=text words them", entrants, live.Explanation{}, explanation, "entrant", "format"),
		board("/diff", "Compare a run with the run `base`, by default main", nil, []report.Move{}, s.diff, "base"),
		board("/exhibit", "Get the text of an entrant's exhibit", entrants, "text/plain", s.exhibit, "entrant", "blob"),
	}
}

// viewer is the caller, or the public for one who asks to see what it sees.
func viewer(c *call) access.Grant {
	if c.query("view") == "public" {
		return access.Grant{Role: access.Public}
	}
	return c.caller
}

func (s *Server) see(c *call) (*live.Sight, error) {
	query := live.Query{Contest: c.request.PathValue("contest"), Run: c.query("run"), Split: c.query("split")}
	if query.Run != "" && c.caller.Role != access.Organiser {
		return nil, live.ErrForbidden
	}
	return s.hub.See(viewer(c), query)
}

func (c *call) table(table report.Table) error {
	var content bytes.Buffer
	if err := table.Write(&content, report.JSON); err != nil {
		return err
	}
	return c.send("application/json", content.Bytes())
}

func leaderboard(c *call, sight *live.Sight) (err error) {
	standings := sight.Standings()
	if task := c.query("task"); task != "" {
		if standings, err = sight.TaskBoard(c.ctx, task); err != nil {
			return err
		}
	}
	return c.table(report.Leaderboard(standings))
}

func results(c *call, sight *live.Sight) error {
	tests, err := flag("tests", c.query("tests"), false)
	if err != nil {
		return err
	}
	tasks, err := sight.Details(c.ctx, c.query("entrant"))
	if err != nil {
		return err
	}
	if task := c.query("task"); task != "" {
		if tasks = slices.DeleteFunc(slices.Clone(tasks), func(t clickhouse.Task) bool { return t.ID != task }); len(tasks) == 0 {
			return fmt.Errorf("the task %q was %w", task, live.ErrNotFound)
		}
	}
	if tests {
		return c.table(report.Tests(tasks))
	}
	return c.table(report.Submissions(tasks))
}

func explanation(c *call, sight *live.Sight) error {
	entrant := cmp.Or(c.query("entrant"), c.caller.Entrant)
	if entrant == "" {
		return publish.Refusef("name the entrant with ?entrant=")
	}
	e, err := sight.Explain(c.ctx, entrant)
	if err != nil || c.query("format") != "text" {
		return c.json(e, err)
	}
	tasks, err := sight.Details(c.ctx, entrant)
	standings := *sight.Standings()
	if e.Standing != nil { // only this one has the notes
		standings.Entries = slices.Clone(standings.Entries)
		standings.Entries[slices.IndexFunc(standings.Entries, func(s schemas.Standing) bool { return s.Entrant == e.Entrant })] = *e.Standing
	}
	var text bytes.Buffer
	if err := cmp.Or(err, report.Explanation{Contest: e.Contest, Entrant: e.Entrant, Standings: &standings, Tasks: tasks}.Write(&text)); err != nil {
		return err
	}
	return c.send(plainText, text.Bytes())
}

func (s *Server) exhibit(c *call, sight *live.Sight) error {
	exhibit, err := sight.Exhibit(c.ctx, c.query("entrant"), c.query("blob"))
	if err != nil {
		return err
	}
	text, err := report.ExhibitText(c.ctx, s.Pipeline.Blobs, exhibit, maxExhibitBytes)
	if errors.Is(err, blob.ErrMissing) {
		return fail(http.StatusNotFound, "this file was not among those given to Scoreline")
	} else if err != nil {
		return err
	}
	return c.send(plainText, []byte(text))
}

func (s *Server) diff(c *call, sight *live.Sight) error {
	base, err := s.hub.See(viewer(c), live.Query{Contest: c.request.PathValue("contest"), Run: cmp.Or(c.query("base"), schemas.MainRun), Split: c.query("split")})
	if err != nil {
		return err
	}
	return c.json(live.Diff(c.ctx, base, sight))
}
