package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/similarity"
	"github.com/scoreline/scoreline/tracks/lab/terminal"
)

// route is one operation. The OpenAPI document is made from these.
type route struct {
	pattern, summary string
	// roles may call it, besides organisers. With access.Public, anyone may.
	roles []access.Role
	// query and form name its parameters. A form's first field is a file.
	query, form []string
	// takes is the media type of a body that is no form.
	takes string
	// gives is a value of the type of its JSON answer, or a string with another media type.
	gives any
	// status is that of success, if not 200.
	status int
	handle func(*call) error
	// token finds that of a request with no Bearer header, and refuse answers
	// with an error. They are for a route that speaks another tool's protocol.
	token  func(*http.Request) string
	refuse func(*call, error)
	// admit, for such a route, takes the place of roles.
	admit func(*call) error
}

var (
	anyone   = []access.Role{access.Public}
	entrants = []access.Role{access.Entrant}
)

// call is one request that has been let in.
type call struct {
	http.ResponseWriter
	request *http.Request
	ctx     context.Context
	caller  access.Grant
	status  int
}

func (c *call) query(name string) string { return c.request.URL.Query().Get(name) }

// send answers with content, which is never to be sniffed, run or kept.
func (c *call) send(mediaType string, content []byte) error {
	c.Header().Set("Content-Type", mediaType)
	c.WriteHeader(c.status)
	_, _ = c.Write(content) //nolint:gosec // it is not HTML; and nobody is left to tell of a failure
	return nil
}

func (c *call) json(value any, err error) error {
	if err != nil {
		return err
	}
	content, err := schemas.Marshal(value)
	if err != nil {
		return err
	}
	return c.send("application/json", append(content, '\n'))
}

// problem is an error in the form of RFC 9457.
type problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return p.Detail }

func fail(status int, format string, args ...any) *problem {
	return &problem{status, http.StatusText(status), fmt.Sprintf(format, args...)}
}

func (s *Server) serve(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("Cache-Control", "no-store")
		c := &call{ResponseWriter: w, request: request, ctx: request.Context(), status: cmp.Or(r.status, http.StatusOK)}
		err := s.admit(c, r)
		if err == nil {
			err = r.handle(c)
		}
		if err == nil {
			return
		} else if r.refuse != nil {
			r.refuse(c, err)
			return
		}
		p := s.explain(c, err)
		if c.status = p.Status; p.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		content, _ := schemas.Marshal(p) // plain fields always encode
		_ = c.send("application/problem+json", append(content, '\n'))
	})
}

// explain keeps the text of our own faults from all but organisers.
func (s *Server) explain(c *call, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fail(http.StatusRequestEntityTooLarge, "the request is past the limit of %d MiB", large.Limit>>20)
	}
	switch _, refused := errors.AsType[publish.RefusedError](err); {
	case refused:
		return fail(http.StatusUnprocessableEntity, "%v", err)
	case errors.Is(err, live.ErrNotFound), errors.Is(err, publish.ErrNoContest), errors.Is(err, similarity.ErrNoLab), errors.Is(err, terminal.ErrNoFiles):
		return fail(http.StatusNotFound, "%v", err)
	case errors.Is(err, live.ErrForbidden):
		return fail(http.StatusForbidden, "%v", err)
	}
	if c.ctx.Err() == nil {
		s.Logger.Warn("a request failed", zap.String("route", c.request.Pattern), zap.Error(err))
	}
	if c.caller.Role != access.Organiser {
		return fail(http.StatusServiceUnavailable, "the server could not do this now; try again")
	}
	return fail(http.StatusServiceUnavailable, "%v", err)
}

// flag reads a boolean as web frameworks spell them.
func flag(name, text string, absent bool) (bool, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if value, ok := map[string]bool{"": absent, "yes": true, "on": true, "no": false, "off": false}[text]; ok {
		return value, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, publish.Refusef("%s must be true or false, not %q", name, text)
	}
	return value, nil
}
