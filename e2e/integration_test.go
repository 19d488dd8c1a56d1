package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/blobtest"
	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/stream/tlsconf/tlstest"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// deployment is a running back end, as a user reaches it.
type deployment struct {
	*site
	api *server
	// servers are all of its processes.
	servers []*server
}

// TestIntegration runs every track on each back end.
func TestIntegration(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "gcc", "make", "/usr/bin/python3")
	for name, deploy := range map[string]func(*testing.T) deployment{"local": deployLocally, "cluster": deployOnKafka, "containers": deployOnContainers} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := deploy(t)
			for _, track := range []struct {
				name string
				test func(*testing.T, *site, *server)
			}{{"aixcc", integrateAIxCC}, {"repair", integrateRepair}, {"lab", integrateLab}, {"predictions", integratePredictions}} {
				t.Run(track.name, func(t *testing.T) {
					s, api := *d.site, *d.api
					s.t, api.t = t, t
					track.test(t, &s, &api)
				})
			}
			wantRows(t, d.rows("sql", `SELECT (SELECT count() FROM dead_letters) AS letters,
				(SELECT count() FROM evaluations WHERE status = 'errored') AS errored`), []row{{"letters": "0", "errored": "0"}})
			for _, srv := range d.servers {
				srv.until("/ready", `"ready":true`)
			}
			for _, srv := range d.servers {
				check(t, srv.stop())
			}
		})
	}
}

func deployLocally(t *testing.T) deployment {
	s := gccSite(t)
	srv := s.serve()
	return deployment{s, srv, []*server{srv}}
}

// deployOnKafka uses TLS to both services, SCRAM, and the native protocol.
func deployOnKafka(t *testing.T) deployment {
	s, kafka, front := gccSite(t).onKafka(), kafkatest.Secure(t), tlstest.New()
	_, dsn := nativeClickHouse(t)
	dsn.Host = front.Front(t, dsn.Host)
	ca, _, _ := front.Files(t)
	return spread(s.with("SCORELINE_KAFKA="+kafka.Login, "SCORELINE_KAFKA_CA="+kafka.CA, "SCORELINE_KAFKA_SASL=scram-sha-512",
		"SCORELINE_KAFKA_USER="+kafkatest.User, "SCORELINE_KAFKA_PASSWORD="+kafkatest.Password, "SCORELINE_PARTITIONS=2", "SCORELINE_REPLICATION=1"),
		"SCORELINE_CLICKHOUSE="+dsn.String(), "SCORELINE_CLICKHOUSE_CA="+ca)
}

// nativeClickHouse returns the DSNs of an engine that no server owns.
func nativeClickHouse(t *testing.T) (overHTTP, native url.URL) {
	t.Helper()
	engine, dsn, err := chdb.StartNative(t.Context(), t.TempDir(), io.Discard)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	check(t, overHTTP.UnmarshalBinary([]byte(engine.Endpoint().Writer)))
	check(t, native.UnmarshalBinary([]byte(dsn)))
	return overHTTP, native
}

// elsewhere returns the deployment as seen from a machine with its own data folder.
func (s *site) elsewhere() *site {
	data := filepath.Join(s.t.TempDir(), "data")
	other := s.with("SCORELINE_DATA=" + data)
	other.data = data
	return other
}

// spread runs the stages in five processes that share no folder. Only those
// that must reach ClickHouse are given the settings for it.
func spread(s *site, clickHouse ...string) deployment {
	bucket, env := blobtest.S3(s.t)
	s = s.with(append(env, "SCORELINE_BLOBS="+bucket)...)
	d := deployment{site: s.with(clickHouse...).with("SCORELINE_ONLY_WAIT=true")}
	for _, stages := range []string{"dedup,grade", "evaluate", "evaluate"} {
		machine := s.elsewhere()
		d.servers = append(d.servers, machine.serve("--stages", stages, "--workers", "1"))
		s.t.Cleanup(func() {
			if _, err := os.Stat(filepath.Join(machine.data, "clickhouse")); err == nil {
				s.t.Errorf("the process for %s started an engine", stages)
			}
		})
	}
	d.api = s.with(clickHouse...).elsewhere().serve("--stages", "api")
	d.servers = append(d.servers, d.api, s.with(clickHouse...).elsewhere().serve("--stages", "sink"))
	return d
}

// scores runs a command whose jobs must all be left to the servers.
func (s *site) scores(want []row, args ...string) {
	s.t.Helper()
	got := s.run(append(args, "--format", "csv")...)
	wantRows(s.t, parseRows(s.t, got.stdout), want)
	wantText(s.t, got.stderr, "Evaluated 0 jobs here")
}

func integrateAIxCC(t *testing.T, s *site, api *server) {
	wantRows(t, s.rows(scoreCase("round-2")...), expected(t, "round-2"))
	s.run("verify", "round-2")
	s.scores([]row{{"entrant": "alder", "vds": "1.9166666667", "prs": "5.25"}}, newLocalRound(t, "long-section", "cut-names").score()...)
	wantEqual(t, "verdicts", strings.Join(column(s.rows("results", "demo"), "verdict"), " "), "accurate accurate")
	wantText(t, s.run("explain", "demo", "alder").stdout, "passes the functionality tests")
	api.until("/v1/contests/demo/leaderboard", "alder")
}

