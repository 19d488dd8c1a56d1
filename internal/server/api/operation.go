package api

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/schemas"
)

type health struct {
	Status  string `json:"status"`
	Service string `json:"service"`
	Version string `json:"version"`
}

type readiness struct {
	Ready bool `json:"ready"`
	// Problems are told to organisers only.
	Problems []string `json:"problems"`
}

type letter struct {
	Contest string `json:"contest"`
	Stage   string `json:"stage"`
	Source  string `json:"source"`
	Reason  string `json:"reason"`
}

type status struct {
	Ready       bool              `json:"ready"`
	Problems    []string          `json:"problems"`
	Lag         []deployment.Lag  `json:"lag"`
	Jobs        schemas.JobCounts `json:"jobs"`
	Evaluations uint64            `json:"evaluations"`
	DeadLetters uint64            `json:"dead_letters"`
	// Letters has the first 100.
	Letters []letter `json:"letters"`
	Viewers int64    `json:"viewers"`
	// Unfinished has the contests with jobs that are open, blocked or errored.
	Unfinished []live.ContestJobs `json:"unfinished"`
}

func (s *Server) operationRoutes() []route.Route {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{s})
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	routes := []route.Route{
		{Pattern: "GET /health", Summary: "Say that the process is alive", Roles: route.Anyone, Gives: health{}, Handle: func(c *route.Call) error {
			return c.JSON(health{"healthy", "scoreline", s.config.Version}, nil)
		}},
		{Pattern: "GET /ready", Summary: "Answer 503 while a stage or service is failing", Roles: route.Anyone, Gives: readiness{}, Handle: s.ready},
		{Pattern: "GET /metrics", Summary: "Get Prometheus metrics", Gives: "text/plain", Handle: func(c *route.Call) error {
			metrics.ServeHTTP(c.ResponseWriter, c.Request)
			return nil
		}},
	}
	if s.config.HealthOnly {
		return routes
	}
	return append(routes, route.Route{Pattern: "GET /v1/status", Summary: "Get lag, jobs and dead letters", Gives: status{}, Handle: s.status})
}

func (s *Server) ready(c *route.Call) error {
	r := readiness{Problems: s.Pipeline.Problems(c.Ctx)}
	if r.Ready = len(r.Problems) == 0; !r.Ready {
		c.Status = http.StatusServiceUnavailable
	}
	if c.Caller.Role != access.Organiser {
		r.Problems = nil
	}
	return c.JSON(r, nil)
}

// status tells what it can, since it is needed most when something is down.
func (s *Server) status(c *route.Call) error {
	st := status{Problems: s.Pipeline.Problems(c.Ctx), Jobs: s.Hub.Jobs(), Viewers: s.viewers.Load(), Unfinished: s.Hub.Unfinished()}
	ctx, cancel := context.WithTimeout(c.Ctx, 5*time.Second)
	defer cancel()
	var lagErr error
	st.Lag, lagErr = s.Pipeline.Lags(ctx)
	_, totals, totalErr := s.Pipeline.Store.Query(ctx, "SELECT (SELECT count() FROM stored_verdicts FINAL), (SELECT count() FROM dead_letters)", nil)
	if totalErr == nil {
		st.Evaluations, _ = totals[0][0].(uint64)
		st.DeadLetters, _ = totals[0][1].(uint64)
	}
	_, letters, letterErr := s.Pipeline.Store.Query(ctx, "SELECT contest, stage, source, reason FROM dead_letters ORDER BY ALL LIMIT 100", nil)
	for _, row := range letters {
		text := func(i int) string { cell, _ := row[i].(string); return cell }
		st.Letters = append(st.Letters, letter{text(0), text(1), text(2), text(3)})
	}
	for _, err := range []error{lagErr, totalErr, letterErr} {
		if err != nil && len(st.Problems) == 0 {
			st.Problems = append(st.Problems, err.Error())
		}
	}
	st.Ready = len(st.Problems) == 0
	return c.JSON(st, nil)
}

// gauges reads the pipeline at each scrape.
type gauges struct{ *Server }

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	emit := func(name, help string, kind prometheus.ValueType, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("scoreline_"+name, help, nil, labels), kind, float64(value))
	}
	ctx, cancel := context.WithTimeout(g.Life, 5*time.Second)
	defer cancel()
	emit("problems", "Stages and services that are failing.", prometheus.GaugeValue, int64(len(g.Pipeline.Problems(ctx))), nil)
	lags, _ := g.Pipeline.Lags(ctx) // a failure is among the problems
	for _, lag := range lags {
		emit("lag_records", "Records that a stage has yet to finish.", prometheus.GaugeValue, lag.Records, prometheus.Labels{"stage": lag.Stage})
	}
	if g.config.HealthOnly {
		return
	}
	jobs := g.Hub.Jobs()
	for state, n := range map[string]int{"done": jobs.Done, "open": jobs.Open, "errored": jobs.Errored, "blocked": jobs.Blocked, "reused": jobs.Reused} {
		emit("jobs", "Jobs behind the current standings.", prometheus.GaugeValue, int64(n), prometheus.Labels{"state": state})
	}
	emit("viewers", "Open event streams.", prometheus.GaugeValue, g.viewers.Load(), nil)
	emit("clickhouse_queries_total", "Queries that this process has made.", prometheus.CounterValue, g.Pipeline.Store.Queries(), nil)
}
