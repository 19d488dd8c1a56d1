package worker

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
)

// lender offers a real queue over HTTP, with one job in it.
type lender struct {
	queue   *lease.Queue
	client  client.Client
	lent    chan string // the id of each lease
	verdict chan schemas.Verdict
}

func newLender(t *testing.T) lender {
	l := lender{queue: lease.NewQueue(time.Hour), lent: make(chan string, 8), verdict: make(chan schemas.Verdict, 1)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+leases, func(w http.ResponseWriter, r *http.Request) {
		var wish lease.Wish
		_ = json.NewDecoder(r.Body).Decode(&wish) // only then does a server notice that its caller has gone
		if taken, ok := l.queue.Take(r.Context(), wish); ok {
			taken.Seconds = 0.04 // so that renewals come quickly, and yet nothing expires
			l.lent <- taken.ID
			_ = json.NewEncoder(w).Encode([]lease.Lease{taken})
		}
	})
	onLease := func(pattern string, do func(id string, r *http.Request) error) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if do(r.PathValue("id"), r) != nil {
				w.WriteHeader(http.StatusGone)
			}
		})
	}
	onLease("POST "+leases+"/{id}/renewal", func(id string, _ *http.Request) error { return l.queue.Renew(id) })
	onLease("DELETE "+leases+"/{id}", func(id string, _ *http.Request) error { return l.queue.Return(id) })
	onLease("POST "+leases+"/{id}/verdict", func(id string, r *http.Request) error {
		var verdict schemas.Verdict
		if err := json.NewDecoder(r.Body).Decode(&verdict); err != nil {
			return err
		}
		return l.queue.Finish(id, verdict)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	l.client.URL = server.URL
	go func() {
		verdict, _ := l.queue.Evaluate(t.Context(), schemas.Job{Kind: "test", Spec: []byte("1")}, func() bool { return true }, lease.Nowhere)
		l.verdict <- verdict
	}()
	return l
}

// start runs a worker whose jobs each send a channel, and then wait for their outcome on it.
func start(t *testing.T, server client.Client) (jobs <-chan chan string, stop func()) {
	started, ended := make(chan chan string, 8), make(chan struct{})
	config := evaluator.Config{Workers: 1, Dir: t.TempDir(), Logger: zap.NewNop(), Evaluators: []evaluator.Evaluator{{
		Kind: "test",
		Run: func(ctx context.Context, _ *evaluator.Work) (evaluator.Outcome, error) {
			outcome := make(chan string, 1)
			started <- outcome
			select {
			case data := <-outcome:
				return evaluator.Outcome{Passed: true, Data: data}, nil
			case <-ctx.Done():
				return evaluator.Outcome{}, ctx.Err()
			}
		},
	}}}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer close(ended)
		if err := Run(ctx, server, config); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-ended }
	t.Cleanup(stop)
	return started, stop
}

func TestAWorkerThatStopsHandsItsJobBack(t *testing.T) {
	server := newLender(t)
	jobs, stop := start(t, server.client)
	<-jobs
	stop()
	jobs, _ = start(t, server.client)
	<-jobs <- "by the second"
	want.Equal(t, string((<-server.verdict).Outcome), `"by the second"`)
}

func TestAWorkerAbandonsAJobWhoseLeaseIsLost(t *testing.T) {
	server := newLender(t)
	jobs, _ := start(t, server.client)
	<-jobs
	want.NoError(t, server.queue.Return(<-server.lent))
	<-jobs <- "on a new lease"
	want.Equal(t, string((<-server.verdict).Outcome), `"on a new lease"`)
}

func TestAWorkerOutwaitsAnOutageButNotARefusal(t *testing.T) {
	statuses := make(chan int, 2)
	statuses <- http.StatusServiceUnavailable
	statuses <- http.StatusUnauthorized
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-statuses) }))
	defer server.Close()
	err := Run(t.Context(), client.Client{URL: server.URL}, evaluator.Config{Workers: 1, Dir: t.TempDir(), Logger: zap.NewNop()})
	want.Equal(t, statusOf(err), http.StatusUnauthorized)
}
