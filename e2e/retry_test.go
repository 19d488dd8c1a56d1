package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
)

// twoRows has a contest "ml" with labels and one entry, and returns the command that scored it.
func twoRows(t *testing.T, s *site) (dir string, score []string) {
	t.Helper()
	dir = t.TempDir()
	score = []string{"score", "predictions", write(t, dir, "labels.csv", "id,label\n1,0\n2,1\n"), write(t, dir, "ada.txt", "1 0.1\n2 0.9\n")}
	s.run(append(score, "--contest", "ml")...)
	return dir, score
}

func TestErroredJobsAreRetried(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	dir, score := twoRows(t, s)
	blobs, away := filepath.Join(s.data, "blobs"), filepath.Join(dir, "away")
	// withoutLabels has an entry evaluated while the labels are away.
	withoutLabels := func(entrant, content string) {
		check(t, os.Rename(blobs, away))
		wantText(t, s.run("submit", "ml", write(t, dir, entrant, content), "--entrant", entrant).stdout, "errored")
		check(t, os.CopyFS(away, os.DirFS(blobs)))
		check(t, os.RemoveAll(blobs))
		check(t, os.Rename(away, blobs))
	}
	withoutLabels("bo", "1 0.2\n2 0.9\n")
	s.run(append(score, "--contest", "ml", "--no-wait")...)
	s.run("catch-up")
	wantEqual(t, "scored after --no-wait", s.value("SELECT countIf(verdict = 'scored') FROM submission_results"), "2")

	withoutLabels("cy", "1 0.3\n2 0.9\n")
	srv := s.serve()
	eventually(t, "the server has retried", func() bool { return strings.Count(srv.get("/v1/contests/ml/results"), `"scored"`) == 3 })
}

func TestStrayRecordsStopNoOtherContest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, score := twoRows(t, s)
	log, err := locallog.Open(t.Context(), filepath.Join(s.data, "topics.db"), "scoreline")
	check(t, err)
	records := []stream.Record{{Topic: schemas.TopicSubmissions, Key: "ml", Value: []byte(`{"v":2,"contest":"ml"}`)}}
	for topic, key := range map[string]string{
		schemas.TopicSubmissions: "second", schemas.TopicFacts: "second", schemas.TopicJobs: "", schemas.TopicVerdicts: "", schemas.TopicResults: "second",
		schemas.TopicTokens: "tokens", schemas.TopicRequests: "scoring",
	} {
		records = append(records, stream.Record{Topic: topic, Key: key, Value: []byte(`{"v":2,"msg":"hello"}`)}, stream.Record{Topic: topic, Key: key, Value: []byte("junk")})
	}
	check(t, log.Append(t.Context(), records))
	check(t, log.Close())

	wantRows(t, s.rows(append(score, "--contest", "second")...), []row{{"entrant": "ada"}})
	wantText(t, s.exits(1, "leaderboard", "ml").stderr, "held back", "newer release")
	srv := s.serve()
	wantText(t, srv.get("/v1/contests/second/leaderboard"), "ada")
	wantEqual(t, "scoring runs", strings.TrimSpace(srv.get("/v1/scoring")), "[]")
	eventually(t, "each stray record is a dead letter", func() bool { return s.value("SELECT uniqExact(position) FROM dead_letters") == "15" })
}

func TestJobsOfDroppedBugsAreNotRun(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "gcc", "make", "python3")
	s := newSite(t)
	score := []string{"score", "repair", "../examples/repair/tinybench", "../examples/repair/patches"}
	srv := s.serve("--stages", "dedup,grade,sink,api") // it asks for every bug's jobs, and runs none
	s.run(append(score, "--no-wait")...)
	srv.until("/v1/contests", "tinybench")
	check(t, srv.stop())
	s.run(append(score, "--bugs", "1", "--workers", "1")...)
	wantEqual(t, "bugs that had jobs", s.value("SELECT uniqExact(task) FROM evaluations"), "1")
}
