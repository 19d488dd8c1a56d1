package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func wantNone(t *testing.T, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%q shows in:\n%s", secret, text)
		}
	}
}

func TestTheOriginalRoutesScoreARound(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		srv := s.serve()
		wantText(t, srv.get("/health"), `"status":"healthy"`, `"service"`, `"version"`)
		start := func(log string) string {
			status, body := srv.upload("/v1/scoring/start", "audit_log", "a.jsonl", log, "round_id", "round-1", "skip_scantron_tests", "True")
			wantEqual(t, body, status, http.StatusOK)
			return "/v1/scoring/" + decode[row](t, body)["scoring_run_uuid"]
		}
		run := start(read(t, "../testdata/aixcc/round-1/audit.jsonl"))
		wantText(t, srv.until(run+"/status", "completed"), `"round_id":"round-1"`, "created_at", "database_name")
		wantText(t, srv.get(start("junk\n")+"/logs"), "no usable audit event in a.jsonl")

		// Commands use the server's stages, and both give the same JSON.
		want := s.run("score", "audit", "--contest", "round-1", "--verdicts", "../testdata/aixcc/round-1/verdicts.csv", "--format", "json").stdout
		srv.until("/v1/contests/round-1/leaderboard", want)
		wantText(t, srv.get("/v1/contests/round-1/overview"), "found_by", "points")
		wantText(t, srv.get("/metrics")+srv.get("/ready"), `scoreline_lag_records{stage="grade"}`, `"ready":true`)
		wantText(t, s.exits(1, "rebuild").stderr, "serve")

		check(t, srv.stop())
		srv = s.serve()
		wantText(t, srv.get("/v1/scoring"), `"completed"`, `"failed"`)
		wantEqual(t, "the board after a restart", srv.get("/v1/contests/round-1/leaderboard"), want)
		wantText(t, srv.get("/v1/contests/round-1/results"), `"accurate"`)
	})
}

func TestEveryRouteWithEachRole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	policy, class := smallLab(t)
	s.run("score", "lab", policy, class, "--contest", "c", "--roster", write(t, t.TempDir(), "r.csv", "id,email\nann,ann@example.org\nbob,\n"))
	tokens := map[string]string{
		"public": "", "organiser": s.token("organiser"), "worker": s.token("worker"),
		"bob": s.token("--entrant", "bob", "--contest", "c"), "stranger": s.token("--entrant", "bob", "--contest", "other"), "ann": s.token("--entrant", "ann"),
	}
	s.run("contests", "set", "c", "visibility=public")
	srv := s.serve()
	const contest = "/v1/contests/{contest}"
	public := []string{"/health", "/ready", "/terminal", "/v1/me", "/v1/contests", contest, contest + "/events", contest + "/leaderboard", contest + "/overview"}
	bobs := []string{contest + "/results", contest + "/explanation", contest + "/exhibit", contest + "/terms"}
	document := decode[struct{ Paths map[string]map[string]any }](t, srv.get("/openapi.json"))
	wantEqual(t, "the document has the routes", len(document.Paths) >= 20, true)
	for path, operations := range document.Paths {
		for method := range operations {
			for role, token := range tokens {
				allowed := role == "organiser" || slices.Contains(public, path) || role == "bob" && slices.Contains(bobs, path) ||
					(role == "bob" || role == "ann") && path == contest+"/submissions" || role == "worker" && strings.HasPrefix(path, "/v1/work/")
				response := srv.as(token).open(strings.ToUpper(method), strings.Replace(path, "{contest}", "c", 1)+"?entrant=bob&wait=false", nil)
				refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
				if strings.HasSuffix(path, "/push.php") {
					refused = pushRefused(t, response)
				}
				wantEqual(t, fmt.Sprintf("%s is refused %s %s (%s)", role, method, path, response.Status), refused, !allowed)
				check(t, response.Body.Close())
			}
		}
	}

	bob, organiser := srv.as(tokens["bob"]), srv.as(tokens["organiser"])
	wantEqual(t, "the gradebook", organiser.get("/v1/contests/c/gradebook"), s.run("gradebook", "c").stdout)
	for _, path := range []string{"", "/overview", "/leaderboard?task=double", "/results?tests=true", "/explanation", "/explanation?format=text"} {
		wantNone(t, bob.get("/v1/contests/c"+path), "SECRET", "example.org", `expected \"6`)
	}
	for _, entrant := range []string{"ann", "bob"} {
		_, rest, _ := strings.Cut(organiser.get("/v1/contests/c/explanation?entrant="+entrant), `"blob":"`) // a source, or a hidden test's input
		path := "/v1/contests/c/exhibit?blob=" + rest[:64] + "&entrant="
		organiser.get(path + entrant)
		status, _ := bob.do(http.MethodGet, path+"bob", nil)
		wantEqual(t, "status of an exhibit that is not for bob", status, http.StatusNotFound)
	}
	wantText(t, s.exits(1, "submit", "c", filepath.Join(class, "ann"), "--server", srv.url, "--token", bob.token, "--entrant", "ann").stderr, "403")
	wantRows(t, s.rows("submit", "c", filepath.Join(class, "ann"), "--server", srv.url, "--token", bob.token), []row{{"entrant": "bob", "submission": "2"}})
	bob.until("/v1/contests/c/results", `"passed"`)
	status, _ := bob.upload("/v1/contests/c/submissions", "file", "../essay.pdf", "x")
	wantEqual(t, "status of a submission with no source", status, http.StatusUnprocessableEntity)

	next := srv.follow("/v1/contests/c/events")
	s.run("contests", "set", "c", "visibility=private")
	eventually(t, "the public's stream is closed", func() bool { return next() == "{}\n" })
	wantEqual(t, "the public's list", srv.get("/v1/contests"), "[]\n")
	wantText(t, bob.get("/v1/contests"), `"private":true`)
}

