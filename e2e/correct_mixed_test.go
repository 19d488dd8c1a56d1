package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAPromotedRunWithSplitsAndOverrides(t *testing.T) {
	t.Parallel()
	const dir = "../examples/predictions/"
	s := newSite(t)
	public := s.serve()
	s.token("organiser")
	score := []string{"score", "predictions", dir + "labels.csv", dir + "strong.txt", "--contest", "p"}
	s.run(score...)

	s.run("backfill", "p", "--run", "past", "--until", "2020-01-01")
	s.run("promote", "p", "past")
	late := s.run("submit", "p", dir+"weak.txt", "--entrant", "late")
	wantText(t, late.stdout+late.stderr, "scored", "leaves out later work")

	s.run("backfill", "p", "--run", "best", "--rule", "counts=best")
	s.run("promote", "p", "best")
	wantText(t, s.run("contests", "set", "p", "counts=latest").stderr, "keeps counts=best")
	s.run("submit", "p", dir+"weak.txt", "--entrant", "strong")
	wantEqual(t, "the entry that is overridden", first(t, s.override("p", "verdict", "--entrant", "strong", "--value", "rejected"), row{"entrant": "strong"})["submissions"], `["main/1","main/2"]`)

	s.run(append(score, "--split", "test", "--rule", "reveal=false")...)
	wantText(t, public.get("/v1/contests/p?split=test"), `"withheld":true`, `"entries":[]`)
	s.exits(2, "backfill", "p", "--run", "open", "--rule", "reveal=true")

	wantRows(t, s.override("p", "points", "--entrant", "late", "--task", "main", "--value", "3")[:1], []row{{"entrant": "late", "change": "3"}})
	wantRows(t, s.rows("leaderboard", "p", "--split", "test"), []row{{"entrant": "strong"}})

	s.run("contests", "set", "p", "freeze=now")
	frozen := s.rows("leaderboard", "p", "--run", "frozen")
	s.run("submit", "p", dir+"strong.txt", "--entrant", "late")
	s.override("p", "points", "--entrant", "late", "--submission", "2", "--value", "1")
	wantRows(t, s.rows("leaderboard", "p", "--run", "frozen"), frozen)
	s.exits(1, "promote", "p", "frozen/test")

	archive, other := filepath.Join(t.TempDir(), "p.zip"), newSite(t)
	other.serve()
	s.run("export", "p", archive)
	other.run("import", archive)
	wantRows(t, other.rows("verify", "p"), s.rows("verify", "p"))
	wantRows(t, other.rows("overrides", "p"), s.rows("overrides", "p"))
}

func TestOverridesFollowAStudentOntoARoster(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.serve()
	policy, class := smallLab(t)
	s.run("score", "lab", policy, class)
	s.override("double", "points", "--entrant", "bob", "--value", "5")
	s.override("double", "ignore", "--entrant", "ann", "--submission", "1")
	roster := write(t, dir, "roster.csv", "id,folder\nA,ann\nB,bob\n")
	want := []row{{"entrant": "B", "score": "55"}, {"entrant": "A", "score": "0"}}
	wantRows(t, s.rows("score", "lab", policy, "--roster", roster), want)
	wantRows(t, s.override("double", "points", "--entrant", "B", "--value", "5"), nil)

	// Versions keep their numbers, under whichever name the next one comes.
	wantRows(t, s.rows("submit", "double", write(t, dir, "main.c", squarer), "--entrant", "A"), []row{{"entrant": "A", "submission": "2", "points": "50"}})
	wantRows(t, s.rows("submit", "double", write(t, dir, "main.c", squarer+"\n"), "--entrant", "ann"), []row{{"entrant": "A", "submission": "3"}})
	wantRows(t, s.rows("results", "double", "--entrant", "A"), []row{{"verdict": "ignored", "points": "0"}, {"points": "50"}, {"points": "50"}})

	s.run("contests", "remove", "double")
	s.exits(1, "similar", "double")
}

func TestFeedbackHeedsOverrides(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.serve()
	policy, class := smallLab(t)
	s.run("score", "lab", policy, class, "--roster", write(t, dir, "roster.csv", "id\nann\nbob\ncy\n"))
	s.run("score", "lab", write(t, filepath.Dir(policy), "spare.yml", strings.Replace(doublePolicy, "name: double", "name: spare", 1)), class, "--contest", "double")
	s.override("double", "ignore", "--task", "spare")
	s.override("double", "verdict", "--entrant", "bob", "--task", "double", "--value", "passed")
	s.run("override", "double", "points", "--entrant", "cy", "--value", "50", "--reason", "by e-mail")
	s.run("backfill", "double", "--run", "again", "--rescore", "passed,failed", "--entrant", "bob")

	s.run("feedback", "double", dir, "--run", "again")
	wantText(t, read(t, dir, "bob/results.json"), `"score": 2,`, "Without the override it is failed")
	wantNone(t, read(t, dir, "bob/index.html"), "spare")
	s.run("feedback", "double", dir, "--entrant", "CY")
	wantText(t, read(t, dir, "cy/results.json"), `"score": 1,`, "by e-mail")
	wantText(t, read(t, dir, "cy/index.html"), "by e-mail")
}

func TestAVerdictDoesNotPassToAnotherPatchOfTheSameName(t *testing.T) {
	s := repairSite(t)
	s.serve()
	s.run("score", "repair", tinybench, "--bugs", "spans/1")
	submit := func(diff string) string {
		return s.rows("submit", "tinybench", write(t, t.TempDir(), "fix.diff", diff), "--entrant", "tool", "--replace")[0]["verdict"]
	}
	const diff = "--- a/none.c\n+++ b/none.c\n@@ -1 +1 @@\n-a\n+b\n"
	submit(diff)
	s.override("tinybench", "verdict", "--entrant", "tool", "--value", "correct")
	wantEqual(t, "the same patch", submit(diff), "correct")
	wantEqual(t, "another patch", submit(strings.Replace(diff, "+b\n", "+c\n", 1)), "does_not_apply")
}
