package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// switches are the original pipeline's.
var switches = []string{"disable_pov_validation", "force_reprocessing", "rescore_errored", "rescore_failed", "rescore_passed", "skip_scantron_tests"}

const (
	running   = "running"
	completed = "completed"
	failed    = "failed"

	scoringKey = "scoring"
)

type scoringStatus struct {
	UUID     string    `json:"scoring_run_uuid"`
	Status   string    `json:"status" enum:"running,completed,failed"`
	Round    string    `json:"round_id"`
	Created  time.Time `json:"created_at"`
	Database string    `json:"database_name"`
}

type scoringLogs struct {
	UUID string   `json:"scoring_run_uuid"`
	Logs []string `json:"logs"`
}

type scoringStarted struct {
	UUID    string `json:"scoring_run_uuid"`
	Message string `json:"message"`
}

// scoringRun is a record of the requests topic. The last for a UUID holds.
type scoringRun struct {
	V     int           `json:"v"`
	State scoringStatus `json:"state"`
	Logs  []string      `json:"logs"`
}

func (s *Server) scoringRoutes() []route {
	one := func(show func(scoringRun) any) func(*call) error {
		return func(c *call) error {
			all, err := s.scorings(c.ctx)
			found, ok := all[strings.ToLower(c.request.PathValue("uuid"))]
			if err == nil && !ok {
				return fail(http.StatusNotFound, "there is no such scoring run")
			}
			return c.json(show(found), err)
		}
	}
	return []route{
		{pattern: "POST /v1/scoring/start", summary: "Score an audit log", gives: scoringStarted{}, handle: s.startScoring,
			form: append([]string{"audit_log", "round_id"}, switches...)},
		{pattern: "GET /v1/scoring/{uuid}/status", summary: "Say how a scoring run stands", gives: scoringStatus{},
			handle: one(func(r scoringRun) any { return r.State })},
		{pattern: "GET /v1/scoring/{uuid}/logs", summary: "Get a scoring run's messages", gives: scoringLogs{},
			handle: one(func(r scoringRun) any { return scoringLogs{r.State.UUID, r.Logs} })},
		{pattern: "GET /v1/scoring", summary: "List the scoring runs, newest first", gives: []scoringStatus{}, handle: func(c *call) error {
			all, err := s.scorings(c.ctx)
			var list []scoringStatus
			for _, r := range all {
				list = append(list, r.State)
			}
			slices.SortFunc(list, func(a, b scoringStatus) int { return b.Created.Compare(a.Created) })
			return c.json(list, err)
		}},
	}
}

func (s *Server) scorings(ctx context.Context) (map[string]scoringRun, error) {
	all := map[string]scoringRun{}
	return all, s.Pipeline.Log.Scan(ctx, schemas.TopicRequests, scoringKey, func(record stream.Record) error {
		var r scoringRun
		if schemas.DecodeNote(record.Value, &r) == nil && r.State.UUID != "" {
			all[r.State.UUID] = r
		}
		return nil
	})
}

func (s *Server) note(ctx context.Context, r scoringRun) error {
	record, err := stream.Event(schemas.TopicRequests, scoringKey, r.State.UUID, r)
	if err != nil {
		return err
	}
	return s.Pipeline.Log.Append(ctx, []stream.Record{record})
}

// startScoring answers once the log is durable. As in the original, a log that
// cannot be scored gives a run that has failed.
func (s *Server) startScoring(c *call) error {
	return s.withForm(c, "audit_log", maxLogBytes, func(f form) (err error) {
		field := func(name string) string { return cmp.Or(f.fields[name], c.query(name)) }
		var messages strings.Builder
		round, on := field("round_id"), map[string]bool{}
		if err := schemas.CheckName(round); err != nil {
			return publish.Refusef("round_id %w", err)
		}
		for _, name := range switches {
			if field(name) == "" { // the rule stays as it is
				continue
			} else if on[strings.ReplaceAll(name, "_", "-")], err = flag(name, field(name), false); err != nil {
				return err
			}
		}
		r := scoringRun{V: schemas.FormatVersion, State: scoringStatus{uuid.NewString(), running, round, time.Now().UTC(), s.Pipeline.Database()}}
		message := "Scoring has started for round " + round
		unlock := s.lock(round)
		if err := s.publishAudit(c.ctx, &messages, host.Audit{
			Common: host.Common{Force: on["force-reprocessing"]}, Logs: []string{f.file}, Round: round, Switches: on,
		}); err != nil {
			r.State.Status, message = failed, fmt.Sprintf("Scoring has failed: %v", err)
		}
		unlock()
		logs := strings.ReplaceAll(messages.String()+message, filepath.Dir(f.file)+"/", "")
		r.Logs = strings.Split(logs, "\n")
		if err := s.note(c.ctx, r); err != nil {
			return err
		}
		s.watchScoring(r)
		return c.json(scoringStarted{r.State.UUID, strings.ReplaceAll(message, filepath.Dir(f.file)+"/", "")}, nil)
	})
}

// publishAudit is `score audit --no-wait`, under the server's environment.
func (s *Server) publishAudit(ctx context.Context, messages io.Writer, audit host.Audit) error {
	h := s.Host
	h.Config.Progress, h.PublishOnly = messages, true
	in, err := h.Audit(ctx, audit)
	if err != nil {
		return err
	}
	if err = errors.Join(in.Publish(ctx, s.Pipeline), in.Close()); in.Problems.Count > 0 {
		fmt.Fprintf(messages, "warning: left out %s of the input:%s\n", english.Plural(in.Problems.Count, "unusable part", ""), in.Problems)
	}
	return err
}

// resumeScorings watches the runs that an earlier process left running.
func (s *Server) resumeScorings(ctx context.Context) error {
	all, err := s.scorings(ctx)
	for _, r := range all {
		s.watchScoring(r)
	}
	return err
}

func (s *Server) watchScoring(r scoringRun) {
	if r.State.Status != running {
		return
	}
	s.background.Go(func() {
		_ = backoff.RetryNotify(func() error { return s.finishScoring(s.life, r) },
			backoff.WithContext(backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0)), s.life),
			func(err error, _ time.Duration) { s.Logger.Warn("watching a scoring run", zap.Error(err)) }) // it ends only with the server
	})
}

func (s *Server) finishScoring(ctx context.Context, r scoringRun) error {
	if err := s.Pipeline.Await(ctx, deployment.Errand{Contest: r.State.Round}); err != nil {
		return err
	}
	standings, err := s.Pipeline.Store.Standings(ctx, r.State.Round, schemas.MainRun)
	if errors.Is(err, clickhouse.ErrNoStandings) {
		standings = &schemas.Standings{Error: "the round has no standings"}
	} else if err != nil {
		return err
	}
	r.State.Status = completed
	last := fmt.Sprintf("Scored %d teams on %d tasks, from %d verdicts", len(standings.Entries), len(standings.Heads), standings.Jobs.Done)
	if standings.Error != "" {
		r.State.Status, last = failed, standings.Error
	}
	r.Logs = slices.Concat(r.Logs, standings.Warnings, []string{last})
	return s.note(ctx, r)
}
