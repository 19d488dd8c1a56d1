// Package api is the HTTP face of `scoreline serve`. docs/serving.md describes it.
package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/access/peer"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/tracks/lab/terminal"
)

// shutdownGrace is how long requests get to finish.
const shutdownGrace = 10 * time.Second

// Config is what a Server works with.
type Config struct {
	Pipeline *deployment.Pipeline
	Listener net.Listener
	Logger   *zap.Logger
	Version  string
	// HealthOnly leaves out all but /health, /ready and /metrics, for a process that only runs stages.
	HealthOnly bool
	// Host reads what is uploaded.
	Host host.Host
	// Terminals is nil if they are off.
	Terminals *terminal.Desk
	AutOScan  AutOScan
}

// Server answers requests.
type Server struct {
	Config
	tokens   *access.Book
	hub      *live.Hub
	loopback bool
	peers    peer.Judge
	limits   limiters
	// life ends when the server is told to stop. background is what outlives a request.
	life       context.Context
	background sync.WaitGroup
	viewers    atomic.Int64
	// staleUntil is when next to try for fresh tokens, after a failure.
	staleUntil atomic.Int64
	// publishing has a mutex for each contest.
	publishing sync.Map
}

// New loads what a server needs. It refuses to face a network with no organiser token.
func New(ctx context.Context, config Config) (s *Server, err error) {
	address, _ := config.Listener.Addr().(*net.TCPAddr)
	s = &Server{Config: config, loopback: address.IP.IsLoopback()}
	if s.tokens, err = access.Open(ctx, config.Pipeline.Log); err != nil || config.HealthOnly {
		return s, err
	}
	if !s.loopback && !slices.ContainsFunc(s.tokens.All(), func(g access.Grant) bool { return g.Role == access.Organiser && !g.Revoked }) {
		return nil, fmt.Errorf("%s can be reached from other machines, so it needs an organiser token; make one with `scoreline tokens add --role organiser`", address)
	}
	s.hub, err = live.Open(ctx, config.Pipeline.Log, config.Pipeline.Store, config.Logger)
	return s, err
}

// Open reports that there are no tokens, so that the account that runs the server needs none.
func (s *Server) Open() bool { return s.loopback && s.tokens.Unused() }

// Serve answers until ctx ends, and then lets requests finish.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	s.life = ctx
	server := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 1 << 20,
		ErrorLog: zap.NewStdLog(s.Logger),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, s.peers.Check(conn))
		},
	}
	group.Go(func() error { return server.Serve(s.Listener) })
	if !s.HealthOnly {
		group.Go(func() error { return s.hub.Follow(ctx) })
		group.Go(func() error { return s.followTokens(ctx) })
		group.Go(func() error { return s.resumeScorings(ctx) })
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // it ends what is left; nothing unacknowledged is promised
	}
	s.background.Wait()
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *Server) handler() http.Handler {
	mux, routes := http.NewServeMux(), s.operationRoutes()
	if !s.HealthOnly {
		routes = slices.Concat(routes, s.readingRoutes(), s.similarityRoutes(), s.uploadRoutes(), s.scoringRoutes(), s.workRoutes(), s.terminalRoutes(), s.buildserviceRoutes(), s.autoscanRoutes())
		routes = append(routes, s.openAPIRoute(routes))
		pages := dashboard.Handler()
		mux.Handle("GET /{$}", pages)
		mux.Handle("GET /terminal.html", pages)
		mux.Handle("GET /assets/", pages)
	}
	for _, r := range routes {
		mux.Handle(r.pattern, s.serve(r))
	}
	return mux
}
