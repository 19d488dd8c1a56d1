package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const leader = ".board tbody tr:first-child"

// predictionsSite has the contest ml, in which ann has half right. The file has all right.
func predictionsSite(t *testing.T) (s *site, perfect string) {
	t.Helper()
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.run("score", "predictions", write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n"), write(t, dir, "ann.txt", "1 1\n2 1\n"))
	return s, write(t, dir, "perfect.txt", "1 0.9\n2 0.1\n")
}

func TestBrowserFollowsScoresThroughARestart(t *testing.T) {
	s, perfect := predictionsSite(t)
	srv := s.serve()
	b := openTab(t, srv.url, "")
	b.click("a.contest", "ml")
	b.see(".pulse", "Live")
	b.first(leader+" a.who", "ann", "e.focus(); window.held = e")

	const name = "<script>"
	s.run("submit", "ml", perfect, "--entrant", name, "--model", "<img src=x onerror=alert(1)>")
	b.see(leader, name)
	b.see(leader+" .score", "100")
	b.see(leader, "<img src=x")
	b.see(".move", "▼1")
	b.see(".legend", name)
	wantEqual(t, "elements made from names", b.eval(`document.querySelectorAll("main script, main img").length`), "0")
	wantEqual(t, "the focus stayed", b.eval("document.activeElement === window.held"), "true")

	// A new score at the same rank leaves the arrow up.
	s.run("submit", "ml", write(t, t.TempDir(), "wrong.txt", "1 0.1\n2 0.9\n"), "--entrant", "ann", "--model", "backwards")
	b.see(".board tbody tr:last-child", "backwards")
	b.see(".move", "▼1")

	b.expect("net::ERR_")
	check(t, srv.stop())
	b.see(".pulse", "Reconnecting")
	b.see(leader, name)
	s.run("submit", "ml", perfect, "--entrant", "ann")
	s.serve("--listen", strings.TrimPrefix(srv.url, "http://"))
	b.see(".pulse", "Live")
	b.see(".board tbody tr:last-child .score", "100")
	wantEqual(t, "it is the same page", b.eval("window.held.isConnected"), "true")

	b.click(".board a.who", name)
	b.click("a.submission", "1")
	b.see(".crumbs", name)
	b.see(".exhibit:has(polyline)", "ROC curve")
	b.click(".tabs a", "Metrics")
	b.see("tr:has(.interval)", "100 to 100")
	b.see(".roc polyline", name)
	b.click(".top a", "Pipeline")
	b.see(".tiles", "Cache hits")
}

func TestBrowserSignsInAndHandsIn(t *testing.T) {
	s, perfect := predictionsSite(t)
	s.token("--role", "organiser")
	token := s.token("--role", "entrant", "--entrant", "bob", "--contest", "ml")
	b := openTab(t, s.serve().url, "#/c/ml")
	b.click(".board a.who", "ann")
	b.see(".card", "evidence are for the entrant and the organisers")

	b.expect("status of 401")
	b.click(".top button", "Sign in")
	b.fill("dialog input", "mistyped\r")
	b.see("dialog [role=alert]", "token")
	b.click("dialog button", "Cancel")
	b.signIn(token)

	b.click(".tabs a", "Hand in")
	b.fill("[name=paper]", "https://example.org/paper")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{perfect}))
	b.click("form button", "Hand in")
	b.see(".receipt .good", "scored")
	b.click(".receipt a", "Open the submission")
	b.see(".judgement", "scored")
	b.click(".tabs a", "Leaderboard")
	b.see(leader, "you")
	b.see(leader+` a[href="https://example.org/paper"]`, "example.org")

	s.run("contests", "set", "ml", "visibility=private")
	b.expect("status of 404")
	b.click(".top button", "Sign out")
	b.see(".empty", "")
	wantEqual(t, "a private board shows", b.eval(`document.querySelector(".board")`), "null")
}

func TestBrowserWalksFromTheBoardToTheEvidence(t *testing.T) {
	t.Parallel()
	round, s := newLocalRound(t, "long-key", "cut-names"), gccSite(t)
	s.run(round.score()...)
	s.run("score", "repair", tinybench, tinyPatches, "--bugs", "spans/1", "--top", "1")
	policy, class := smallLab(t)
	for _, twin := range []string{"cy", "dee"} {
		write(t, class, twin+".c", read(t, "../examples/lab/submissions/s01/sortstats.c"))
	}
	s.run("score", "lab", policy, class)
	b := openTab(t, s.serve().url, "")
	open := func(contest, entrant, submission string) {
		t.Helper()
		b.click("a.brand", "")
		b.click("a.contest", contest)
		b.click(".board a.who", entrant)
		b.click("a.submission", submission)
	}

	open("demo", "Birch", "long-key")
	b.see(".exhibit .removed", "AddressSanitizer")
	open("demo", "Alder", "cut-names")
	b.see(".exhibit .hunk", "@@")
	b.click(".tabs a", "Bugs")
	b.see(".grid .tag", "found")
	b.see(".grid .tag", "fixed")

	open("tinybench", "alpha", "diff")
	b.see(".exhibit .added", "+")
	b.click(".tabs a", "Verdicts")
	b.see(".legend", "correct")

	open("double", "bob", "1")
	b.see(".beside .removed", "9")
	b.see(".beside .added", "6")
	b.see(`.exhibit [data-line="2"]`, "n * n")
	// The address alone brings the same page back.
	b.do(chromedp.Reload())
	b.see(".beside .removed", "9")
	b.click(".tabs a", "Tasks")
	b.see(".heat", "50")
	b.click(".tabs a", "Tests")
	b.see("tr", "1 of 4")
	b.click("tr:last-child th a", "")
	b.see(".card h2", "3 students failed")
	b.click("tr:has(.who[title=bob]) a.submission", "")
	b.see(".beside .removed", "9")
	b.click(".tabs a", "Similar pairs")
	b.click("tr a", "cy and dee")
	b.see(".beside > :first-child .match", "")
	b.see(".beside > :last-child .match", "")
}

func TestBrowserComparesRuns(t *testing.T) {
	s, perfect := predictionsSite(t)
	b := openTab(t, s.serve().url, "#/c/ml")
	s.run("submit", "ml", perfect, "--entrant", "bob")
	s.run("submit", "ml", write(t, t.TempDir(), "wrong.txt", "1 0.1\n2 0.9\n"), "--entrant", "bob")
	s.run("backfill", "ml", "--run", "kind", "--rule", "counts=best")
	s.run("promote", "ml", "kind")
	b.see(leader, "bob")
	b.click(".tabs a", "Compare runs")
	b.see(".card", "From main to kind")
	b.see("td.number .tag.good", "+")
	b.see("tr:has(a.submission)", "another version counts")
	b.click("td a.who, th a.who", "bob")
	s.run("override", "ml", "points", "--entrant", "bob", "--value", "1", "--reason", "<b>a bonus</b>")
	b.see(".notice", "<b>a bonus</b>")
}
