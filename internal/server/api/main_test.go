package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/testkit/darts"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/internal/track/tracktest"
	"github.com/scoreline/scoreline/schemas"
)

func TestMain(m *testing.M) {
	chdb.Main()
	m.Run()
}

// fixture is a server with the darts track, as one test sees it.
type fixture struct {
	*testing.T
	site *tracktest.Site
	url  string
}

func serve(t *testing.T) fixture {
	_, err := chdb.Install(t.Context(), os.Stderr)
	logtest.Must(t, err)
	tracks := track.List{darts.New()}
	site := tracktest.Start(t, tracks, deployment.DefaultStages()...)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	logtest.Must(t, err)
	server, err := New(t.Context(), Config{
		Pipeline: site.Pipeline, Host: site.Host, Listener: listener, Logger: site.Host.Config.Logger, Version: "test", Tracks: tracks,
		Services: []route.Service{{Start: func(*route.Env) (route.Offer, error) { return route.Offer{Features: []string{"chalk"}}, nil }}},
	})
	logtest.Must(t, err)
	ended := make(chan error)
	go func() { ended <- server.Serve(t.Context(), func() {}) }()
	t.Cleanup(func() { logtest.Must(t, <-ended) })
	return fixture{t, site, "http://" + listener.Addr().String()}
}

// caller holds a token, or none.
type caller struct {
	fixture
	grant access.Grant
	token string
}

func (f fixture) public() caller { return caller{fixture: f} }

func (f fixture) as(role access.Role, entrant, contest string) caller {
	c := caller{fixture: f, grant: access.Grant{Role: role, Entrant: entrant, Contest: contest}}
	c.token = access.Issue(&c.grant)
	logtest.Must(f, access.Store(f.Context(), f.site.Log, []access.Grant{c.grant}))
	return c
}

// contest starts one in which ann has 97 points and bob 60, and returns its path.
func (f fixture) contest(name string) string {
	f.site.Score(darts.Input{Common: host.Common{Contest: name}, Target: 50, Throws: map[string]string{"ann": "47", "bob": "10"}})
	f.public().until("/v1/contests/"+name, `"score":97`, `"score":60`)
	return "/v1/contests/" + name
}

func (f fixture) set(name string, settings schemas.Settings) {
	contest, err := f.site.Contest(f.Context(), name, "")
	logtest.Must(f, err)
	logtest.Must(f, contest.Set(f.Context(), schemas.KindSettings, settings))
}

// open leaves the body to be closed as the test ends.
func (c caller) open(method, path, mediaType string, body io.Reader) (status int, answer io.Reader) {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, body)
	logtest.Must(c, err)
	request.Header.Set("Content-Type", mediaType)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	logtest.Must(c, err)
	c.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

// text is a status, and then the answer.
func (c caller) text(status int, answer io.Reader) string {
	c.Helper()
	content, err := io.ReadAll(answer)
	logtest.Must(c, err)
	return fmt.Sprintf("%d %s", status, content)
}

func (c caller) get(path string) string { return c.text(c.open(http.MethodGet, path, "", nil)) }

// submit takes further fields as names and values in turn.
func (c caller) submit(contest, content string, fields ...string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		logtest.Must(c, form.WriteField(fields[i], fields[i+1]))
	}
	file, err := form.CreateFormFile("file", "throw")
	logtest.Must(c, err)
	fmt.Fprint(file, content)
	logtest.Must(c, form.Close())
	return c.text(c.open(http.MethodPost, contest+"/submissions", form.FormDataContentType(), &body))
}

// until waits for an answer that has all the phrases.
func (c caller) until(path string, phrases ...string) {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
	defer cancel()
	var last error
	if backoff.Retry(func() error {
		last = lacking(c.get(path), phrases)
		return last
	}, backoff.WithContext(backoff.NewConstantBackOff(10*time.Millisecond), ctx)) != nil {
		c.Fatal(last)
	}
}

func lacking(text string, phrases []string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("%q is missing from: %s", phrase, text)
		}
	}
	return nil
}

func (f fixture) want(text string, status int, phrases ...string) {
	f.Helper()
	if err := lacking(text, phrases); err != nil || !strings.HasPrefix(text, fmt.Sprint(status)) {
		f.Errorf("want status %d with %q, got %s", status, phrases, text)
	}
}
