package e2e

import (
	"path/filepath"
	"testing"
)

func TestPredictionCasesMatchTheReference(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	want := row{}
	for _, c := range parseRows(t, read(t, "../testdata/predictions/expected.csv")) {
		name := "../testdata/predictions/" + c["case"]
		s.run("score", "predictions", name+".labels.csv", name+".predictions.txt", "--contest", "c", "--task", c["case"], "--entrant", "e")
		want[c["case"]+"_auroc"], want[c["case"]+"_f1"] = c["auroc"], c["f1"]
	}
	wantRows(t, s.rows("leaderboard", "c"), []row{want})
}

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
