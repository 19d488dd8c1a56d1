package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestOfficialPredictionSamples(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), sharedData(t, "d2a")
	wantRows(t, s.rows("score", "predictions", filepath.Join(dir, "sample_trace_dev.csv"), filepath.Join(dir, "sample_predictions_trace.txt")),
		[]row{{"entrant": "sample_predictions_trace", "main_auroc": "75", "main_f1": "73.33333333333334"}})
	wantRows(t, s.rows("score", "predictions", filepath.Join(dir, "sample_function_dev.csv"), filepath.Join(dir, "sample_predictions_function.txt"), "--metric", "accuracy"),
		[]row{{"score": "75", "main_accuracy": "75"}})
}

func TestSplitsSettingsAndSubmit(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		dir := t.TempDir()
		labels := write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n")
		good, half, bad := write(t, dir, "good.txt", "1 1\n2 0\n"), write(t, dir, "half.txt", "1 1\n2 1\n"), write(t, dir, "bad.txt", "1 1\n1 0\n")
		got := s.run("score", "predictions", labels, good, bad, "--metric", "accuracy", "--format", "csv")
		wantRows(t, parseRows(t, got.stdout), []row{{"rank": "1", "entrant": "good", "score": "100"}, {"rank": "", "entrant": "bad", "score": ""}})
		wantText(t, got.stderr, "bad.txt: line 2: the id 1 is repeated from line 1")

		s.run("contests", "set", "ml", "counts=best", "Daily_Cap=2", "reveal=false")
		s.run("score", "predictions", write(t, dir, "test.csv", "id,label\n1,0\n2,1\n"), "--contest", "ml", "--split", "test")
		wantRows(t, s.rows("submit", "ml", half, "--entrant", "good", "--model", "m"), []row{{"submission": "2", "points": "50"}})
		wantText(t, s.exits(1, "submit", "ml", good, "--entrant", "good").stderr, "cap of 2")
		wantText(t, s.run("submit", "ml", half, "--entrant", "good", "--split", "test", "--model", "m").stdout, "withheld")
		wantRows(t, s.rows("leaderboard", "ml", "--task", "main"), []row{{"entrant": "good", "main_accuracy": "100"}})
		wantRows(t, s.rows("leaderboard", "ml", "--split", "test"), []row{{"entrant": "good", "score": "50", "model": "m"}})
	})
}

func TestATestSplitIsWithheldAndThenCapped(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.token("organiser")
	public := s.serve()
	file := func(n int) string { return write(t, dir, fmt.Sprint(n, ".txt"), fmt.Sprintf("1 0.9%d\n2 0.1\n", n)) }
	score := []string{"score", "predictions", write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n"), "--split", "test", "--entrant", "ada"}
	wantRows(t, s.rows(append(score, file(0))...), []row{{"score": "100"}})
	wantText(t, public.get("/v1/contests/ml"), `"withheld":true`, `"entries":[]`)

	s.run("contests", "set", "ml", "reveal=true")
	for n := 1; n <= 5; n++ {
		s.run("submit", "ml", file(n), "--entrant", "ada")
	}
	wantText(t, s.exits(1, "submit", "ml", file(6), "--entrant", "ada").stderr, "cap of 5")
	wantText(t, s.run(append(score, file(0))...).stderr, "is still entry 1")

	s.run("contests", "set", "ml", "daily-cap=none")
	for range 2 {
		wantRows(t, s.rows("submit", "ml", file(6), "--entrant", "ada"), []row{{"submission": "8", "verdict": "scored"}})
	}
	s.run("contests", "set", "ml", "daily-cap=default")
	s.run(append(score, file(7))...)
	wantEqual(t, "verdicts", s.value("SELECT toString(sumMap(map(verdict, 1))) FROM submission_results"), "{'rejected':1,'scored':8}")
}

func TestEachContestRechecksForItselfAndCountsAJobOnce(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.serve()
	s.run("import", fixtures+"/ml.zip")
	score := []string{"score", "predictions", write(t, dir, "l.csv", "id,label\n1,1\n2,0\n3,1\n4,0\n"), write(t, dir, "strong.txt", "1 1\n2 0\n3 1\n4 1\n"), "--metric", "accuracy"}
	for _, contest := range []string{"a", "b"} {
		s.run(append(score, "--contest", contest)...)
		s.run("contests", "set", contest, "freeze=now")
		wantText(t, s.run("backfill", contest, "--run", "same").stderr, "rest on 1 verdict")
		for range 2 {
			wantText(t, s.run("backfill", contest, "--run", "again", "--rescore", "all").stderr, "rest on 2 verdicts")
		}
	}
	wantRows(t, s.rows("sql", "SELECT contest, count() AS n FROM evaluations GROUP BY ALL ORDER BY ALL"),
		[]row{{"contest": "a", "n": "2"}, {"contest": "b", "n": "1"}, {"contest": "ml", "n": "2"}})
	other := newSite(t)
	other.run("import", s.export("b"))
	wantEqual(t, "the contests that an archive names", other.value("SELECT DISTINCT contest FROM evaluations"), "b")
	wantEqual(t, "cache hits", s.statusCounts()["cache_hits"], "1")
}
