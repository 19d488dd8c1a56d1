package e2e

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron/scantrontest"
)

var scoreByScantron = []string{"score", "audit", auditCases + "/round-1/audit.jsonl", "--format", "csv"}

// roundOneJudge answers from the round's verdicts.csv.
func roundOneJudge(t *testing.T) func(scantrontest.Job) scantrontest.Result {
	known := map[[3]string]scantrontest.Result{}
	for _, r := range parseRows(t, read(t, auditCases, "round-1/verdicts.csv")) {
		known[[3]string{r["task_id"], r["patch_sha256"], r["testcase_sha256"]}] =
			map[string]scantrontest.Result{"passed": scantrontest.Passed, "failed": scantrontest.Unexpected}[r["status"]]
	}
	return func(job scantrontest.Job) scantrontest.Result {
		result, ok := known[[3]string{job.Task, job.Patch, job.Testcase}]
		if !ok || !job.SkipTests {
			t.Errorf("the round does not need the job %+v", job)
			return scantrontest.Errored
		}
		return result
	}
}

func TestScantronScoresARoundOnce(t *testing.T) {
	t.Parallel()
	server := scantrontest.Start(t, scantrontest.Config{Judge: roundOneJudge(t)})
	s := newSite(t).with(server.Env()...)
	score := func() {
		t.Helper()
		wantRows(t, parseRows(t, s.run(scoreByScantron...).stdout), expected(t, "round-1"))
	}
	score()
	first := server.Counts()
	t.Logf("%+v", first)
	if first.Submits >= first.Created {
		t.Errorf("the jobs did not share requests: %+v", first)
	}
	score()
	wantEqual(t, "the server's counts after a second run", server.Counts(), first)

	forced := s.run(append(scoreByScantron, "--force-reprocessing")...)
	wantRows(t, parseRows(t, forced.stdout), expected(t, "round-1"))
	wantEqual(t, "jobs that Scantron ran", s.value("SELECT count() FROM evaluations"), strconv.Itoa(server.Counts().Created))
	if server.Counts().Created == first.Created {
		t.Error("a forced run created no job")
	}
}

func TestScantronFaultsAreNeverZerosAndTheSameCommandFinishes(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	server := scantrontest.Start(t, scantrontest.Config{Judge: roundOneJudge(t), Front: func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if broken.Load() && strings.Contains(r.URL.Path, "results") {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	}})
	s := newSite(t).with(server.Env()...).with("LOG_LEVEL=debug")
	wantText(t, s.with("SCANTRON_TOKEN=").exits(1, scoreByScantron...).stderr, "SCANTRON_TOKEN")

	const wrongToken = "a-token-that-is-wrong"
	var printed string
	fails := func(setting, cause string) {
		t.Helper()
		got := s.with(setting).run(scoreByScantron...)
		printed += got.stdout + got.stderr
		wantText(t, got.stderr, cause)
		wantRows(t, parseRows(t, got.stdout)[:1], []row{{"provisional": "true"}})
		wantEqual(t, "verdicts that are not errors", s.value("SELECT count() FROM evaluations WHERE status != 'errored'"), "0")
	}
	fails("SCANTRON_TOKEN="+wrongToken, "check SCANTRON_USER and SCANTRON_TOKEN")
	broken.Store(true)
	fails("SCANTRON_TIMEOUT=0.3", "cannot reach Scantron")
	broken.Store(false)
	server.Forget()
	wantRows(t, parseRows(t, s.run(scoreByScantron...).stdout), expected(t, "round-1"))

	check(t, filepath.WalkDir(s.data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			printed += read(t, path)
		}
		return err
	}))
	for _, secret := range []string{scantrontest.User, scantrontest.Token, wrongToken, "signature=secret"} {
		wantEqual(t, secret+" is printed or stored", strings.Contains(printed, secret), false)
	}
}
