package aixcc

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
	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/route"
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

func (s *server) scoringRoutes() []route.Route {
	one := func(show func(scoringRun) any) func(*route.Call) error {
		return func(c *route.Call) error {
			all, err := s.scorings(c.Ctx)
			found, ok := all[strings.ToLower(c.Request.PathValue("uuid"))]
			if err == nil && !ok {
				return route.Fail(http.StatusNotFound, "there is no such scoring run")
			}
			return c.JSON(show(found), err)
		}
	}
	return []route.Route{
		{Pattern: "POST /v1/scoring/start", Summary: "Score an audit log", Gives: scoringStarted{}, Handle: s.startScoring,
			Form: append([]string{"audit_log", "round_id"}, switches...)},
		{Pattern: "GET /v1/scoring/{uuid}/status", Summary: "Say how a scoring run stands", Gives: scoringStatus{},
			Handle: one(func(r scoringRun) any { return r.State })},
		{Pattern: "GET /v1/scoring/{uuid}/logs", Summary: "Get a scoring run's messages", Gives: scoringLogs{},
			Handle: one(func(r scoringRun) any { return scoringLogs{r.State.UUID, r.Logs} })},
		{Pattern: "GET /v1/scoring", Summary: "List the scoring runs, newest first", Gives: []scoringStatus{}, Handle: func(c *route.Call) error {
			all, err := s.scorings(c.Ctx)
			var list []scoringStatus
			for _, r := range all {
				list = append(list, r.State)
			}
			slices.SortFunc(list, func(a, b scoringStatus) int { return b.Created.Compare(a.Created) })
			return c.JSON(list, err)
		}},
	}
}

func (s *server) scorings(ctx context.Context) (map[string]scoringRun, error) {
	all := map[string]scoringRun{}
	return all, s.Pipeline.Log.Scan(ctx, schemas.TopicRequests, scoringKey, func(record stream.Record) error {
		var r scoringRun
		if schemas.DecodeNote(record.Value, &r) == nil && r.State.UUID != "" {
			all[r.State.UUID] = r
		}
		return nil
	})
}

func (s *server) note(ctx context.Context, r scoringRun) error {
	record, err := stream.Event(schemas.TopicRequests, scoringKey, r.State.UUID, r)
	if err != nil {
		return err
	}
	return s.Pipeline.Log.Append(ctx, []stream.Record{record})
}

// startScoring answers once the log is durable. As in the original, a log that
// cannot be scored gives a run that has failed.
func (s *server) startScoring(c *route.Call) error {
	return c.WithForm("audit_log", maxLogBytes, func(f route.Form) (err error) {
		field := func(name string) string { return cmp.Or(f.Fields[name], c.Query(name)) }
		var messages strings.Builder
		round, on := field("round_id"), map[string]bool{}
		if err := schemas.CheckName(round); err != nil {
			return publish.Refusef("round_id %w", err)
		}
		for _, name := range switches {
			if field(name) == "" { // the rule stays as it is
				continue
			} else if on[strings.ReplaceAll(name, "_", "-")], err = route.Flag(name, field(name), false); err != nil {
				return err
			}
		}
		r := scoringRun{V: schemas.FormatVersion, State: scoringStatus{uuid.NewString(), running, round, time.Now().UTC(), s.Pipeline.Database()}}
		message := "Scoring has started for round " + round
		unlock := s.Lock(round)
		if err := s.publishAudit(c.Ctx, &messages, Audit{
			Common: host.Common{Force: on["force-reprocessing"]}, Logs: []string{f.File}, Round: round, Switches: on,
		}); err != nil {
			r.State.Status, message = failed, fmt.Sprintf("Scoring has failed: %v", err)
		}
		unlock()
		logs := strings.ReplaceAll(messages.String()+message, filepath.Dir(f.File)+"/", "")
		r.Logs = strings.Split(logs, "\n")
		if err := s.note(c.Ctx, r); err != nil {
			return err
		}
		s.watchScoring(r)
		return c.JSON(scoringStarted{r.State.UUID, strings.ReplaceAll(message, filepath.Dir(f.File)+"/", "")}, nil)
	})
}

// publishAudit is `score audit --no-wait`, under the server's environment.
func (s *server) publishAudit(ctx context.Context, messages io.Writer, audit Audit) error {
	h := s.Host
	h.Config.Progress, h.PublishOnly = messages, true
	in, err := audit.Read(ctx, h)
	if err != nil {
		return err
	}
	if err = errors.Join(in.Publish(ctx, s.Pipeline.Topics), in.Close()); in.Problems.Count > 0 {
		fmt.Fprintf(messages, "warning: left out %s of the input:%s\n", report.Count(in.Problems.Count, "unusable part"), in.Problems)
	}
	return err
}

// resumeScorings watches the runs that an earlier process left running.
func (s *server) resumeScorings(ctx context.Context) error {
	all, err := s.scorings(ctx)
	for _, r := range all {
		s.watchScoring(r)
	}
	return err
}

func (s *server) watchScoring(r scoringRun) {
	if r.State.Status != running {
		return
	}
	s.Background.Go(func() {
		_ = backoff.RetryNotify(func() error { return s.finishScoring(s.Life, r) },
			backoff.WithContext(backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0)), s.Life),
			func(err error, _ time.Duration) { s.Host.Config.Logger.Warn("watching a scoring run", zap.Error(err)) }) // it ends only with the server
	})
}

func (s *server) finishScoring(ctx context.Context, r scoringRun) error {
	if err := s.Pipeline.Await(ctx, deployment.WaitRequest{Contest: r.State.Round}); err != nil {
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
