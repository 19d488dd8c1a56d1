package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/compat/autoscan"
)

// The rate is autOScan's own.
const (
	autoscanPerSecond = 5
	autoscanBurst     = 10
	maxQuestionBytes  = 1 << 20
)

// AutOScan configures the routes of autOScan's service.
type AutOScan struct {
	// Bucket holds assignments and zips. Without one, the routes are off.
	Bucket *blob.Keyed
	// Secret, unless empty, opens these routes and no others.
	Secret string
}

type autoscanAdapter struct {
	*Server
	service *autoscan.Service
	limiter *rate.Limiter
	// progress has a *runProgress for each token of a request under way.
	progress sync.Map
}

func (s *Server) autoscanRoutes() []route {
	a := &autoscanAdapter{
		Server: s, limiter: rate.NewLimiter(autoscanPerSecond, autoscanBurst),
		service: &autoscan.Service{Pipeline: s.Pipeline, Host: s.Host, Bucket: s.AutOScan.Bucket, Lock: s.lock},
	}
	const zipForm = "multipart/form-data"
	routes := []route{
		{pattern: "POST /setup/{assignment}", summary: "Make an assignment the active one", gives: autoscan.Activation{}, handle: func(c *call) error {
			return c.json(a.service.Setup(c.ctx, strings.TrimSpace(c.request.PathValue("assignment"))))
		}},
		{pattern: "POST /grade", summary: "Grade the zip in the field r2_key or file, and wait", takes: zipForm, gives: autoscan.Graded{}, handle: a.grade},
		{pattern: "GET /progress/{token}", summary: "Follow a request by its progress_token", gives: progressReport{}, handle: a.showProgress},
		{pattern: "POST /analyze/similarity", summary: "Compare the submissions of a run_id", takes: "application/json", gives: autoscan.Analysis{},
			handle: analyse(a.service.Similarity)},
		{pattern: "POST /analyze/ai-detection", summary: "Look for AI patterns in a run_id", takes: "application/json", gives: autoscan.Analysis{},
			handle: analyse(a.service.Patterns)},
		{pattern: "POST /sandbox/analyze", summary: "Make both analyses of the zip in r2_key or file, and store nothing", takes: zipForm, gives: autoscan.Analysis{},
			handle: func(c *call) error {
				return a.withZip(c, func(f form, progress autoscan.Progress) error {
					return c.json(a.service.Survey(c.ctx, f.file, progress))
				})
			}},
	}
	for i := range routes {
		r := &routes[i]
		r.summary, r.admit, r.refuse = "autOScan: "+r.summary, a.admit, a.refuse
	}
	return routes
}

func (a *autoscanAdapter) admit(c *call) error {
	switch {
	case !a.knows(c):
		return fail(http.StatusForbidden, "this needs the header X-Autoscan-Secret, with the service's secret or an organiser's token")
	case a.AutOScan.Bucket == nil:
		return fail(http.StatusServiceUnavailable, "autOScan's routes are off; start the server with `scoreline serve --autoscan FOLDER`, or with s3://bucket/prefix")
	case c.request.Method == http.MethodPost && !a.limiter.Allow(): // polling for progress must not crowd out the work
		c.Header().Set("Retry-After", "1")
		return fail(http.StatusTooManyRequests, "past the limit of %d requests a second, after a burst of %d", autoscanPerSecond, autoscanBurst)
	}
	c.caller.Role = access.Organiser
	return nil
}

// knows goes by the secret's header first, since clients also send that secret
// as a Bearer token. Once there is a secret, a server with no tokens needs it too.
func (a *autoscanAdapter) knows(c *call) bool {
	given := strings.TrimSpace(c.request.Header.Get("X-Autoscan-Secret"))
	if a.AutOScan.Secret != "" {
		got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(a.AutOScan.Secret))
		if subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return true
		}
	}
	grant, err := a.identify(c, route{token: func(*http.Request) string { return given }})
	return err == nil && grant.Role == access.Organiser && (a.AutOScan.Secret == "" || !a.Open())
}

// refuse answers with autOScan's statuses, and plain JSON.
func (a *autoscanAdapter) refuse(c *call, err error) {
	switch _, refused := errors.AsType[publish.RefusedError](err); {
	case refused:
		err = fail(http.StatusBadRequest, "%v", err)
	case errors.Is(err, autoscan.ErrNotFound):
		err = fail(http.StatusNotFound, "%v", err)
	case errors.Is(err, autoscan.ErrInactive):
		err = fail(http.StatusServiceUnavailable, "%v", err)
	}
	p := a.explain(c, err)
	c.status = p.Status
	_ = c.json(map[string]string{"detail": p.Detail}, nil) // plain text always encodes
}

// withZip calls use with a form whose file is the upload, or a copy of what r2_key names.
func (a *autoscanAdapter) withZip(c *call, use func(form, autoscan.Progress) error) error {
	return a.withAnyForm(c, "file", autoscan.MaxBytes, func(f form) error {
		key := f.fields["r2_key"]
		if (key == "") == (f.file == "") {
			return publish.Refusef("give the zip either as r2_key or as an upload in the field file")
		}
		progress, finish := a.track(f.fields["progress_token"])
		defer finish()
		if key == "" {
			return use(f, progress)
		}
		return a.service.WithZip(c.ctx, key, func(zip string) error { return use(form{f.fields, zip}, progress) })
	})
}

func (a *autoscanAdapter) grade(c *call) error {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(a.life, cancel)()
	return a.withZip(c, func(f form, progress autoscan.Progress) error {
		graded, err := a.service.Grade(ctx, f.file, progress)
		switch {
		case err != nil && a.life.Err() != nil:
			return fail(http.StatusServiceUnavailable, "the server is stopping; once it is back, the same request carries on from here")
		case err == nil && f.fields["export_key_prefix"] != "":
			graded.Warnings = append(graded.Warnings, "export_key_prefix is ignored, since Scoreline never writes to the bucket")
		}
		return c.json(graded, err)
	})
}

func analyse(answer func(context.Context, autoscan.Question) (*autoscan.Analysis, error)) func(*call) error {
	return func(c *call) error {
		body, err := io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.request.Body, maxQuestionBytes))
		if err != nil {
			return err
		}
		var q autoscan.Question
		err = schemas.Unmarshal(body, &q)
		switch q.RunID = strings.TrimSpace(q.RunID); {
		case err != nil:
			return publish.Refusef(`send JSON such as {"run_id": "...", "include_spans": true, "min_score": 50}: %w`, err)
		case q.RunID == "":
			return publish.Refusef("run_id is missing")
		case q.MinScore < 0 || q.MinScore > 100:
			return publish.Refusef("min_score runs from 0 to 100, and is not %g", q.MinScore)
		}
		return c.json(answer(c.ctx, q))
	}
}
