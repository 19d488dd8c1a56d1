package api

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const plainText = "text/plain; charset=utf-8"

// identity says who a caller is taken for.
type identity struct {
	Role    access.Role `json:"role"`
	Entrant string      `json:"entrant,omitempty"`
	Contest string      `json:"contest,omitempty"`
	// Open means that there are no tokens, and the caller is an organiser for running the server.
	Open bool `json:"open"`
	// Features are those that the tracks offer this caller.
	Features map[string]bool `json:",embed"` //nolint:staticcheck // it does not know this library's options
}

// rows is a table as the command line prints it in JSON.
type rows []map[string]any

func (s *Server) me(c *route.Call) error {
	me := identity{Role: c.Caller.Role, Entrant: c.Caller.Entrant, Contest: c.Caller.Contest, Open: c.Caller.Hash == access.Owner}
	if me.Role == access.Organiser {
		me.Features = s.features
	}
	return c.JSON(me, nil)
}

func (s *Server) readingRoutes() []route.Route {
	// board makes a route that shows something of one board.
	board := func(path, summary string, roles []access.Role, gives any, handle func(*route.Call, *live.Visibility) error, query ...string) route.Route {
		return route.Route{Pattern: "GET " + route.ContestPath + path, Summary: summary, Roles: roles, Gives: gives, Query: append(query, "split", "run", "view"),
			Handle: func(c *route.Call) error {
				visible, err := s.see(c)
				if err != nil {
					return err
				}
				return handle(c, visible)
			}}
	}
	overview := board("/overview", "Get what the charts show", route.Anyone, live.Overview{}, func(c *route.Call, visible *live.Visibility) error { return c.JSON(visible.Overview(c.Ctx)) })
	for _, t := range s.config.Tracks {
		if t.Presenter.Charts != nil {
			overview.Also = append(overview.Also, t.Presenter.Charts(nil, false))
		}
	}
	return []route.Route{
		{Pattern: "GET /v1/me", Summary: "Say who the caller is", Roles: route.Anyone, Gives: identity{}, Handle: s.me},
		{Pattern: "GET /v1/contests", Summary: "List the contests", Roles: route.Anyone, Gives: []live.Summary{}, Query: []string{"view"},
			Handle: func(c *route.Call) error { return c.JSON(s.Hub.Contests(viewer(c)), nil) }},
		board("", "Get a board, with its columns and state", route.Anyone, live.Board{}, func(c *route.Call, visible *live.Visibility) error { return c.JSON(visible.Board(c.Ctx)) }),
		board("/events", "Follow a board: a `standings` event now and at each change", route.Anyone, "text/event-stream", s.events),
		board("/leaderboard", "Get the standings, as the command line prints them", route.Anyone, rows{}, leaderboard, "task"),
		overview,
		board("/results", "Get each submission's or test's verdict", route.Entrants, rows{}, results, "entrant", "task", "tests"),
		board("/explanation", "Get an entrant's results, in full or in part; format=text words them", route.Entrants, live.Explanation{}, explanation,
			"entrant", "format", "task", "kind", "submission", "brief"),
		board("/diff", "Compare a run with the run `base`, by default main", nil, []report.Move{}, s.diff, "base"),
		board("/comparison", "Compare the run `base` with the run `to`, by default the shown one with the newest", nil, live.Comparison{}, s.comparison, "base", "to"),
		board("/exhibit", "Get the text of an entrant's exhibit; format=raw gives its bytes, and format=start its size and first 4 KiB as JSON",
			route.Entrants, "text/plain", s.exhibit, "entrant", "blob", "format"),
	}
}

// viewer is the caller, or the public for one who asks to see what it sees.
func viewer(c *route.Call) access.Grant {
	if c.Query("view") == "public" {
		return access.Grant{Role: access.Public}
	}
	return c.Caller
}

