// Package scantrontest is a server with Scantron's job routes, for tests. It
// shares no code with the client.
package scantrontest

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// The one key that the server accepts.
const (
	User  = "7d1c5a52-3f0e-4b8a-9c47-5e2b6a90d1f3"
	Token = "token-of-the-test-server"
)

// Config is what a server knows.
type Config struct {
	// Judge decides each job that is created. Calls do not overlap.
	Judge func(Job) Result
	// HasTask and HasFile say what the server holds at first; nil means everything.
	HasTask, HasFile func(string) bool
	// Refuse picks the jobs whose creation fails with 500. Calls do not overlap.
	Refuse func(Job) bool
	// Front, if set, takes every request, as a proxy would.
	Front func(w http.ResponseWriter, r *http.Request, server http.Handler)
}

// Counts says what a server has been asked.
type Counts struct {
	// Submits and Polls count requests; the rest count jobs or files.
	Submits, Polls, Created, Overrides, Uploads int
}

// Server listens on a loopback port until its test ends.
type Server struct {
	config Config
	http   *httptest.Server

	mu       sync.Mutex
	down     bool
	counts   Counts
	uploaded map[string]bool
	byID     map[string]*stored
	byKey    map[cacheKey]*stored
}

// Start starts a server.
func Start(t testing.TB, config Config) *Server {
	s := &Server{config: config}
	s.Forget()
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if config.Front == nil {
			s.serve(w, r)
		} else {
			config.Front(w, r, http.HandlerFunc(s.serve))
		}
	}))
	t.Cleanup(s.http.Close)
	return s
}

// Env returns the settings that reach the server, as NAME=value.
func (s *Server) Env() []string {
	host, port, _ := net.SplitHostPort(s.http.Listener.Addr().String())
	return []string{"SCANTRON_FQDN=" + host, "SCANTRON_PORT=" + port, "SCANTRON_SCHEME=http", "SCANTRON_USER=" + User, "SCANTRON_TOKEN=" + Token}
}

// Counts returns the totals so far.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// SetDown makes the server drop every connection, or stop doing so. It keeps its
// port, so that nothing else can come to listen there.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Forget loses all jobs and uploads, as a restart on an empty database would.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uploaded, s.byID, s.byKey = map[string]bool{}, map[string]*stored{}, map[cacheKey]*stored{}
}

type refusal struct {
	status  int
	Message string            `json:"message"`
	Fields  map[string]string `json:"fields,omitempty"`
}

func invalid(field, why string) *refusal {
	return &refusal{http.StatusBadRequest, "validation error", map[string]string{field: why}}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, refused := s.route(r)
	w.Header().Set("Content-Type", "application/json")
	if refused != nil {
		w.WriteHeader(refused.status)
		body = refused
	}
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func (s *Server) route(r *http.Request) (any, *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		panic(http.ErrAbortHandler)
	}
	if user, token, _ := r.BasicAuth(); user != User || token != Token {
		return nil, &refusal{status: http.StatusUnauthorized, Message: "Unauthorized"}
	}
	route := r.Method + " " + strings.TrimSuffix(r.URL.Path, "/")
	switch route {
	case "POST /jobrunner/job":
		s.counts.Submits++
		var one request
		if !decode(r, &one) || !one.complete() {
			return nil, invalid("body", "a field is missing or malformed")
		}
		return s.submit(one)
	case "POST /jobrunner/job/bulk":
		s.counts.Submits++
		return inBulk(r, s.submitAll)
	case "POST /jobrunner/job/bulk/results":
		s.counts.Polls++
		return inBulk(r, s.results)
	}
	if id, ok := strings.CutPrefix(route, "GET /jobrunner/job/"); ok && s.byID[id] != nil {
		s.counts.Polls++
		return s.byID[id].look(), nil
	}
	return nil, &refusal{status: http.StatusNotFound, Message: "not found"}
}

func decode(r *http.Request, into any) bool {
	return r.Header.Get("Content-Type") == "application/json" && json.NewDecoder(r.Body).Decode(into) == nil
}

func inBulk[Item any](r *http.Request, handle func([]Item) ([]reply, *refusal)) (any, *refusal) {
	var body struct {
		Jobs []Item `json:"jobs"`
	}
	if !decode(r, &body) || len(body.Jobs) < 1 || len(body.Jobs) > 100 {
		return nil, invalid("jobs", "must hold 1 to 100 items")
	}
	return handle(body.Jobs)
}
