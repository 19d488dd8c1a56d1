package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

// withDarts, in the environment, gives the program one more track.
const withDarts = "E2E_WITH_DARTS"

func TestANewTrackNeedsOneFolderAndOneLine(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t).with(withDarts+"=1"), t.TempDir()
	srv := s.serve()
	s.run("score", "darts", "50")
	wantRows(t, s.rows("submit", "darts", write(t, dir, "near", "47"), "--entrant", "ann", "--hand", "left"), []row{{"verdict": "scored", "points": "97"}})
	s.run("submit", "darts", write(t, dir, "far", "10"), "--entrant", "bob", "--server", srv.url)
	srv.until("/v1/contests/darts/leaderboard", "60")
	wantText(t, s.run("explain", "darts", "ann").stdout, "distance from the target", "The best throw counts.")

	b := openTab(t, srv.url, "")
	b.click("a.contest", "2 entrants")
	b.click(leader+" a.who", "ann")
	b.click("a.submission", "throw 1")
	b.see(".tag.good", "scored")
	b.see(".exhibit", "47")
	b.click(".tabs a", "Hand in")
	b.fill("[name=entrant]", "cy")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{write(t, dir, "bull", "50")}))
	b.click("form button", "Hand in")
	b.see(".notice", "Received")
	b.click(".tabs a", "Leaderboard")
	b.see(leader, "cy")

	s.run("catch-up") // the dashboard is ahead of ClickHouse
	other := newSite(t).with(withDarts + "=1")
	wantRows(t, other.rows("import", s.export("darts")), []row{{"entrant": "cy", "score": "100"}, {"entrant": "ann"}, {"entrant": "bob"}})
	wantRows(t, other.rows("verify", "darts"), s.rows("verify", "darts"))
	wantEqual(t, "an imported file", other.serve().get("/v1/contests/darts/exhibit?entrant=ann&blob="+blobOf("47")), "47")
}

func blobOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
