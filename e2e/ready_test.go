package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scoreline/scoreline/internal/chdb"
)

// remoteClickHouse runs an engine that no server owns. While down is set, it cannot be reached.
func remoteClickHouse(t *testing.T, down *atomic.Bool) (dsn string) {
	t.Helper()
	engine, err := chdb.Start(t.Context(), t.TempDir(), io.Discard)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	address, err := url.Parse(engine.Endpoint().Writer)
	check(t, err)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler) // drops the connection
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(relay.Close)
	address.Host = relay.Listener.Addr().String()
	return address.String()
}

func TestReadyFailsWhileClickHouseOrAStageDoes(t *testing.T) {
	s, perfect := predictionsSite(t)
	var down atomic.Bool
	dsn := remoteClickHouse(t, &down)
	s = s.with("SCORELINE_CLICKHOUSE=" + dsn)
	token := s.token("--role", "organiser")
	public := s.serve()
	organiser := public.as(token)
	public.until("/v1/contests/ml/leaderboard", "ann")
	public.until("/ready", `"ready":true`)

	failing := func(problem string) string {
		t.Helper()
		told := organiser.until("/ready", problem)
		status, body := public.do(http.MethodGet, "/ready", nil)
		wantEqual(t, "the status of /ready", status, http.StatusServiceUnavailable)
		wantEqual(t, "the public is told the cause", strings.Contains(body, problem), false)
		wantText(t, public.get("/health")+organiser.get("/v1/status"), "healthy", `"ready":false`)
		return told
	}
	down.Store(true)
	failing("ClickHouse: ")
	down.Store(false)
	public.until("/ready", `"ready":true`)

	// ClickHouse answers, but the sink has lost a table.
	rename := func(tables string) {
		t.Helper()
		status, body := (&server{t: t, url: dsn}).do(http.MethodPost, "/", strings.NewReader("RENAME TABLE "+tables))
		wantEqual(t, "renaming "+body, status, http.StatusOK)
	}
	rename("scoreline.stored_facts TO scoreline.aside")
	status, body := organiser.upload("/v1/contests/ml/submissions", "file", "bob.txt", read(t, perfect), "entrant", "bob")
	wantEqual(t, "the status of "+body, status, http.StatusAccepted)
	wantEqual(t, "ClickHouse is blamed", strings.Contains(failing("stage "), `"ClickHouse: `), false)
	rename("scoreline.aside TO scoreline.stored_facts")
	public.until("/ready", `"ready":true`)
	wantText(t, public.until("/v1/contests/ml/leaderboard", "bob"), "ann")
}
