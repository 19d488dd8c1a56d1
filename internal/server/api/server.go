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
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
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
	Host   host.Host
	Tracks track.List
	// Services must be empty with HealthOnly.
	Services []route.Service
}

// Server answers requests.
type Server struct {
	*route.Env
	config   Config
	features map[string]bool
	viewers  atomic.Int64
	// jobLists has a *jobList for each contest whose jobs were asked for.
	jobLists sync.Map
}

// New loads what a server needs. It refuses to face a network with no organiser token.
func New(ctx context.Context, config Config) (*Server, error) {
	address, _ := config.Listener.Addr().(*net.TCPAddr)
	env, err := route.NewEnv(ctx, config.Pipeline, config.Host, address.IP.IsLoopback())
	s := &Server{Env: env, config: config, features: map[string]bool{}}
	if err != nil || config.HealthOnly {
		return s, err
	}
	if !env.HasOrganiser() {
		return nil, fmt.Errorf("%s can be reached from other machines, so it needs an organiser token; make one with `scoreline tokens add --role organiser`", address)
	}
	s.Hub, err = live.Open(ctx, config.Pipeline.Log, config.Pipeline.Store, config.Tracks.Presenters(), config.Logger)
	return s, err
}

// Serve answers until ctx ends, and then lets requests finish. It calls ready once the tracks' services have started.
func (s *Server) Serve(ctx context.Context, ready func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	s.Life = ctx
	var offered []route.Route
	for _, service := range s.config.Services {
		offer, err := service.Start(s.Env)
		if err != nil {
			return err
		} else if offer.Close != nil {
			defer offer.Close()
		}
		offered = append(offered, offer.Routes...)
		for _, feature := range offer.Features {
			s.features[feature] = true
		}
	}
	handler, err := compressed(s.handler(offered))
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 1 << 20,
		ErrorLog: zap.NewStdLog(s.config.Logger), ConnContext: s.Connected,
	}
	group.Go(func() error { return server.Serve(s.config.Listener) })
	if !s.config.HealthOnly {
		group.Go(func() error { return s.Hub.Follow(ctx) })
		group.Go(func() error { return s.FollowTokens(ctx) })
	}
	ready()
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // it ends what is left; nothing unacknowledged is promised
	}
	s.Background.Wait()
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *Server) handler(offered []route.Route) http.Handler {
	mux, routes := http.NewServeMux(), s.operationRoutes()
	if !s.config.HealthOnly {
		routes = slices.Concat(routes, s.readingRoutes(), s.uploadRoutes(), s.workRoutes(), s.jobRoutes(), s.letterRoutes(), offered)
		routes = slices.Concat(routes, s.overrideRoutes(), s.runRoutes(), s.settingsRoutes(), s.tokenRoutes(), s.recordRoutes())
		routes = append(routes, s.openAPIRoute(routes))
		dashboard.Mount(mux, s.config.Tracks.Webs())
	}
	for _, r := range routes {
		mux.Handle(r.Pattern, s.Handler(r))
	}
	return mux
}
