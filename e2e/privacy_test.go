package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/coder/websocket"
)

func TestAnOpenTaskTellsNobodyOfRivalsBugs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	log := read(t, "../testdata/aixcc/round-1/audit.jsonl")
	open := regexp.MustCompile(`"deadline": ?("[^"]*"|\d+)`).ReplaceAllString(log, `"deadline":"2200-01-01T00:00:00Z"`)
	var teams []row
	for name, log := range map[string]string{"open": open, "closed": log} {
		teams = s.rows("score", "audit", write(t, t.TempDir(), "audit.jsonl", log), "--contest", name, "--verdicts", "../testdata/aixcc/round-1/verdicts.csv")
	}
	organiser, srv := s.token("organiser"), s.serve()
	wantText(t, srv.get("/v1/contests/closed/overview")+srv.as(organiser).get("/v1/contests/open/overview"), "found_by")
	wantNone(t, srv.get("/v1/contests/open/overview"), "found_by")
	told := map[string]string{}
	for _, team := range teams {
		caller := srv.as(s.token("--entrant", team["entrant"]))
		for _, contest := range []string{"open", "closed"} {
			for _, route := range []string{"/overview", "/results", "/explanation", "/explanation?format=text"} {
				told[contest] += caller.get("/v1/contests/" + contest + route)
			}
		}
	}
	secrets := []string{"defeated by", "of team", "same bug as", `"bucket"`, `"origin"`, "found_by"}
	wantText(t, told["closed"], secrets...)
	wantNone(t, told["open"], secrets...)
	wantText(t, told["open"], "it proves a bug", "it fixes a bug", "tau = ")
}

func TestRevokingEndsStreamsAndTerminals(t *testing.T) {
	s := terminalSite(t)
	leaving, staying := s.token("organiser"), s.token("organiser")
	srv := s.serve("--terminals")
	next, pass := srv.as(leaving).follow("/v1/contests/c/events"), srv.as(leaving).mintTerminal(bobsWork)
	revoked, other := srv.pane(pass.Token), srv.pane(srv.as(staying).mintTerminal(bobsWork).Token)
	wantText(t, next(), "bob")
	revoked.run("true")

	s.run("tokens", "revoke", leaving)
	wantEqual(t, "the last event", next(), "{}\n")
	revoked.wantClosed(websocket.StatusPolicyViolation, "revoked")
	wantEqual(t, "status of a pass that has not expired", srv.pane(pass.Token).status, http.StatusUnauthorized)
	other.run("true")
}

func TestBrowserShowsAStudentOnlyTheirOwnAndThenForgets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	policy, class := smallLab(t)
	s.run("score", "lab", policy, class, "--contest", "c", "--roster", write(t, t.TempDir(), "r.csv", "id,name,email\nann,Ann Other,\nbob,Bob Own,b@example.org\n"))
	instructor, student := s.token("organiser"), s.token("--entrant", "b@example.org")
	b := openTab(t, s.serve().url, "")
	wantBlank := func() {
		b.see(".empty", "sign in")
		wantNone(t, b.eval("document.documentElement.outerHTML + location.href"), "Ann Other", "Bob Own", "bob")
	}
	wantBlank()

	b.signIn(instructor)
	b.click("a.contest", "2 students")
	b.see(".notice", "To publish the board")
	b.click(".board a.who", "Bob Own")
	b.click(".top button", "Sign out")
	wantBlank()

	b.signIn(student)
	b.click("a.contest", "Your results")
	b.see(".title", "Bob Own")
	b.see("a.submission", "1")
	wantNone(t, b.eval("document.body.innerText"), "Ann Other", "Rank", "Leaderboard")
	b.click("a.submission", "1")
	b.see(".exhibit", "n * n")
	b.expect("status of 401")
	s.run("tokens", "revoke", student)
	wantBlank()
}
