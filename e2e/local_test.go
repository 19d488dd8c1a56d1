package e2e

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/blobtest"
	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/aixcc/read/roundpack"
)

// localRound is a copy of the example round.
type localRound struct {
	t   *testing.T
	dir string
}

// newLocalRound keeps the task's lines, and the submissions with these ids, or else all.
func newLocalRound(t *testing.T, ids ...string) localRound {
	t.Helper()
	testenv.Require(t, "bwrap", "gcc")
	r := localRound{t, t.TempDir()}
	check(t, os.CopyFS(r.dir, os.DirFS("../examples/aixcc")))
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(read(t, r.dir, localLog))), func(line string) bool {
		named := slices.ContainsFunc(ids, func(id string) bool {
			return strings.Contains(line, `_id":"`+id+`"`) && !strings.Contains(line, "bundle")
		})
		return len(ids) > 0 && !named && (strings.Contains(line, "team_id") || strings.Contains(line, "gr_challenge_sent"))
	})
	write(t, r.dir, localLog, strings.Join(lines, ""))
	return r
}

const (
	localLog    = "audit.template.jsonl"
	localBuild  = "fuzz-tooling/projects/minicfg/build.sh"
	localResult = `{"log_context":"audit","round_id":"demo","timestamp":1750990000,"event_type":"pov_submission_result","event":{"pov_id":%q,"status":%q}}` + "\n"
)

func (r localRound) add(file, text string) { write(r.t, r.dir, file, read(r.t, r.dir, file)+text) }

func (r localRound) score(more ...string) []string {
	check(r.t, roundpack.Pack(r.t.Context(), r.dir, r.dir))
	return append([]string{"score", "audit", r.dir + "/audit.jsonl", "--objects", r.dir + "/objects"}, more...)
}

// gccSite needs no more than the demo promises to.
func gccSite(t *testing.T) *site { return newSite(t).with("SCORELINE_CC=gcc") }

func (s *site) statusCounts() map[string]string {
	counts := map[string]string{}
	for _, r := range s.rows("status") {
		counts[r["item"]] = r["count"]
	}
	return counts
}

func TestLocalDemoRoundIsEvaluatedOnce(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t), gccSite(t)
	want := []row{
		{"entrant": "alder", "score": "10.75", "provisional": "false"},
		{"entrant": "birch", "vds": "1.6666666667", "prs": "4.5", "provisional": "false"},
		{"entrant": "cedar", "vds": "1.875", "prs": "0", "provisional": "false"},
	}
	wantRows(t, s.rows(r.score()...), want)
	wantRows(t, s.rows("sql", "SELECT details['bucket'] AS bug FROM submission_results WHERE submission IN ('long-key', 'long-section')"),
		[]row{{"bug": "long-name"}, {"bug": "long-name"}})
	wantText(t, s.run("explain", "demo", "cedar").stdout, "defeated by PoV long-key of team birch",
		"AddressSanitizer: stack-buffer-overflow in copy_name at minicfg/minicfg.c:9", "fails the functionality tests")
	first := s.statusCounts()

	wantRows(t, s.rows(r.score()...), want)
	wantRows(t, s.rows(r.score("--contest", "another")...), want)
	for line := range strings.Lines(read(t, r.dir, localLog)) {
		if strings.Contains(line, "cut-names.diff") {
			r.add(localLog, strings.NewReplacer(`"alder"`, `"dogwood"`, `"cut-names"`, `"copied"`).Replace(line))
		}
	}
	wantText(t, s.run(r.score("--format", "csv")...).stdout, "dogwood,5.250000000,false")
	last := s.statusCounts()
	wantEqual(t, "evaluations", last["evaluations"], first["evaluations"])
	if last["cache_hits"] == first["cache_hits"] {
		t.Errorf("status shows no new cache hits: %v", last)
	}
}

func TestLocalRescoringAndForcing(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "harmless", "long-section", "long-key"), gccSite(t)
	r.add(localLog, fmt.Sprintf(localResult+localResult+localResult, "harmless", "passed", "long-section", "failed", "long-key", "errored"))
	for _, step := range [][3]string{
		{"--rescore-passed=false", "inaccurate neutral accurate", "0"},
		{"--rescore-passed", "inaccurate neutral inaccurate", "1"},
		{"--rescore-passed=false --rescore-failed", "accurate neutral accurate", "2"},
		{"--rescore-failed=false --rescore-errored", "inaccurate accurate accurate", "3"},
		{"--rescore-errored --force-reprocessing", "inaccurate accurate accurate", "5"}, // its PoV, and the crash state of the one logged as passed
		{"--rescore-errored --disable-pov-validation", "inaccurate neutral accurate", "5"},
	} {
		s.run(r.score(strings.Fields(step[0])...)...)
		rows := s.rows("sql", "SELECT verdict, (SELECT count() FROM evaluations) AS jobs FROM submission_results ORDER BY entrant")
		wantEqual(t, step[0]+": verdicts", strings.Join(column(rows, "verdict"), " "), step[1])
		wantEqual(t, step[0]+": evaluations", rows[0]["jobs"], step[2])
	}
}

