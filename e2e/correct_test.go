package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func (s *site) override(contest, action string, flags ...string) []row {
	s.t.Helper()
	return s.rows(append([]string{"override", contest, action, "--by", "judge", "--reason", "on appeal"}, flags...)...)
}

func first(t *testing.T, rows []row, want row) row {
	t.Helper()
	at := slices.IndexFunc(rows, func(r row) bool {
		for name, cell := range want {
			if r[name] != cell {
				return false
			}
		}
		return true
	})
	if at < 0 {
		t.Fatalf("no row has %v in %v", want, rows)
	}
	return rows[at]
}

func TestOverridesOfARound(t *testing.T) {
	t.Parallel()
	s, want := newSite(t), expected(t, "round-1")
	s.serve() // so that each command finds the engine running
	s.run(scoreCase("round-1")...)
	results := s.rows("results", "round-1")
	patch := first(t, results, row{"kind": "patch", "verdict": "accurate"})
	pov := first(t, results, row{"kind": "pov", "verdict": "accurate"})
	verdict := func(of row) string {
		return first(t, s.rows("results", "round-1"), row{"submission": of["submission"]})["verdict"]
	}
	undo := func(flags ...string) {
		t.Helper()
		s.override("round-1", "withdraw", flags...)
		wantRows(t, s.rows("leaderboard", "round-1"), want)
	}

	const heads = "SELECT uniqExact(id) FROM stored_heads"
	before, _ := strconv.Atoi(s.value(heads))
	first(t, s.override("round-1", "ignore", "--pov", pov["submission"]), row{"entrant": pov["entrant"]})
	wantEqual(t, "an ignored PoV", verdict(pov), "ignored")
	wantEqual(t, "heads, of which only the PoV's task has a new one", s.value(heads), strconv.Itoa(before+1))
	wantText(t, s.run("explain", "round-1", pov["entrant"]).stdout, "override by judge at 20", "on appeal")
	undo("--pov", pov["submission"])
	wantText(t, s.run("explain", "round-1", pov["entrant"]).stdout, "withdrawn by judge")

	// This pair's verdict was supplied.
	bug := s.value("SELECT splitByChar(',', details['fixes'])[1] FROM submission_results WHERE submission = '" + patch["submission"] + "'")
	victim := s.value("SELECT min(submission) FROM submission_results WHERE kind = 'pov' AND task = '" + patch["task"] + "' AND details['bucket'] = '" + bug + "'")
	s.override("round-1", "verdict", "--submission", patch["submission"], "--pov", victim, "--value", "failed")
	wantText(t, s.value("SELECT details['defeated_by'] FROM submission_results WHERE submission = '"+patch["submission"]+"'")+verdict(patch), "inaccurate")
	undo("--submission", patch["submission"])

	s.override("round-1", "verdict", "--submission", patch["submission"], "--value", "Neutral")
	wantEqual(t, "a neutral patch", verdict(patch), "neutral")
	undo("--submission", patch["submission"])

	s.override("round-1", "ignore", "--entrant", pov["entrant"])
	wantEqual(t, "entrants", len(s.rows("leaderboard", "round-1")), len(want)-1)
	undo("--entrant", pov["entrant"])

	s.override("round-1", "ignore", "--task", pov["task"])
	wantEqual(t, "scores on an ignored task", s.value("SELECT count() FROM task_scores WHERE task = '"+pov["task"]+"'"), "0")
	undo("--task", pov["task"])

	wantRows(t, s.override("round-1", "points", "--entrant", want[0]["entrant"], "--value", "2.5"), []row{{"change": "2.5"}})
	wantRows(t, s.override("round-1", "points", "--entrant", want[0]["entrant"], "--value", "2.5"), nil)
	s.run("verify", "round-1")
	undo("--id", first(t, s.rows("overrides", "round-1"), row{"withdrawn": ""})["id"])

	wantText(t, s.exits(1, "override", "round-1", "ignore", "--submission", "nothing", "--reason", "x").stderr, "no submission")
	wantText(t, s.exits(2, "override", "round-1", "verdict", "--submission", patch["submission"], "--value", "great", "--reason", "x").stderr, "passed, failed")
	wantText(t, s.exits(2, "override", "round-1", "points", "--entrant", pov["entrant"], "--value", "NaN", "--reason", "x").stderr, "a number")
	wantText(t, s.exits(2, "override", "round-1", "ignore", "--entrant", pov["entrant"]).stderr, "--reason")
}