func TestFreezingAndWithholdingLeakNothing(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	labels := write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n")
	s.run("score", "predictions", labels, write(t, dir, "early.txt", "1 1\n2 1\n"), "--metric", "accuracy")
	s.run("score", "predictions", labels, "--split", "test")
	s.run("contests", "set", "ml", "reveal=false", "freeze=now")
	organiserToken, lateToken := s.token("organiser"), s.token("--entrant", "late")
	srv := s.serve()
	organiser, late := srv.as(organiserToken), srv.as(lateToken)
	everything := func() (all string) {
		for _, path := range []string{"", "/ml", "/ml/leaderboard", "/ml/leaderboard?task=main", "/ml/overview", "/ml?split=test", "/ml/overview?split=test"} {
			all += srv.get("/v1/contests" + path)
		}
		return all
	}
	before, next := everything(), srv.follow("/v1/contests/ml/events")
	wantText(t, next(), "early", "freeze_at")
	for _, split := range []string{"dev", "test"} {
		status, body := late.upload("/v1/contests/ml/submissions", "file", "p.txt", "1 1\n2 0\n", "split", split)
		wantEqual(t, body, status, http.StatusAccepted)
		organiser.until("/v1/contests/ml/leaderboard?split="+split, "100.0")
	}
	wantEqual(t, "what the public sees", everything(), before)
	wantText(t, late.get("/v1/contests/ml/results"), "100.0")
	wantNone(t, late.get("/v1/contests/ml/explanation?split=test"), "accuracy", `"points":100`)

	s.run("contests", "set", "ml", "freeze=off")
	thawed := next() // the first event since, so nothing came while it was frozen
	wantText(t, thawed, "late")
	wantNone(t, thawed, "freeze_at")
	wantEqual(t, "the withheld board", srv.get("/v1/contests/ml/leaderboard?split=test"), "[]\n")
	s.run("contests", "set", "ml", "reveal=true")
	srv.until("/v1/contests/ml/leaderboard?split=test", "late")
	wantRows(t, s.rows("runs", "ml"), []row{{"run": "main"}})
}