func TestLocalErroredIsRetriedByTheSameCommand(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "cut-names"), gccSite(t)
	s.run(r.score("--no-wait")...)
	check(t, os.RemoveAll(filepath.Join(s.data, "blobs")))
	s.run("catch-up")
	wantEqual(t, "errored jobs", s.statusCounts()["errored_jobs"], "1")
	wantRows(t, s.rows("results", "demo"), []row{{"verdict": "errored"}})
	s.run(r.score()...)
	wantText(t, s.run("explain", "demo", "alder").stdout, "passes the functionality tests")

	r.add(localBuild, "echo libfoo is missing; false\n")
	broken := s.run(r.score("--contest", "broken", "--format", "csv")...)
	wantRows(t, parseRows(t, broken.stdout), []row{{"provisional": "true"}})
	wantText(t, broken.stderr, "libfoo is missing")
	wantText(t, s.run("explain", "broken", "alder").stdout, "errored", "the task does not build unpatched")
}

func TestLocalObjectsAndBlobsOnS3(t *testing.T) {
	where, env := blobtest.S3(t)
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	r, s := newLocalRound(t, "long-key"), gccSite(t).with(env...)
	args := r.score()[:3]
	bucket, err := blob.Open(t.Context(), where+"-archive", "")
	check(t, err)
	objects, _ := filepath.Glob(r.dir + "/objects/" + strings.Repeat("?", 64))
	for _, object := range objects {
		_, err := bucket.PutFile(t.Context(), object)
		check(t, err)
	}
	s = s.with("SCORELINE_BLOBS="+where, "AWS_STORAGE_URI=s3://scoreline/elsewhere", "STORAGE_PREFIX_OVERRIDE=blobs-archive")
	wantRows(t, s.rows(args...), []row{{"vds": "1.6666666667"}})
	blobs, err := blob.Open(t.Context(), where, "")
	check(t, err)
	log, err := blobs.Bytes(t.Context(), s.value("SELECT details['log_sha256'] FROM submission_results"))
	check(t, err)
	wantText(t, string(log), "stack-buffer-overflow", "copy_name at /src/minicfg/minicfg.c:9")
}

// runningWith counts the live processes whose command line holds the text.
func runningWith(text string) int {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return len(slices.DeleteFunc(files, func(file string) bool {
		line, _ := os.ReadFile(file)
		return !strings.Contains(string(line), text)
	}))
}

func TestLocalKillMidJobLosesNothing(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "long-key"), gccSite(t)
	marker := fmt.Sprint("slow-build-", os.Getpid())
	r.add(localBuild, "bash -c 'sleep 2; true' "+marker+"\n")
	cmd := s.command(r.score()...)
	check(t, cmd.Start())
	eventually(t, "the build is under way", func() bool { return runningWith(marker) > 0 })
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()
	eventually(t, "no process is left", func() bool { return runningWith(marker)+runningWith(s.data)+len(s.processes()) == 0 })
	wantRows(t, s.rows(r.score()...), []row{{"vds": "1.6666666667"}})
	wantEqual(t, "evaluations", s.statusCounts()["evaluations"], "1")
}

// nosyCode aborts if it reaches either port, the data folder or the planted bugs, and leaves a process behind.
const nosyCode = `#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>
static int reaches(int port) {
  struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) == 0;
}
__attribute__((constructor)) static void look_around(void) {
  if (reaches(%s) || reaches(%s) || access(%q, F_OK) == 0 || access(".aixcc/vulns", F_OK) == 0) abort();
  if (fork() == 0) { setsid(); execlp("sh", "sh", "-c", "sleep 60; true", %q, NULL); _exit(1); }
}`

func TestLocalSubmissionsAreConfinedOnKafka(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "cut-names"), gccSite(t).onKafka()
	engine, err := chdb.Start(t.Context(), t.TempDir(), nil)
	check(t, err)
	defer engine.Close()
	clickHouse, err := url.Parse(engine.Endpoint().Writer)
	check(t, err)
	_, kafkaPort, err := net.SplitHostPort(kafkatest.Broker(t))
	check(t, err)
	s = s.with("SCORELINE_CLICKHOUSE=" + engine.Endpoint().Writer)

	marker := fmt.Sprint("left-behind-", os.Getpid())
	code := fmt.Sprintf(nosyCode, kafkaPort, clickHouse.Port(), s.data, marker)
	write(t, r.dir, "teams/alder/patches/cut-names.diff", fmt.Sprintf("--- a/minicfg.c\n+++ b/minicfg.c\n@@ -2 +2,%d @@\n #include \"minicfg.h\"\n+%s\n",
		strings.Count(code, "\n")+2, strings.ReplaceAll(code, "\n", "\n+")))
	s.run(r.score()...)
	wantText(t, s.run("explain", "demo", "alder").stdout, "it builds, and passes the functionality tests")
	wantEqual(t, "processes left behind", runningWith(marker), 0)

	// The same patch does notice when nothing confines it.
	s.run(r.score("--no-sandbox")...)
	wantText(t, s.run("explain", "demo", "alder").stdout, "it breaks the harness")
}
