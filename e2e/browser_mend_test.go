package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestBrowserMendsAStuckJob(t *testing.T) {
	s, perfect := predictionsSite(t)
	blobs, away := filepath.Join(s.data, "blobs"), filepath.Join(t.TempDir(), "away")
	check(t, os.Rename(blobs, away))
	s.run("submit", "ml", perfect, "--entrant", "<b>bob")
	b := openTab(t, s.serve().url, "#/status")
	b.see(".pulse.bad", "1 job errored")
	b.see(".card h2", "Jobs of ml")
	b.see(".troubles dd a", "<b>bob")
	b.see(".troubles dd", "blob is missing")
	b.see(".troubles dd", "restore it from a backup")
	b.first(".troubles button", "Retry", "window.retry = e")

	check(t, os.CopyFS(blobs, os.DirFS(away)))
	b.expect("/retry?job=") // the server's own retry may come first
	b.eval("window.retry.click()")
	b.see(".pulse.good", "Ready")
	b.click("a.brand", "")
	b.click("a.contest", "ml")
	b.see(leader+" .score", "100")
}

func TestBrowserComparesTheShownRunWithTheNewest(t *testing.T) {
	s, perfect := predictionsSite(t)
	b := openTab(t, s.serve().url, "#/c/ml")
	s.run("submit", "ml", perfect, "--entrant", "bob")
	s.run("submit", "ml", write(t, t.TempDir(), "wrong.txt", "1 0.1\n2 0.9\n"), "--entrant", "bob")
	s.run("backfill", "ml", "--run", "kind", "--rule", "counts=best")
	b.click(".tabs a", "Compare runs")
	b.see(".card", "From main to kind")
	b.see("td.number .tag.good", "+")
	b.see("[aria-label=Rules] tr:has(code)", "counts")

	s.run("backfill", "ml", "--run", "another")
	b.see(".card", "main and another have the same rules")
	b.see(".empty", "Nobody moves")
	// Only the run that is not shown changes.
	s.run("backfill", "ml", "--run", "another", "--rule", "counts=best")
	b.see("td.number .tag.good", "+")
	b.click("[aria-label=From] a", "another")
	b.see(".card", "From another to main")
	b.see("td.number .tag.bad", "-")
}

func TestBrowserShowsTheDefeatingInputToThoseWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	round, s := newLocalRound(t, "long-key", "check-sections"), gccSite(t)
	s.run(round.score()...)
	organiser, cedar, birch := s.token("organiser"), s.token("--entrant", "cedar"), s.token("--entrant", "birch")
	srv := s.serve()
	b := openTab(t, srv.url, "#/c/demo")
	b.signIn(organiser)
	b.click(".board a.who", "Cedar")
	b.click("a.submission", "check-sections")
	b.see(`.exhibit:has(figcaption a) [data-line="0000"]`, "|")
	b.click(".exhibit figcaption a", "Defeated by PoV long-key of team birch")
	b.see(".crumbs", "Birch")
	b.see(".exhibit button", "Download")

	hash := s.value("SELECT details['testcase_sha256'] FROM submission_results WHERE submission = 'long-key'")
	path := func(entrant, format string) string {
		return "/v1/contests/demo/exhibit?entrant=" + entrant + "&blob=" + hash + "&format=" + format
	}
	for _, input := range []string{srv.as(organiser).get(path("cedar", "raw")), srv.as(birch).get(path("birch", "raw"))} {
		wantEqual(t, "the download's hash", fmt.Sprintf("%x", sha256.Sum256([]byte(input))), hash)
	}
	for _, format := range []string{"raw", "start", "text"} {
		for entrant, want := range map[string]int{"cedar": http.StatusNotFound, "birch": http.StatusForbidden} {
			status, _ := srv.as(cedar).do(http.MethodGet, path(entrant, format), nil)
			wantEqual(t, "the defeated team asks under "+entrant+" for "+format, status, want)
		}
	}
	wantNone(t, srv.as(cedar).get("/v1/contests/demo/explanation"), hash, "Defeated by PoV")
}
