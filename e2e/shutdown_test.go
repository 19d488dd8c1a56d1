package e2e

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
)

// waiter is a right answer that takes a name by which the test finds it, and
// then waits for a signal.
const waiter = `#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
int main(void) {
  int n; sigset_t go;
  sigemptyset(&go); sigaddset(&go, SIGUSR1); sigprocmask(SIG_BLOCK, &go, 0);
  prctl(PR_SET_NAME, "@");
  sigwait(&go, &n);
  scanf("%d", &n); printf("%d\n", 2 * n);
}
`

// pidNamed returns the id of the process with this name, or 0.
func pidNamed(name string) int {
	paths, _ := filepath.Glob("/proc/[0-9]*/comm")
	for _, path := range paths {
		if comm, _ := os.ReadFile(path); string(comm) == name+"\n" {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			return pid
		}
	}
	return 0
}

// terminate sends SIGTERM, and waits until the server takes no more connections.
func (srv *server) terminate() {
	srv.t.Helper()
	check(srv.t, srv.cmd.Process.Signal(syscall.SIGTERM))
	eventually(srv.t, "the port is closed", func() bool {
		conn, err := new(net.Dialer).DialContext(srv.t.Context(), "tcp", strings.TrimPrefix(srv.url, "http://"))
		return err != nil || conn.Close() != nil
	})
}

func TestSIGTERMFinishesRunningJobsAndHandsOverTheRest(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "gcc")
	broker, prefix, name := kafkatest.Broker(t), kafkatest.Prefix(t), rand.Text()[:15]
	s := newSite(t).with("SCORELINE_KAFKA="+broker, "SCORELINE_PREFIX="+prefix, "SCORELINE_PARTITIONS=1", "SCORELINE_BLOBS="+t.TempDir())
	policy, _ := smallLab(t)
	write(t, "", policy, doublePolicy+"limits: {time: 60}\n")
	class := filepath.Dir(write(t, t.TempDir(), "ann.c", strings.Replace(waiter, "@", name, 1)))
	front := s.serve("--stages", "dedup,grade,sink,api")
	s.run("score", "lab", policy, class, "--no-wait")
	log, err := kafkalog.Open(t.Context(), kafkalog.Config{Brokers: []string{broker}, Prefix: prefix, Topics: schemas.Topics()})
	check(t, err)
	defer log.Close()

	// work starts a worker, and returns once it is running one of the lab's two tests.
	work := func(grace string) (worker *server, job int) {
		t.Helper()
		worker = s.elsewhere().serve("--stages", "evaluate", "--workers", "1", "--grace", grace)
		eventually(t, "a job runs", func() bool { job = pidNamed(name); return job != 0 })
		return worker, job
	}
	// left checks that a worker exits well, and leaves nothing but so many verdicts.
	left := func(worker *server, verdicts int) {
		t.Helper()
		check(t, worker.cmd.Wait())
		served, err := log.Served(t.Context(), "evaluate")
		check(t, err)
		wantEqual(t, "the worker is still in its group", served, false)
		wantEqual(t, "the job left running", pidNamed(name), 0)
		query := "SELECT count() FROM evaluations"
		eventually(t, "the verdicts are stored", func() bool { return s.value(query) == strconv.Itoa(verdicts) })
	}

	// Had it started the other test, this worker would outstay that job's time limit.
	worker, job := work("10m")
	worker.terminate()
	check(t, syscall.Kill(job, syscall.SIGUSR1))
	left(worker, 2) // with the build's

	worker, _ = work("100ms")
	worker.terminate()
	left(worker, 2)

	_, job = work("0s")
	check(t, syscall.Kill(job, syscall.SIGUSR1))
	s.run("catch-up")
	wantRows(t, s.rows("leaderboard", "double"), []row{{"entrant": "ann", "score": "100", "provisional": "false"}})
	check(t, front.stop())
}

func TestSIGTERMFinishesARequestUnderWay(t *testing.T) {
	s, perfect := predictionsSite(t)
	srv := s.serve()
	srv.until("/v1/contests/ml/leaderboard", "ann")
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	check(t, form.WriteField("entrant", "bob"))
	part, err := form.CreateFormFile("file", "bob.txt")
	check(t, err)
	fmt.Fprint(part, read(t, perfect))
	check(t, form.Close())

	address := strings.TrimPrefix(srv.url, "http://")
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	check(t, err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	wantStatus := func(want int) {
		t.Helper()
		response, err := http.ReadResponse(answers, nil)
		check(t, err)
		defer response.Body.Close()
		wantEqual(t, "status", response.StatusCode, want)
	}
	fmt.Fprintf(conn, "POST /v1/contests/ml/submissions HTTP/1.1\r\nHost: %s\r\nExpect: 100-continue\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
		address, form.FormDataContentType(), body.Len())
	wantStatus(http.StatusContinue)
	srv.terminate()
	_, err = body.WriteTo(conn)
	check(t, err)
	wantStatus(http.StatusAccepted)
	check(t, srv.cmd.Wait())

	s.run("catch-up")
	wantRows(t, s.rows("leaderboard", "ml"), []row{{"entrant": "bob"}, {"entrant": "ann"}})
}
