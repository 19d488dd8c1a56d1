package api

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/track/tracktest"
	"github.com/scoreline/scoreline/schemas"
)

// The parts share one ClickHouse, and each has a contest of its own.
func TestServer(t *testing.T) {
	f := serve(t)
	f.as(access.Organiser, "", "") // so that a call with no token is the public's
	for name, part := range map[string]func(fixture){
		"every route with each role":                everyRouteWithEachRole,
		"answers fit the OpenAPI document":          answersFitTheDocument,
		"an entrant has only their own work":        onlyOwnWork,
		"answers are compressed":                    answersAreCompressed,
		"explanations come in parts":                explanationsComeInParts,
		"a private contest is like none":            privateIsLikeNone,
		"a frozen board stands still":               frozenStandsStill,
		"revoking ends streams and refuses calls":   revoking,
		"a worker's files and verdicts are checked": workersAreChecked,
	} {
		t.Run(name, func(t *testing.T) { part(fixture{t, f.site, f.url}) })
	}
}

const contestPath = "/v1/contests/{contest}"

func (f fixture) document() *openapi3.T {
	document, err := openapi3.NewLoader().LoadFromData([]byte(strings.TrimPrefix(f.public().get("/openapi.json"), "200 ")))
	logtest.Must(f, err)
	logtest.Must(f, document.Validate(f.Context()))
	return document
}

func everyRouteWithEachRole(f fixture) {
	contest := f.contest("roles")
	public := []string{"/health", "/ready", "/v1/me", "/v1/contests", contestPath, contestPath + "/events", contestPath + "/leaderboard", contestPath + "/overview"}
	own := []string{contestPath + "/results", contestPath + "/explanation", contestPath + "/exhibit", contestPath + "/terms"}
	callers := map[string]caller{
		"public": f.public(), "organiser": f.as(access.Organiser, "", ""), "worker": f.as(access.Worker, "", ""),
		"bob": f.as(access.Entrant, "bob", "roles"), "ann": f.as(access.Entrant, "ann", ""), "stranger": f.as(access.Entrant, "bob", "other"),
	}
	paths := f.document().Paths.Map()
	for _, path := range slices.Concat(public, own) {
		if paths[path] == nil {
			f.Errorf("the document lacks %s", path)
		}
	}
	for path, item := range paths {
		for method := range item.Operations() {
			for who, c := range callers {
				allowed := who == "organiser" || slices.Contains(public, path) || who == "bob" && slices.Contains(own, path) ||
					(who == "bob" || who == "ann") && path == contestPath+"/submissions" || who == "worker" && strings.HasPrefix(path, "/v1/work/")
				status, _ := c.open(method, strings.Replace(path, contestPath, contest, 1)+"?entrant=bob&wait=false", "", nil)
				if refused := status == http.StatusUnauthorized || status == http.StatusForbidden; refused == allowed || status >= 500 {
					f.Errorf("%s gets %d for %s %s", who, status, method, path)
				}
			}
		}
	}
}

func answersFitTheDocument(f fixture) {
	contest, organiser := f.contest("document"), f.as(access.Organiser, "", "")
	f.want(organiser.get("/v1/me"), 200, `"open":false,"chalk":true}`)
	f.want(f.public().get("/v1/me"), 200, `"open":false}`)
	f.want(f.public().get(contest+"/overview"), 200, `],"throws":2}`)
	for path, item := range f.document().Paths.Map() {
		if item.Get == nil || item.Get.Responses.Status(http.StatusOK).Value.Content["application/json"] == nil {
			continue
		}
		var answer any
		logtest.Must(f, schemas.Unmarshal([]byte(strings.TrimPrefix(organiser.get(strings.Replace(path, contestPath, contest, 1)+"?entrant=bob"), "200 ")), &answer))
		if err := item.Get.Responses.Status(http.StatusOK).Value.Content["application/json"].Schema.Value.VisitJSON(answer); err != nil {
			f.Errorf("%s: %v", path, err)
		}
	}
}

