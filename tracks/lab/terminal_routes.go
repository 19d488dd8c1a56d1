package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/compat/autoscan"
	"github.com/scoreline/scoreline/tracks/lab/terminal"
)

// terminalPass opens the panes of one terminal.
type terminalPass struct {
	Token   string `json:"token"`
	Session string `json:"session"`
	Panes   int    `json:"panes"`
	// Expires is in Unix milliseconds.
	Expires int64 `json:"expires"`
}

func (s *server) terminalRoutes() []route.Route {
	routes := []route.Route{
		{Pattern: "POST " + route.ContestPath + "/terminals", Summary: "Get a token for a terminal on a lab submission, or for more panes of a session",
			Query: []string{"task", "entrant", "submission", "session"}, Gives: terminalPass{}, Handle: s.mintTerminal},
		{Pattern: "DELETE /v1/terminals/{session}", Summary: "End a terminal", Gives: struct{}{}, Handle: func(c *route.Call) error {
			s.terminals.End(c.Request.PathValue("session"))
			return c.JSON(struct{}{}, nil)
		}},
		{Pattern: "GET /terminal", Summary: "Open a pane, as a WebSocket. The signed token is all that it takes", Roles: route.Anyone,
			Query: []string{"token"}, Gives: "application/octet-stream", Status: http.StatusSwitchingProtocols, Handle: s.openPane},
	}
	if s.terminals == nil {
		for i := range routes {
			routes[i].Handle = func(*route.Call) error {
				return route.Fail(http.StatusNotFound, "terminals are off; `scoreline serve --terminals` turns them on")
			}
		}
	}
	return routes
}

func (s *server) mintTerminal(c *route.Call) error {
	claims := terminal.Claims{
		Contest: c.Request.PathValue("contest"), Task: c.Query("task"), Student: c.Query("entrant"), SubmissionID: c.Query("submission"),
		SessionID: cmp.Or(c.Query("session"), rand.Text()), Issuer: c.Caller.Hash,
	}
	if _, err := s.terminalFiles(c.Ctx, claims); errors.Is(err, terminal.ErrNoFiles) {
		return route.Fail(http.StatusNotFound, "%v", err)
	} else if err != nil {
		return err
	}
	token, expires, err := s.terminals.Mint(claims)
	return c.JSON(terminalPass{token, claims.SessionID, terminal.MaxPanes, expires.UnixMilli()}, err)
}

func (s *server) openPane(c *route.Call) error {
	claims, err := s.terminals.Verify(c.Query("token"))
	if err != nil {
		return route.Fail(http.StatusUnauthorized, "%v", err)
	}
	s.RefreshTokens(c.Ctx)
	term := s.Term(claims.Issuer)
	if term.Err() != nil {
		return route.Fail(http.StatusUnauthorized, "the organiser's token that this one was made with has been revoked")
	}
	s.terminals.Attach(term, c.ResponseWriter, c.Request, claims, s.terminalFiles)
	return nil
}

func (s *server) terminalFiles(ctx context.Context, claims terminal.Claims) (terminal.Files, error) {
	if claims.RunID != "" {
		run, err := autoscan.FindRun(ctx, s.Pipeline, claims.RunID)
		if err != nil && !errors.Is(err, autoscan.ErrNotFound) {
			return terminal.Files{}, err
		} else if err != nil || run.Works[claims.SubmissionID].Entrant == "" {
			return terminal.Files{}, terminal.ErrNoFiles
		}
		work := run.Works[claims.SubmissionID]
		claims.Contest, claims.Task, claims.Student, claims.SubmissionID = run.Lab.Contest, run.Lab.Task, work.Entrant, work.Version
	}
	contest, err := s.Pipeline.Contest(ctx, claims.Contest, "")
	if errors.Is(err, publish.ErrNoContest) {
		return terminal.Files{}, terminal.ErrNoFiles
	} else if err != nil {
		return terminal.Files{}, err
	}
	return terminal.Find(contest, claims.Task, claims.Student, claims.SubmissionID)
}
