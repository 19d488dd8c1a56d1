package autoscan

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
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// The rate is autOScan's own.
const (
	perSecond        = 5
	burst            = 10
	maxQuestionBytes = 1 << 20
)

type adapter struct {
	*route.Env
	secret  string
	service *Service
	limiter *rate.Limiter
	// progress has a *runProgress for each token of a request under way.
	progress sync.Map
}

// Routes are those of autOScan's service, which are off without a bucket. The secret, unless empty, opens them and no others.
func Routes(s *route.Env, bucket *blob.Keyed, secret string) []route.Route {
	a := &adapter{
		Env: s, secret: secret, limiter: rate.NewLimiter(perSecond, burst),
		service: &Service{Pipeline: s.Pipeline, Host: s.Host, Bucket: bucket, Lock: s.Lock},
	}
	const zipForm = "multipart/form-data"
	routes := []route.Route{
		{Pattern: "POST /setup/{assignment}", Summary: "Make an assignment the active one", Gives: Activation{}, Handle: func(c *route.Call) error {
			return c.JSON(a.service.Setup(c.Ctx, strings.TrimSpace(c.Request.PathValue("assignment"))))
		}},
		{Pattern: "POST /grade", Summary: "Grade the zip in the field r2_key or file, and wait", Takes: zipForm, Gives: Graded{}, Handle: a.grade},
		{Pattern: "GET /progress/{token}", Summary: "Follow a request by its progress_token", Gives: progressReport{}, Handle: a.showProgress},
		{Pattern: "POST /analyze/similarity", Summary: "Compare the submissions of a run_id", Takes: "application/json", Gives: Analysis{},
			Handle: analyse(a.service.Similarity)},
		{Pattern: "POST /analyze/ai-detection", Summary: "Look for AI patterns in a run_id", Takes: "application/json", Gives: Analysis{},
			Handle: analyse(a.service.Patterns)},
		{Pattern: "POST /sandbox/analyze", Summary: "Make both analyses of the zip in r2_key or file, and store nothing", Takes: zipForm, Gives: Analysis{},
			Handle: func(c *route.Call) error {
				return a.withZip(c, func(f route.Form, progress Progress) error {
					return c.JSON(a.service.Survey(c.Ctx, f.File, progress))
				})
			}},
	}
	for i := range routes {
		r := &routes[i]
		r.Summary, r.Admit, r.Refuse = "autOScan: "+r.Summary, a.admit, a.refuse
	}
	return routes
}

func (a *adapter) admit(c *route.Call) error {
	switch {
	case !a.knows(c):
		return route.Fail(http.StatusForbidden, "this needs the header X-Autoscan-Secret, with the service's secret or an organiser's token")
	case a.service.Bucket == nil:
		return route.Fail(http.StatusServiceUnavailable, "autOScan's routes are off; start the server with `scoreline serve --autoscan FOLDER`, or with s3://bucket/prefix")
	case c.Request.Method == http.MethodPost && !a.limiter.Allow(): // polling for progress must not crowd out the work
		c.Header().Set("Retry-After", "1")
		return route.Fail(http.StatusTooManyRequests, "past the limit of %d requests a second, after a burst of %d", perSecond, burst)
	}
	c.Caller.Role = access.Organiser
	return nil
}

// knows goes by the secret's header first, since clients also send that secret
// as a Bearer token. Once there is a secret, a server with no tokens needs it too.
func (a *adapter) knows(c *route.Call) bool {
	given := strings.TrimSpace(c.Request.Header.Get("X-Autoscan-Secret"))
	if a.secret != "" {
		got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(a.secret))
		if subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return true
		}
	}
	grant, err := a.Identify(c, route.Route{Token: func(*http.Request) string { return given }})
	return err == nil && grant.Role == access.Organiser && (a.secret == "" || !a.Open())
}

// refuse answers with autOScan's statuses, and plain JSON.
func (a *adapter) refuse(c *route.Call, err error) {
	switch _, refused := errors.AsType[publish.RefusedError](err); {
	case refused:
		err = route.Fail(http.StatusBadRequest, "%v", err)
	case errors.Is(err, ErrNotFound):
		err = route.Fail(http.StatusNotFound, "%v", err)
	case errors.Is(err, ErrInactive):
		err = route.Fail(http.StatusServiceUnavailable, "%v", err)
	}
	p := c.Explain(err)
	c.Status = p.Status
	_ = c.JSON(map[string]string{"detail": p.Detail}, nil) // plain text always encodes
}

// withZip calls use with a form whose file is the upload, or a copy of what r2_key names.
func (a *adapter) withZip(c *route.Call, use func(route.Form, Progress) error) error {
	return c.WithAnyForm("file", MaxBytes, func(f route.Form) error {
		key := f.Fields["r2_key"]
		if (key == "") == (f.File == "") {
			return publish.Refusef("give the zip either as r2_key or as an upload in the field file")
		}
		progress, finish := a.track(f.Fields["progress_token"])
		defer finish()
		if key == "" {
			return use(f, progress)
		}
		return a.service.WithZip(c.Ctx, key, func(zip string) error { return use(route.Form{Fields: f.Fields, File: zip}, progress) })
	})
}

func (a *adapter) grade(c *route.Call) error {
	ctx, cancel := context.WithCancel(c.Ctx)
	defer cancel()
	defer context.AfterFunc(a.Life, cancel)()
	return a.withZip(c, func(f route.Form, progress Progress) error {
		graded, err := a.service.Grade(ctx, f.File, progress)
		switch {
		case err != nil && a.Life.Err() != nil:
			return route.Fail(http.StatusServiceUnavailable, "the server is stopping; once it is back, the same request carries on from here")
		case err == nil && f.Fields["export_key_prefix"] != "":
			graded.Warnings = append(graded.Warnings, "export_key_prefix is ignored, since Scoreline never writes to the bucket")
		}
		return c.JSON(graded, err)
	})
}

func analyse(answer func(context.Context, Question) (*Analysis, error)) func(*route.Call) error {
	return func(c *route.Call) error {
		body, err := io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.Request.Body, maxQuestionBytes))
		if err != nil {
			return err
		}
		var q Question
		err = schemas.Unmarshal(body, &q)
		switch q.RunID = strings.TrimSpace(q.RunID); {
		case err != nil:
			return publish.Refusef(`send JSON such as {"run_id": "...", "include_spans": true, "min_score": 50}: %w`, err)
		case q.RunID == "":
			return publish.Refusef("run_id is missing")
		case q.MinScore < 0 || q.MinScore > 100:
			return publish.Refusef("min_score runs from 0 to 100, and is not %g", q.MinScore)
		}
		return c.JSON(answer(c.Ctx, q))
	}
}
