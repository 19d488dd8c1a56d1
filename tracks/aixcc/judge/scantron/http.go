package scantron

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/scoreline/scoreline/schemas"
)

const (
	parallelRequests = 4
	maxReplyBytes    = 32 << 20
)

// requestError is a request that failed. Its text holds no credentials.
type requestError struct {
	// status is 0 if no usable reply came.
	status  int
	passing bool
	text    string
}

func (e *requestError) Error() string { return e.text }

func mayPass(err error) bool {
	failed, ok := errors.AsType[*requestError](err)
	return ok && failed.passing
}

func hasStatus(err error, statuses ...int) bool {
	failed, ok := errors.AsType[*requestError](err)
	return ok && slices.Contains(statuses, failed.status)
}

// connection makes single requests, a few at a time.
type connection struct {
	settings
	http    *http.Client
	turns   *semaphore.Weighted
	secrets *strings.Replacer
	// silence is the latest request that got no reply. Those queued behind it
	// share its fate, so a dead server costs one timeout, not one for each.
	silence atomic.Pointer[requestError]
}

func connect(s settings) *connection {
	const hidden = "[hidden]"
	return &connection{
		settings: s,
		// A redirect is not followed: the credentials are for this address alone.
		http:    &http.Client{Timeout: s.timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		turns:   semaphore.NewWeighted(parallelRequests),
		secrets: strings.NewReplacer(base64.StdEncoding.EncodeToString([]byte(s.user+":"+s.token)), hidden, s.token, hidden, s.user, hidden),
	}
}

// post sends what body returns. It calls body only once its turn has come, so
// that few uploads are in memory at once.
func (c *connection) post(ctx context.Context, route string, body func() (any, error), reply any) error {
	before := c.silence.Load()
	if err := c.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.turns.Release(1)
	if latest := c.silence.Load(); latest != before {
		return latest
	}
	value, err := body()
	if err != nil {
		return err
	}
	status, content, err := c.exchange(ctx, route, value)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		failed := c.unanswered(err)
		c.silence.Store(failed)
		return failed
	case status != http.StatusOK:
		return c.refused(status, content)
	case len(content) > maxReplyBytes:
		return c.garbled(fmt.Sprintf("more than the limit of %d MiB", maxReplyBytes>>20))
	case schemas.Unmarshal(content, reply) != nil:
		return c.garbled("something other than the JSON of its job routes")
	}
	return nil
}

func (c *connection) exchange(ctx context.Context, route string, value any) (status int, content []byte, err error) {
	if content, err = schemas.Marshal(value); err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.server+"/jobrunner/job/"+route, bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(c.user, c.token)
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	return response.StatusCode, content, err
}

func (c *connection) unanswered(err error) *requestError {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	failed := &requestError{text: fmt.Sprintf("cannot reach Scantron at %s: %s", c.server, c.secrets.Replace(err.Error()))}
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case untrusted:
		failed.text += "; SSL_CERT_FILE can name its certificate authority"
	case errors.Is(err, http.ErrSchemeMismatch):
		failed.text += "; check SCANTRON_SCHEME and SCANTRON_PORT"
	default:
		failed.passing = true
	}
	return failed
}

func (c *connection) refused(status int, content []byte) *requestError {
	text := fmt.Sprintf("Scantron at %s answered %d %s", c.server, status, http.StatusText(status))
	var body struct {
		Message string            `json:"message"`
		Fields  map[string]string `json:"fields"`
	}
	_ = schemas.Unmarshal(content, &body) // a proxy's page adds nothing to the status
	for _, name := range slices.Sorted(maps.Keys(body.Fields)) {
		body.Message += fmt.Sprintf("; %s: %s", name, body.Fields[name])
	}
	if body.Message != "" {
		text += ": " + c.quote(body.Message)
	}
	passing := status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		text += "; check SCANTRON_USER and SCANTRON_TOKEN, and that the key has the job_runner permission"
	case body.Fields["task_id"] != "":
		text += "; if it knows the task by another id, give that in CACHE_REMAP_FILEPATH"
	case status == http.StatusNotFound || status < 400 || body.Message == "" && !passing:
		text += "; check SCANTRON_FQDN, SCANTRON_SCHEME and SCANTRON_PORT"
	}
	return &requestError{status: status, passing: passing, text: text}
}

func (c *connection) garbled(what string) *requestError {
	return &requestError{passing: true, text: fmt.Sprintf("Scantron at %s answered with %s", c.server, what)}
}

// anyURL finds what may be a signed address.
var anyURL = regexp.MustCompile(`(?i)https?://\S+`)

// quote makes the server's words safe to store and print.
func (c *connection) quote(words string) string {
	return fmt.Sprintf("%.300q", c.secrets.Replace(anyURL.ReplaceAllString(words, "[hidden]")))
}