func integrateRepair(t *testing.T, s *site, api *server) {
	patches := t.TempDir()
	for _, patch := range []string{"alpha/spans/1/correct.diff", "beta/spans/1/overfit.diff"} {
		write(t, patches, patch, read(t, tinyPatches, patch))
	}
	s.scores([]row{{"entrant": "alpha", "score": "1", "correct": "1"}, {"entrant": "beta", "score": "0", "overfitting": "1"}},
		"score", "repair", tinybench, patches)
	api.until("/v1/contests/tinybench/leaderboard", "beta")
}

func integrateLab(t *testing.T, s *site, api *server) {
	policy, class := smallLab(t)
	for range 2 {
		s.scores([]row{{"entrant": "ann", "score": "100"}, {"entrant": "bob", "score": "50"}}, "score", "lab", policy, class)
		wantEqual(t, "evaluations", s.value("SELECT count() FROM evaluations WHERE contest = 'double'"), "6")
	}
	out := t.TempDir()
	s.elsewhereIfShared().run("feedback", "double", out)
	wantText(t, read(t, out, "ann/index.html"), "2 * n")

	status, body := api.upload("/v1/contests/double/submissions", "file", "main.c", doubler+"// mended\n", "entrant", "bob")
	wantEqual(t, "the status of "+body, status, http.StatusAccepted)
	s.run("catch-up")
	wantEqual(t, "scores", strings.Join(column(s.rows("leaderboard", "double"), "score"), " "), "100.000000000 100.000000000")
}

// elsewhereIfShared moves to another machine, if the deployment can be reached from one.
func (s *site) elsewhereIfShared() *site {
	if slices.Contains(s.env, "SCORELINE_ONLY_WAIT=true") {
		return s.elsewhere()
	}
	return s
}

func integratePredictions(t *testing.T, s *site, api *server) {
	dir := t.TempDir()
	s.scores([]row{{"entrant": "ann", "score": "50"}},
		"score", "predictions", write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n"), write(t, dir, "ann.txt", "1 1\n2 1\n"), "--metric", "accuracy")
	s.run("submit", "ml", write(t, dir, "bob.txt", "1 1\n2 0\n"), "--entrant", "bob", "--server", api.url)
	s.run("catch-up")
	wantRows(t, s.rows("leaderboard", "ml"), []row{{"entrant": "bob", "score": "100"}, {"entrant": "ann", "score": "50"}})
	api.until("/v1/contests/ml/leaderboard", "bob")
}

func TestACommandRunsOnlyTheStagesThatNoServerDoes(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t).onKafka().with("SCORELINE_PARTITIONS=2", "SCORELINE_BLOBS="+t.TempDir()), t.TempDir()
	entries := func(batch int) []string {
		args := []string{"score", "predictions", write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n")}
		for i := range 8 { // enough to reach both partitions
			args = append(args, write(t, dir, fmt.Sprintf("e%d%d.txt", batch, i), fmt.Sprintf("1 0.9\n2 0.%d%d\n", batch, i)))
		}
		return args
	}
	s.elsewhere().serve("--stages", "dedup,grade")
	waiting := s.command(append(entries(1), "--only-wait")...)
	stderr, err := waiting.StderrPipe()
	check(t, err)
	check(t, waiting.Start())
	var worker *server
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() {
		if worker == nil && strings.HasPrefix(lines.Text(), "Evaluating: 0 of") {
			worker = s.elsewhere().serve("--stages", "evaluate")
		}
	}
	check(t, waiting.Wait())
	if worker == nil {
		t.Fatalf("the command did not wait for a worker: %s", said)
	}
	wantText(t, said, "Evaluated 0 jobs here", "8 verdicts")
	wantText(t, s.run(entries(2)...).stderr, "Evaluated 0 jobs here", "16 verdicts")

	// A killed server stays in its group until its session ends.
	check(t, worker.cmd.Process.Kill())
	wantText(t, s.run(entries(3)...).stderr, "Evaluated 8 jobs here", "24 verdicts")
}

func TestALogFromKcatWithNoKeys(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "kcat")
	broker, prefix := kafkatest.Broker(t), kafkatest.Prefix(t)
	s := newSite(t).with("SCORELINE_KAFKA="+broker, "SCORELINE_PREFIX="+prefix)
	s.run("doctor") // creates the topics
	for name, codec := range map[string]string{"round-1": "none", "round-2": "zstd", "round-3": "gzip"} {
		// Without stickiness, each line goes to a partition of its own choosing.
		got := finish(t, exec.CommandContext(t.Context(), "kcat", "-P", "-b", broker, "-t", prefix+".audit", "-z", codec,
			"-X", "sticky.partitioning.linger.ms=0", "-l", filepath.Join(auditCases, name, "audit.jsonl")))
		wantEqual(t, "the exit status of kcat, which said "+got.stderr, got.status, 0)
		wantRows(t, s.rows("score", "audit", "--contest", name, "--verdicts", filepath.Join(auditCases, name, "verdicts.csv")), expected(t, name))
	}
	wantEqual(t, "dead letters", s.value("SELECT count() FROM dead_letters"), "0")
	got := finish(t, exec.CommandContext(t.Context(), "kcat", "-C", "-e", "-q", "-b", broker, "-t", prefix+".audit", "-f", `%p:%K\n`))
	wantEqual(t, "partitions and key lengths", strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(got.stdout))), " "), "0:-1 1:-1 2:-1 3:-1")
}