func (s *Server) see(c *route.Call) (*live.Visibility, error) {
	query := live.Query{Contest: c.Request.PathValue("contest"), Run: c.Query("run"), Split: c.Query("split")}
	if query.Run != "" && c.Caller.Role != access.Organiser {
		return nil, live.ErrForbidden
	}
	return s.Hub.See(viewer(c), query)
}

func sendTable(c *route.Call, table report.Table) error {
	var content bytes.Buffer
	if err := table.Write(&content, report.JSON); err != nil {
		return err
	}
	return c.Send("application/json", content.Bytes())
}

func leaderboard(c *route.Call, visible *live.Visibility) (err error) {
	standings := visible.Standings()
	if task := c.Query("task"); task != "" {
		if standings, err = visible.TaskBoard(c.Ctx, task); err != nil {
			return err
		}
	}
	return sendTable(c, report.Leaderboard(standings))
}

func results(c *route.Call, visible *live.Visibility) error {
	tests, err := route.Flag("tests", c.Query("tests"), false)
	if err != nil {
		return err
	}
	tasks, err := visible.Details(c.Ctx, c.Query("entrant"))
	if err != nil {
		return err
	}
	if task := c.Query("task"); task != "" {
		if tasks = slices.DeleteFunc(slices.Clone(tasks), func(t schemas.TaskResults) bool { return t.ID != task }); len(tasks) == 0 {
			return fmt.Errorf("the task %q was %w", task, live.ErrNotFound)
		}
	}
	if tests {
		return sendTable(c, report.Tests(tasks))
	}
	return sendTable(c, report.Submissions(tasks))
}

func explanation(c *route.Call, visible *live.Visibility) error {
	entrant := cmp.Or(c.Query("entrant"), c.Caller.Entrant)
	if entrant == "" {
		return publish.Refusef("name the entrant with ?entrant=")
	}
	brief, err := route.Flag("brief", c.Query("brief"), false)
	if err != nil {
		return err
	}
	excerpt := live.Excerpt{Task: c.Query("task"), Kind: c.Query("kind"), Submission: c.Query("submission"), Brief: brief}
	e, err := visible.Explain(c.Ctx, entrant)
	if err != nil || c.Query("format") != "text" {
		return c.JSON(excerpt.Of(e), err)
	} else if excerpt != (live.Excerpt{}) {
		return publish.Refusef("task, kind, submission and brief are for JSON only")
	}
	tasks, err := visible.Details(c.Ctx, entrant)
	standings := *visible.Standings()
	if e.Standing != nil { // only this one has the notes
		standings.Entries = slices.Clone(standings.Entries)
		standings.Entries[slices.IndexFunc(standings.Entries, func(s schemas.Standing) bool { return s.Entrant == e.Entrant })] = *e.Standing
	}
	var text bytes.Buffer
	if err := cmp.Or(err, report.Explanation{Contest: e.Contest, Entrant: e.Entrant, Standings: &standings, Tasks: tasks}.Write(&text)); err != nil {
		return err
	}
	return c.Send(plainText, text.Bytes())
}

func (s *Server) diff(c *route.Call, visible *live.Visibility) error {
	base, err := s.Hub.See(viewer(c), live.Query{Contest: c.Request.PathValue("contest"), Run: cmp.Or(c.Query("base"), schemas.MainRun), Split: c.Query("split")})
	if err != nil {
		return err
	}
	return c.JSON(live.Diff(c.Ctx, base, visible))
}

func (s *Server) comparison(c *route.Call, visible *live.Visibility) error {
	name, made := c.Request.PathValue("contest"), map[string]int64{}
	err := s.Publish(c.Ctx, name, "", func(contest *publish.Contest) error {
		for _, run := range contest.View.Runs() {
			fact, _ := contest.Current(schemas.RunSlot(run))
			made[run] = fact.Time
		}
		return nil
	})
	if err != nil {
		return err
	}
	base, to := visible.RunsToCompare(c.Query("base"), c.Query("to"), made)
	return c.JSON(s.Hub.Compare(c.Ctx, viewer(c), live.Query{Contest: name, Split: c.Query("split")}, base, to))
}
