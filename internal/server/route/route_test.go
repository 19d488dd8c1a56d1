package route_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/track/tracktest"
)

// server has a few routes that stand for all.
type server struct {
	t    *testing.T
	site *tracktest.Site
	*httptest.Server
}

func serve(t *testing.T) server {
	t.Parallel()
	site, mux := tracktest.Start(t, nil, deployment.StageDedup), http.NewServeMux()
	env, err := route.NewEnv(t.Context(), site.Pipeline, site.Host, true)
	logtest.Must(t, err)
	role := func(c *route.Call) error { return c.JSON(c.Caller.Role, nil) }
	for _, r := range []route.Route{
		{Pattern: "/role", Roles: route.Anyone, Handle: role},
		{Pattern: "/closed", Handle: role},
		{Pattern: "/broken", Roles: route.Anyone, Handle: func(*route.Call) error { return errors.New("a path of ours") }},
		{Pattern: "/form", Roles: route.Entrants, Handle: func(c *route.Call) error {
			return c.WithForm("file", 1<<20, func(f route.Form) error { return c.JSON(filepath.Base(f.File), nil) })
		}},
	} {
		mux.Handle(r.Pattern, env.Handler(r))
	}
	s := server{t, site, httptest.NewUnstartedServer(mux)}
	s.Config.ConnContext = env.Connected
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s server) bearer(grant access.Grant) string {
	token := access.Issue(&grant)
	logtest.Must(s.t, access.Store(s.t.Context(), s.site.Log, []access.Grant{grant}))
	return "Authorization: Bearer " + token
}

// post returns the status, and then the body.
func (s server) post(path string, body io.Reader, headers ...string) string {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL+path, body)
	logtest.Must(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := s.Client().Do(request)
	logtest.Must(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	logtest.Must(s.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(content))
}

func want(t *testing.T, got string, status int, phrase string) {
	t.Helper()
	if !strings.HasPrefix(got, fmt.Sprint(status)) || !strings.Contains(got, phrase) {
		t.Errorf("got %q, want %d with %q", got, status, phrase)
	}
}

func TestWithNoTokensOnlyTheOwnerIsAnOrganiser(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whose a connection is")
	}
	s := serve(t)
	want(t, s.post("/closed", nil, "Origin: "+s.URL, "Sec-Fetch-Site: same-origin"), 200, "organiser")
	for _, header := range []string{"Origin: http://site.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
		want(t, s.post("/role", nil, header), 403, "other web sites")
	}
	for _, header := range []string{"Host: site.example", "X-Forwarded-For: 192.0.2.1", "Forwarded: for=192.0.2.1"} {
		want(t, s.post("/role", nil, header), 403, "only to localhost")
	}
	for _, header := range []string{"Via: 1.1 proxy", "X-Real-IP: 192.0.2.1", "X-Forwarded-Host: site.example", "X-Forwarded-Proto: https"} {
		want(t, s.post("/role", nil, header), 200, "public")
		want(t, s.post("/closed", nil, header), 401, "tokens add")
	}

	address := s.Listener.Addr().String()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	logtest.Must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "GET /role HTTP/1.0\r\nHost: %s\r\n\r\n", address) // as a bare nginx asks
	if answer, _ := io.ReadAll(conn); !bytes.Contains(answer, []byte(`"public"`)) {
		t.Errorf("a call in HTTP/1.0 gets:\n%s", answer)
	}

	s.bearer(access.Grant{Role: access.Worker})
	want(t, s.post("/closed", nil), 401, "needs a token")
}

func TestOnlyOrganisersReadOurFaults(t *testing.T) {
	s := serve(t)
	want(t, s.post("/broken", nil, s.bearer(access.Grant{Role: access.Organiser})), 503, "a path of ours")
	want(t, s.post("/broken", nil, s.bearer(access.Grant{Role: access.Entrant})), 503, "try again")
	want(t, s.post("/broken", nil), 503, "try again")
}

// part is a file if it has a name.
type part struct{ name, content string }

func (s server) upload(bearer string, parts ...part) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parts {
		if p.name == "" {
			logtest.Must(s.t, form.WriteField("note", p.content))
			continue
		}
		file, err := form.CreateFormFile("file", p.name)
		logtest.Must(s.t, err)
		fmt.Fprint(file, p.content)
	}
	logtest.Must(s.t, form.Close())
	return s.post("/form", &body, bearer, "Content-Type: "+form.FormDataContentType())
}

func TestAFormKeepsToItsLimits(t *testing.T) {
	s := serve(t)
	ann, file := s.bearer(access.Grant{Role: access.Entrant, Entrant: "ann"}), part{"a.c", "x"}
	want(t, s.upload(ann, part{`..\..\b.c`, "x"}), 200, `"b.c"`)
	want(t, s.upload(ann, part{"..", "x"}), 200, `"upload"`)
	want(t, s.upload(ann), 422, "no file")
	want(t, s.upload(ann, file, file), 422, "more than one file")
	want(t, s.upload(ann, file, part{"", strings.Repeat("x", 64<<10+1)}), 422, "64 KiB")
	want(t, s.upload(ann, slices.Repeat([]part{{}}, 101)...), 422, "100 fields")
	want(t, s.upload(ann, part{"a.c", strings.Repeat("x", 1<<20)}), 413, "1 MiB")
	want(t, s.post("/form", strings.NewReader("x"), ann), 422, "multipart")
}

func TestOneEntrantsFloodStopsNoOther(t *testing.T) {
	s := serve(t)
	ann, bob := s.bearer(access.Grant{Role: access.Entrant, Entrant: "ann"}), s.bearer(access.Grant{Role: access.Entrant, Entrant: "bob"})
	got := ""
	for tries := 0; tries < 1000 && !strings.HasPrefix(got, "429"); tries++ {
		got = s.post("/form", nil, ann)
	}
	want(t, got, 429, "burst of 100")
	want(t, s.upload(bob, part{"a.c", "x"}), 200, "a.c")
}
