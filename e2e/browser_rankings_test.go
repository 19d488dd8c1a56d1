package e2e

import "testing"

func TestBrowserCreditsAndRanksEachTask(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	labels := write(t, dir, "ml.csv", "id,label\na,1\nb,0\n")
	right, wrong := write(t, dir, "right.txt", "a 1\nb 0\n"), write(t, dir, "wrong.txt", "a 0\nb 1\n")
	s.token("organiser")
	srv := s.serve()
	s.run("score", "predictions", labels, right, "--task", "code", "--entrant", "ann", "--model", "forest", "--paper", "https://example.org/forest")
	s.run("score", "predictions", labels, wrong, "--task", "trace", "--entrant", "ann", "--model", "bert")
	s.run("submit", "ml", right, "--task", "trace", "--entrant", "bob", "--model", "linear")
	wantRows(t, s.rows("leaderboard", "ml", "--task", "code"), []row{{"model": "forest", "paper": "https://example.org/forest"}})

	b := openTab(t, srv.url, "#/c/ml")
	b.see(leader+` .by-task li:first-child:has(a[href="https://example.org/forest"])`, "forest")
	b.see(leader+" .by-task li:last-child:not(:has(a))", "bert")
	b.click(".leaders h3 a", "trace")
	b.see(".ranking tbody tr:first-child", "linear")
	b.see(".ranking tbody tr:last-child .model", "bert")
	b.click(".switcher a", "code")
	b.see(".ranking tbody tr:only-child", "forest")
}