func hash(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func onlyOwnWork(f fixture) {
	contest, organiser, bob := f.contest("own"), f.as(access.Organiser, "", ""), f.as(access.Entrant, "bob", "own")
	const secret = "the target is"
	f.want(organiser.get(contest+"/explanation?entrant=bob"), 200, secret)
	for _, path := range []string{"", "/overview", "/leaderboard?task=board", "/results", "/explanation", "/explanation?format=text"} {
		if got := bob.get(contest + path); !strings.HasPrefix(got, "200") || strings.Contains(got, secret) || strings.Contains(got, hash("47")) {
			f.Errorf("%s gives bob %s", path, got)
		}
	}
	f.want(bob.get(contest+"/exhibit?entrant=bob&blob="+hash("10")), 200, "10")
	f.want(bob.get(contest+"/exhibit?entrant=bob&blob="+hash("47")), 404)
	f.want(bob.get(contest+"/exhibit?entrant=ann&blob="+hash("47")), 403)
	f.want(bob.get(contest+"?run=main"), 403)
	f.want(bob.get(contest+"/terms"), 200, `[{"task":"board"`)
	f.want(bob.submit(contest, "1", "entrant", "ann"), 403, "for bob only")
	f.want(bob.submit(contest, "1", "hand", "foot"), 422, "left, right")
	f.want(bob.submit(contest, "49"), 202, `"entrant":"bob"`)
	bob.until(contest, `"score":99`)
}

// follow returns a stream of events, of which it has read the first.
func (c caller) follow(contest string) io.Reader {
	_, body := c.open(http.MethodGet, contest+"/events", "", nil)
	events := bufio.NewReader(body)
	if line, _ := events.ReadString('\n'); line != "event: standings\n" {
		c.Fatalf("the stream begins with %q", line)
	}
	return events
}

func privateIsLikeNone(f fixture) {
	before := map[string]string{}
	for _, path := range []string{"", "/events", "/leaderboard", "/overview"} {
		before[path] = f.public().get("/v1/contests/hidden" + path)
	}
	contest := f.contest("hidden")
	events := f.public().follow(contest)
	f.set("hidden", schemas.Settings{Private: true})
	f.want(f.public().text(200, events), 200, "event: gone")
	for _, outsider := range []caller{f.public(), f.as(access.Entrant, "bob", "other"), f.as(access.Worker, "", "")} {
		for path, none := range before {
			f.want(outsider.get(contest+path), 404, none)
		}
		if list := outsider.get("/v1/contests"); strings.Contains(list, "hidden") {
			f.Errorf("the list names it: %s", list)
		}
	}
	f.want(f.as(access.Entrant, "bob", "hidden").get(contest), 200, "ann")
}

func frozenStandsStill(f fixture) {
	contest, organiser, cy := f.contest("cold"), f.as(access.Organiser, "", ""), f.as(access.Entrant, "cy", "cold")
	f.set("cold", schemas.Settings{FreezeAt: time.Now().UnixMilli() - 1})
	f.public().until(contest, "freeze_at")
	seen := func(c caller, query string) string {
		return c.get(contest+query) + c.get(contest+"/leaderboard"+query) + c.get(contest+"/overview"+query)
	}
	before := seen(f.public(), "")
	f.want(cy.submit(contest, "50"), 202)
	organiser.until(contest, `"score":100`)
	f.want(seen(f.public(), ""), 200, before)
	f.want(seen(organiser, "?view=public"), 200, before)
	f.want(cy.get(contest+"/results"), 200, "100")
}

func revoking(f fixture) {
	contest, leaving, staying := f.contest("revoked"), f.as(access.Organiser, "", ""), f.as(access.Organiser, "", "")
	events := leaving.follow(contest)
	leaving.grant.Revoked = true
	logtest.Must(f, access.Store(f.Context(), f.site.Log, []access.Grant{leaving.grant}))
	f.want(leaving.text(200, events), 200, "event: gone")
	f.want(leaving.get(contest), 401, "revoked")
	f.want(staying.get("/v1/status"), 200)
}

func workersAreChecked(f fixture) {
	worker := f.as(access.Worker, "", "")
	send := func(method, path, body string) string {
		return worker.text(worker.open(method, "/v1/work/"+path, "", strings.NewReader(body)))
	}
	f.want(send(http.MethodPut, "blobs/"+hash("one"), "another"), 422, "SHA-256")
	f.want(send(http.MethodGet, "blobs/"+hash("one"), ""), 404)
	f.want(send(http.MethodPut, "blobs/"+hash("one"), "one"), 200)
	f.want(send(http.MethodGet, "blobs/"+hash("one"), ""), 200, "one")
	f.want(send(http.MethodPost, "leases/none/renewal", ""), 410)
	f.want(send(http.MethodPost, "leases/none/verdict", strings.Repeat(" ", maxVerdictBytes+1)), 413)
}

// facing is a listener that says it can be reached from other machines.
type facing struct{ net.Listener }

func (facing) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestFacingANetworkNeedsAnOrganiserToken(t *testing.T) {
	site := tracktest.Start(t, nil, deployment.StageDedup)
	fixture{T: t, site: site}.as(access.Worker, "", "")
	if _, err := New(t.Context(), Config{Pipeline: site.Pipeline, Host: site.Host, Listener: facing{}}); err == nil || !strings.Contains(err.Error(), "organiser token") {
		t.Errorf("the error is %v", err)
	}
}
