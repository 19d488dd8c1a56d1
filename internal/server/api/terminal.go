package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/scoreline/scoreline/producers/publish"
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

func (s *Server) terminalRoutes() []route {
	routes := []route{
		{pattern: "POST " + contestPath + "/terminals", summary: "Get a token for a terminal on a lab submission, or for more panes of a session",
			query: []string{"task", "entrant", "submission", "session"}, gives: terminalPass{}, handle: s.mintTerminal},
		{pattern: "DELETE /v1/terminals/{session}", summary: "End a terminal", gives: struct{}{}, handle: func(c *call) error {
			s.Terminals.End(c.request.PathValue("session"))
			return c.json(struct{}{}, nil)
		}},
		{pattern: "GET /terminal", summary: "Open a pane, as a WebSocket. The signed token is all that it takes", roles: anyone,
			query: []string{"token"}, gives: "application/octet-stream", status: http.StatusSwitchingProtocols, handle: s.openPane},
	}
	if s.Terminals == nil {
		for i := range routes {
			routes[i].handle = func(*call) error {
				return fail(http.StatusNotFound, "terminals are off; `scoreline serve --terminals` turns them on")
			}
		}
	}
	return routes
}

func (s *Server) mintTerminal(c *call) error {
	claims := terminal.Claims{
		Contest: c.request.PathValue("contest"), Task: c.query("task"), Student: c.query("entrant"), SubmissionID: c.query("submission"),
		SessionID: cmp.Or(c.query("session"), rand.Text()), Issuer: c.caller.Hash,
	}
	if _, err := s.terminalFiles(c.ctx, claims); err != nil {
		return err
	}
	token, expires, err := s.Terminals.Mint(claims)
	return c.json(terminalPass{token, claims.SessionID, terminal.MaxPanes, expires.UnixMilli()}, err)
}

func (s *Server) openPane(c *call) error {
	claims, err := s.Terminals.Verify(c.query("token"))
	if err != nil {
		return fail(http.StatusUnauthorized, "%v", err)
	}
	s.refreshTokens(c.ctx)
	term := s.term(claims.Issuer)
	if term.Err() != nil {
		return fail(http.StatusUnauthorized, "the organiser's token that this one was made with has been revoked")
	}
	s.Terminals.Attach(term, c.ResponseWriter, c.request, claims, s.terminalFiles)
	return nil
}

func (s *Server) terminalFiles(ctx context.Context, claims terminal.Claims) (_ terminal.Files, err error) {
	if claims.RunID != "" {
		claims.Contest, claims.Task, claims.Student, claims.SubmissionID, err = s.autoscanSubmission(ctx, claims.RunID, claims.SubmissionID)
		if p, ok := errors.AsType[*problem](err); ok && p.Status == http.StatusNotFound {
			return terminal.Files{}, terminal.ErrNoFiles
		} else if err != nil {
			return terminal.Files{}, err
		}
	}
	contest, err := s.Pipeline.Contest(ctx, claims.Contest, "")
	if errors.Is(err, publish.ErrNoContest) {
		return terminal.Files{}, terminal.ErrNoFiles
	} else if err != nil {
		return terminal.Files{}, err
	}
	return terminal.Find(contest, claims.Task, claims.Student, claims.SubmissionID)
}
