package tracktest

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/processors/dedup"
	"github.com/scoreline/scoreline/processors/evaluate"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/schemas"
)

// Site is a local deployment whose stages run in the test's own process.
type Site struct {
	*deployment.Pipeline
	Host host.Host

	t    *testing.T
	stop func()
}

// Start runs some stages until the test ends. TestMain must call sandbox.Main
// if a job runs code, and chdb.Main if a stage needs ClickHouse.
func Start(t *testing.T, tracks track.List, stages ...string) *Site {
	t.Helper()
	s := &Site{t: t, Host: host.Host{Config: deployment.Config{
		Data: filepath.Join(t.TempDir(), "data"), Prefix: deployment.DefaultPrefix, Stages: stages,
		Workers: 2, Logger: zap.NewNop(), Progress: io.Discard,
	}}}
	tracks.Equip(t.Context(), &s.Host.Config)
	s.start()
	t.Cleanup(func() {
		s.stop()
		must(t, tree.Remove(s.Host.Config.Data))
	})
	return s
}

func (s *Site) start() {
	p, err := deployment.Open(s.t.Context(), s.Host.Config, deployment.Server)
	must(s.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- p.Serve(ctx, func(ctx context.Context) error {
			close(started)
			<-ctx.Done()
			return nil
		})
	}()
	select {
	case <-started:
	case err := <-ended:
		cancel()
		s.t.Fatal(err, p.Close())
	}
	s.Pipeline, s.stop = p, sync.OnceFunc(func() {
		cancel()
		must(s.t, <-ended)
		must(s.t, p.Close())
	})
}

// Score publishes an input, waits for its results, and returns the contest's name.
func (s *Site) Score(input host.Input) string {
	s.t.Helper()
	batch, err := input.Read(s.t.Context(), s.Host)
	must(s.t, err)
	must(s.t, batch.Publish(s.t.Context(), s.Topics))
	must(s.t, batch.Close())
	s.settle()
	return batch.Contest
}

// settle waits until the results topic has all that follows from what was published.
func (s *Site) settle() {
	s.t.Helper()
	ctx, config := s.t.Context(), s.Host.Config
	runner := stream.NewRunner(s.Log, config.Logger, 0)
	facts := func() []int64 {
		ends, err := s.Log.Ends(ctx, schemas.TopicFacts)
		must(s.t, err)
		return ends
	}
	must(s.t, runner.Await(ctx, dedup.Stage(s.Log, config.Tracks)))
	for graded := []int64(nil); !slices.Equal(graded, facts()); {
		graded = facts()
		must(s.t, runner.Await(ctx, grade.Stage(s.Log, config.Tracks, config.Logger)))
		if slices.Contains(config.Stages, deployment.StageEvaluate) {
			must(s.t, runner.Await(ctx, evaluate.Stage(s.Log, nil, config.Unconfined)))
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
