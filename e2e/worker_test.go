package e2e

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron/scantrontest"
)

// httpWorker is a machine that knows nothing but the server's address and a token.
func httpWorker(t *testing.T, srv *server, token string) *site {
	t.Helper()
	return newSite(t).with("SCORELINE_SERVER="+srv.url, "SCORELINE_TOKEN="+token, "SCORELINE_WORKERS=1")
}

func TestAKilledHTTPWorkersJobIsFinishedByAnother(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		policy, class := smallLab(t)
		srv := s.serve("--stages", "dedup,grade,sink,api", "--lease", "2s").as(s.token("organiser"))
		token := s.token("worker")
		wantText(t, httpWorker(t, srv, "wrong").exits(1, "worker").stderr, "401")

		// This test outlasts a lease, so only renewals let anyone finish it.
		write(t, class, "bob.c", "#include <unistd.h>\n"+strings.Replace(squarer, "printf", "if (n == 3) sleep(3); printf", 1))
		write(t, "", policy, doublePolicy+"limits: {time: 20}\n")
		doomed := httpWorker(t, srv, token)
		first := doomed.command("worker")
		check(t, first.Start())
		s.run("score", "lab", policy, class, "--no-wait")
		eventually(t, "the first worker has a job's files", func() bool {
			found, _ := filepath.Glob(filepath.Join(doomed.data, "worker/blobs/[0-9a-f]*"))
			return len(found) > 0
		})
		check(t, first.Process.Kill())
		_ = first.Wait()

		second := httpWorker(t, srv, token).command("worker")
		check(t, second.Start())
		t.Cleanup(func() { _ = second.Wait() })
		srv.until("/v1/contests/double", `"entrant":"bob","score":50,"provisional":false`)
		srv.until("/v1/contests/double", `"entrant":"ann","score":100,"provisional":false`)
		srv.until("/v1/status", `"evaluations":6`)

		// The worker's record of bob's wrong output has reached the server.
		explanation := decode[struct {
			Tasks []struct {
				Sheet struct {
					Submissions []struct {
						Tests []struct {
							Exhibits []struct{ Kind, Blob, Text string }
						}
					}
				}
			}
		}](t, srv.get("/v1/contests/double/explanation?entrant=bob"))
		output := explanation.Tasks[0].Sheet.Submissions[0].Tests[1].Exhibits
		at := slices.IndexFunc(output, func(e struct{ Kind, Blob, Text string }) bool { return e.Kind == "output" })
		wantEqual(t, "bob's output", srv.get("/v1/contests/double/exhibit?entrant=bob&blob="+output[at].Blob), "9\n")
		status, _ := srv.as(token).do(http.MethodPut, "/v1/work/blobs/"+strings.Repeat("0", 64), strings.NewReader("forged"))
		wantEqual(t, "a file under the wrong hash", status, http.StatusUnprocessableEntity)
	})
}

func TestHTTPWorkersTakePredictionsAndPatchesButNotScantronsJobs(t *testing.T) {
	s := repairSite(t)
	start := func(srv *server, token string) {
		worker := httpWorker(t, srv, token).command("worker")
		check(t, worker.Start())
		t.Cleanup(func() { _ = worker.Wait() })
	}
	s.token("organiser")
	start(s.serve("--stages", "dedup,grade,sink,api"), s.token("worker"))
	wantRows(t, s.rows("score", "predictions", "../examples/predictions/labels.csv", "../examples/predictions/weak.txt"), []row{{"rank": "1", "provisional": "false"}})
	wantRows(t, s.rows("score", "repair", tinybench, tinyPatches, "--bugs", "spans/1", "--top", "1")[:1], []row{{"entrant": "alpha", "correct": "1"}})

	// Only the server has Scantron's key.
	s = newSite(t).with(scantrontest.Start(t, scantrontest.Config{Judge: roundOneJudge(t)}).Env()...)
	s.token("organiser")
	start(s.serve(), s.token("worker"))
	wantRows(t, parseRows(t, s.run(scoreByScantron...).stdout), expected(t, "round-1"))
	wantEqual(t, "errored jobs", s.value("SELECT count() FROM evaluations WHERE status = 'errored'"), "0")
}
