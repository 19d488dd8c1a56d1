package api

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/testkit/darts"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// TestServer tries these routes with each role.
func TestMending(t *testing.T) {
	f := serve(t)
	t.Run("other sites are refused", func(t *testing.T) { otherSitesCannotMend(fixture{t, f.site, f.url}) })
	f.as(access.Organiser, "", "")
	t.Run("jobs", func(t *testing.T) { jobsAreListedAndRetried(fixture{t, f.site, f.url}) })
	t.Run("dead letters", func(t *testing.T) { lettersAreListedAndClosed(fixture{t, f.site, f.url}) })
}

// otherSitesCannotMend needs a server with no tokens, where a browser needs no proof.
func otherSitesCannotMend(f fixture) {
	for _, call := range []string{
		"GET /v1/contests/c/jobs", "POST /v1/contests/c/retry", "GET /v1/contests/c/comparison", "GET /v1/contests/c/exhibit?format=raw",
		"GET /v1/deadletters", "POST /v1/deadletters/retry", "POST /v1/deadletters/dismiss?contest=c",
	} {
		method, path, _ := strings.Cut(call, " ")
		request, err := http.NewRequestWithContext(f.Context(), method, f.url+path, nil)
		logtest.Must(f, err)
		request.Header.Set("Origin", "https://example.org")
		response, err := http.DefaultClient.Do(request)
		logtest.Must(f, err)
		f.want(f.public().text(response.StatusCode, response.Body), 403, "other web sites")
		logtest.Must(f, response.Body.Close())
	}
}

func (c caller) postNothing(path string) string {
	return c.text(c.open(http.MethodPost, path, "", nil))
}

func listed[T any](c caller, path string) (items []T) {
	c.Helper()
	logtest.Must(c, schemas.Unmarshal([]byte(strings.TrimPrefix(c.get(path), "200 ")), &items))
	return items
}

func jobsAreListedAndRetried(f fixture) {
	contest, organiser := f.contest("stuck"), f.as(access.Organiser, "", "")
	f.want(organiser.get(contest+"/jobs"), 200, "[]")
	throws := []string{"47", "10"}
	for _, throw := range throws {
		path, err := f.site.Blobs.Path(f.Context(), hash(throw))
		logtest.Must(f, err)
		logtest.Must(f, os.Remove(path))
	}
	f.site.Score(darts.Input{Common: host.Common{Contest: "stuck"}, Target: 48})
	organiser.until("/v1/status", `"unfinished":[{"contest":"stuck","jobs":{"errored":2}`)
	organiser.until(contest+"/jobs?state=errored", `"task":"board"`, `"label":"a throw"`, "blob is missing", "lost or damaged")
	jobs := listed[unfinishedJob](organiser, contest+"/jobs?offset=1&limit=1")
	if len(jobs) != 1 {
		f.Fatalf("the second of two jobs: %+v", jobs)
	}
	f.want(organiser.get(contest+"/jobs?offset=2"), 200, "[]")
	for _, query := range []string{"limit=1001", "offset=-1", "state=done"} {
		f.want(organiser.get(contest+"/jobs?"+query), 422)
	}
	f.want(organiser.get("/v1/contests/none/jobs"), 404)
	f.want(organiser.postNothing(contest+"/retry?job=none"), 404)

	// The job is open whenever the server is retrying by itself.
	logtest.Must(f, backoff.Retry(func() error {
		return lacking(organiser.postNothing(contest+"/retry?job="+jobs[0].Key), []string{`200 {"retried":1}`})
	}, backoff.WithMaxRetries(backoff.NewConstantBackOff(100*time.Millisecond), 600)))
	stated, err := f.site.Contest(f.Context(), "stuck", "")
	logtest.Must(f, err)
	redo, err := publish.Value[schemas.Redo](stated, schemas.RetrySlot)
	if want := map[string]int{jobs[0].Key: 1}; err != nil || fmt.Sprint(redo.Attempts) != fmt.Sprint(want) {
		f.Errorf("attempts = %v, %v; want %v", redo.Attempts, err, want)
	}

	for _, throw := range throws {
		_, err := f.site.Blobs.PutBytes(f.Context(), []byte(throw))
		logtest.Must(f, err)
	}
	f.want(organiser.postNothing(contest+"/retry"), 200)
	organiser.until(contest, `"score":99`, `"score":62`)
	organiser.until(contest+"/jobs", "200 []")
	f.want(organiser.get("/v1/actions?contest=stuck"), 200, "retried 1 errored job")
}

func lettersAreListedAndClosed(f fixture) {
	organiser := f.as(access.Organiser, "", "")
	unread, err := publish.DeadLetter("cup", "audit.jsonl:3", "too long", "")
	logtest.Must(f, err)
	logtest.Must(f, f.site.Log.Append(f.Context(), []stream.Record{unread, {Topic: schemas.TopicSubmissions, Key: "cup", Value: []byte("junk")}}))
	organiser.until("/v1/deadletters", `"excerpt":"junk"`, `"retriable":true`, `"retriable":false`, "too long")
	if some := listed[openLetter](organiser, "/v1/deadletters?offset=1"); len(some) != 1 {
		f.Errorf("all but the first of two letters: %+v", some)
	}
	f.want(organiser.postNothing("/v1/deadletters/retry"), 200, `"retried":0,"left":2`, "never reached a topic")
	f.want(organiser.postNothing("/v1/deadletters/retry?id=none"), 404)
	f.want(organiser.postNothing("/v1/deadletters/dismiss"), 422)
	for _, letter := range listed[openLetter](organiser, "/v1/deadletters") {
		f.want(organiser.postNothing("/v1/deadletters/dismiss?id="+letter.ID), 200, `"dismissed":1`)
	}
	organiser.until("/v1/deadletters", "200 []")
	f.want(organiser.get("/v1/actions?contest=cup"), 200, "dismissed the dead letter of audit.jsonl:3")
}
