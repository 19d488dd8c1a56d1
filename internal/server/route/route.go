// Package route is what the API's routes are made of, the tracks' among them: who may call, and how they are answered.
package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// ContestPath begins the path of each route of one contest.
const ContestPath = "/v1/contests/{contest}"

// Route is one operation. The OpenAPI document is made from these.
type Route struct {
	Pattern, Summary string
	// Roles may call it, besides organisers. With access.Public, anyone may.
	Roles []access.Role
	// Query and form name its parameters. A form's first field is a file.
	Query, Form []string
	// Takes is the media type of a body that is no form.
	Takes string
	// Reads is a value of the type of a JSON body.
	Reads any
	// Gives is a value of the type of its JSON answer, or a string with another media type.
	Gives any
	// Also has values whose members the answer may have besides.
	Also []any
	// Status is that of success, if not 200.
	Status int
	Handle func(*Call) error
	// Token finds that of a request with no Bearer header, and refuse answers
	// with an error. They are for a route that speaks another tool's protocol.
	Token  func(*http.Request) string
	Refuse func(*Call, error)
	// Admit, for such a route, takes the place of roles.
	Admit func(*Call) error
}

// The usual values of Roles.
var (
	Anyone   = []access.Role{access.Public}
	Entrants = []access.Role{access.Entrant}
)

// Call is one request that has been let in.
type Call struct {
	http.ResponseWriter
	Request *http.Request
	Ctx     context.Context
	Caller  access.Grant
	Status  int
	env     *Env
	// readJSON means that members of the body stand for a command's flags.
	readJSON bool
}

// Query returns a parameter of the URL.
func (c *Call) Query(name string) string { return c.Request.URL.Query().Get(name) }

// Send answers with content, which is never to be sniffed, run or kept.
func (c *Call) Send(mediaType string, content []byte) error {
	c.Header().Set("Content-Type", mediaType)
	c.WriteHeader(c.Status)
	_, _ = c.Write(content) //nolint:gosec // it is not HTML; and nobody is left to tell of a failure
	return nil
}

// Attach has a browser save the answer under a name.
func (c *Call) Attach(filename string) {
	c.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
}

// JSON answers with a value, unless there is an error.
func (c *Call) JSON(value any, err error) error {
	if err != nil {
		return err
	}
	content, err := schemas.Marshal(value)
	if err != nil {
		return err
	}
	return c.Send("application/json", append(content, '\n'))
}

// Problem is an error in the form of RFC 9457.
type Problem struct { //nolint:errname // the RFC's word
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string { return p.Detail }

// Fail returns an error that is answered with a status.
func Fail(status int, format string, args ...any) *Problem {
	return &Problem{status, http.StatusText(status), fmt.Sprintf(format, args...)}
}

// Explain keeps the text of our own faults from all but organisers.
func (c *Call) Explain(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Fail(http.StatusRequestEntityTooLarge, "the request is past the limit of %d MiB", large.Limit>>20)
	}
	if usage, ok := errors.AsType[publish.UsageError](err); ok {
		err = publish.Refusef("%w", usage)
	}
	if _, refused := errors.AsType[publish.RefusedError](err); refused && c.readJSON {
		return Fail(http.StatusUnprocessableEntity, "%s", flagName.ReplaceAllString(err.Error(), "$1`$2`"))
	}
	switch _, refused := errors.AsType[publish.RefusedError](err); {
	case refused:
		return Fail(http.StatusUnprocessableEntity, "%v", err)
	case errors.Is(err, live.ErrNotFound), errors.Is(err, publish.ErrNoContest):
		return Fail(http.StatusNotFound, "%v", err)
	case errors.Is(err, live.ErrForbidden):
		return Fail(http.StatusForbidden, "%v", err)
	}
	if c.Ctx.Err() == nil {
		c.env.Host.Config.Logger.Warn("a request failed", zap.String("route", c.Request.Pattern), zap.Error(err))
	}
	if c.Caller.Role != access.Organiser {
		return Fail(http.StatusServiceUnavailable, "the server could not do this now; try again")
	}
	return Fail(http.StatusServiceUnavailable, "%v", err)
}

// Flag reads a boolean as web frameworks spell them.
func Flag(name, text string, absent bool) (bool, error) {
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

// Handler admits a route's callers, and answers its errors.
func (e *Env) Handler(r Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("Cache-Control", "no-store")
		c := &Call{env: e, ResponseWriter: w, Request: request, Ctx: request.Context(), Status: cmp.Or(r.Status, http.StatusOK)}
		err := e.admit(c, r)
		if err == nil {
			err = r.Handle(c)
		}
		if err == nil {
			return
		} else if r.Refuse != nil {
			r.Refuse(c, err)
			return
		}
		p := c.Explain(err)
		if c.Status = p.Status; p.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		content, _ := schemas.Marshal(p) // plain fields always encode
		_ = c.Send("application/problem+json", append(content, '\n'))
	})
}