func TestOverridesAndRescoringOfALab(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server := s.serve()
	policy, class := smallLab(t)
	s.run("score", "lab", policy, class)
	bob := func(action, score string, flags ...string) {
		t.Helper()
		wantEqual(t, action+" "+strings.Join(flags, " "), first(t, s.override("double", action, append(flags, "--entrant", "bob")...), row{"entrant": "bob"})["score_b"], score+".000000000")
	}
	bob("verdict", "100", "--test", "SECRET", "--value", "pass")
	bob("withdraw", "50")
	bob("points", "55", "--task", "double", "--value", "+5")
	bob("verdict", "5", "--value", "failed")
	bob("withdraw", "55", "--submission", "1")

	const evaluations = "SELECT count() FROM evaluations"
	rescore := []string{"backfill", "double", "--run", "again", "--rescore", "failed", "--entrant", "bob"}
	wantRows(t, s.rows(append(rescore, "--dry-run")...), []row{{"jobs": "1", "reused": "5"}})
	wantRows(t, s.rows("runs", "double"), []row{{"run": "main"}})
	for range 2 {
		wantRows(t, s.rows(rescore...), []row{{"score": "100"}, {"score": "55"}})
		wantEqual(t, "evaluations", s.value(evaluations), "7")
	}

	between := time.Now().UTC().Format(time.RFC3339Nano)
	write(t, class, "bob.c", doubler)
	s.run("score", "lab", policy, class)
	wantRows(t, s.rows("backfill", "double", "--run", "then", "--until", between), []row{{"score": "100"}, {"score": "55"}})
	bob("ignore", "55", "--submission", "2")
	wantEqual(t, "evaluations", s.value(evaluations), "7")

	s.run("override", "double", "points", "--entrant", "bob", "--value", "-1", "--reason", "PRIVATE")
	own := server.as(s.token("--entrant", "bob", "--contest", "double"))
	text := own.get("/v1/contests/double/explanation?format=text")
	wantText(t, text, "PRIVATE", "sets a test of 1 to pass")
	wantNone(t, text, "SECRET")
	s.run("contests", "set", "double", "visibility=public")
	wantNone(t, server.until("/v1/contests/double", "bob"), "PRIVATE")
	s.run("verify", "double")
}

func TestOverridesOfPatchesAndPredictions(t *testing.T) {
	s := repairSite(t)
	s.serve()
	s.run("score", "repair", tinybench, tinyPatches, "--bugs", "spans/1", "--top", "1")
	wrong := first(t, s.rows("results", "tinybench"), row{"entrant": "gamma"})
	moved := s.override("tinybench", "verdict", "--entrant", "gamma", "--submission", wrong["submission"], "--value", "correct")
	wantRows(t, moved[:1], []row{{"entrant": "gamma", "change": "1"}})
	s.override("tinybench", "ignore", "--entrant", "alpha")
	wantRows(t, s.rows("leaderboard", "tinybench")[:1], []row{{"entrant": "gamma", "unique": "1"}})

	const dir = "../examples/predictions/"
	strong := s.rows("score", "predictions", dir+"labels.csv", dir+"strong.txt", "--entrant", "ml")
	s.run("submit", "labels", dir+"weak.txt", "--entrant", "ml")
	s.override("labels", "verdict", "--entrant", "ml", "--value", "rejected")
	wantRows(t, s.rows("leaderboard", "labels"), strong)
}

func TestBackfillDiffPromoteAndRemove(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		server := s.serve()
		s.run(scoreCase("round-2")...)
		main := expected(t, "round-2")
		other := s.rows(scoreCase("round-2", "--contest", "direct", "--rule", "pov-dedup=NONE")...)
		wantRows(t, s.rows("backfill", "round-2", "--run", "lax", "--rule", "pov-dedup=NONE"), other)
		wantRows(t, s.rows("leaderboard", "round-2"), main)

		move := s.rows("diff", "round-2", "main", "lax")[0]
		wantRows(t, []row{move}, []row{{"score_a": first(t, main, row{"entrant": move["entrant"]})["score"], "score_b": first(t, other, row{"entrant": move["entrant"]})["score"]}})
		shift := first(t, s.rows("diff", "round-2", "main", "lax", "--submissions"), row{"entrant": move["entrant"], "verdict_a": "neutral", "verdict_b": "accurate"})
		wantText(t, move["submissions"], shift["submission"])
		wantText(t, server.get("/v1/contests/round-2/diff?run=lax"), shift["submission"])

		wantRows(t, s.rows("promote", "round-2", "lax"), other)
		wantRows(t, s.rows("leaderboard", "round-2", "--run", "main"), main)
		wantEqual(t, "the shown run", s.value("SELECT DISTINCT run FROM submission_results WHERE contest = 'round-2' AND shown"), "lax")
		wantText(t, server.get("/v1/contests/round-2"), `"run":"lax"`)
		wantRows(t, s.rows("promote", "round-2", "--undo"), main)
		wantText(t, s.exits(1, "promote", "round-2", "none").stderr, "main, lax")
		s.exits(2, "backfill", "round-2", "--run", "frozen")

		digest := s.rows("verify", "round-2")
		s.run("contests", "remove", "direct")
		wantRows(t, s.rows("contests"), []row{{"contest": "round-2"}})
		status, _ := server.do(http.MethodGet, "/v1/contests/direct", nil)
		wantEqual(t, "a removed contest's status", status, http.StatusNotFound)
		wantText(t, s.exits(1, scoreCase("round-2", "--contest", "direct")...).stderr, "contests restore")
		s.run("contests", "restore", "direct")
		wantRows(t, s.rows("leaderboard", "direct"), other)
		wantRows(t, s.rows("verify", "round-2"), digest)
	})
}
