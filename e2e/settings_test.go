package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestSettingsComeBeforeTheFirstSubmissionAndRulesHold(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	labels := write(t, dir, "labels.csv", "id,label\n1,0\n2,1\n")
	score := func(guesses string, flags ...string) outcome {
		return s.run(append([]string{"score", "predictions", labels, write(t, dir, "ada.txt", guesses), "--contest", "ml-1", "--metric", "accuracy", "--format", "csv"}, flags...)...)
	}
	wantText(t, s.exits(2, "contests", "set", "ml-1", "counts=worst").stderr, "choose from latest, best")
	wantText(t, s.exits(2, "contests", "set", "ml-1", "cuonts=best").stderr, `no track has the rule cuonts; the nearest is "counts"`)
	wantText(t, s.run("contests", "set", "ml-1", "counts=best", "visibility=private").stderr, "from the first submission")
	srv := s.serve()
	best := column(parseRows(t, score("1 0\n2 1\n").stdout), "score")[0]
	wantRows(t, parseRows(t, score("1 1\n2 1\n").stdout), []row{{"score": best}})
	srv.until("/v1/contests", "ml-1")
	wantNone(t, srv.get("/v1/contests?view=public"), "ml-1")

	changed := score("1 1\n2 1\n", "--rule", "counts=latest")
	wantText(t, changed.stderr, "counts changes from best to latest")
	wantEqual(t, "the board of the next command", score("1 1\n2 1\n").stdout, changed.stdout)
	wantText(t, s.exits(1, "contests", "set", "ML1", "visibility=public").stderr, `did you mean "ml-1"?`)
	wantText(t, s.run("contests", "set", "ml-2", "visibility=public").stderr, "do not change ml-1")
}

func TestACommandOnTheWrongTrackPublishesNothing(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	srv, log := s.serve(), read(t, scoreCase("round-1")[2])
	status, _ := srv.do(http.MethodPost, "/v1/contests/r/audit", strings.NewReader(log))
	wantEqual(t, "status", status, http.StatusAccepted)
	labels := write(t, dir, "labels.csv", "id,label\n1,0\n2,1\n")
	wantText(t, s.exits(1, "score", "predictions", labels, "--contest", "r").stderr, "belongs to the aixcc track")
	s.run("score", "predictions", labels, "--contest", "ml")
	status, _ = srv.do(http.MethodPost, "/v1/contests/ml/audit", strings.NewReader(log))
	wantEqual(t, "audit lines for predictions are taken", status == http.StatusAccepted, false)

	s.run("contests", "set", "r", "visibility=private")
	srv.until("/v1/contests/r?view=public", "not found")
	wantEqual(t, "dead letters", len(s.rows("deadletters")), 0)
}
