package stream_test

import (
	"context"
	"errors"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
)

func TestLagSumsAStagesTopics(t *testing.T) {
	log, stage := stagetest.NewLog(t), copyStage(noFault)
	stage.Topics = append(stage.Topics, "audit")
	wantLag(t, log, stage, 0)
	give(t, log, "a", "b")
	logtest.Must(t, log.Append(t.Context(), []stream.Record{{Topic: "audit", Value: []byte("c")}}))
	wantLag(t, log, stage, 3)
	stagetest.Drain(t, log, stage)
	wantLag(t, log, stage, 0)
	stage.Group = "renamed"
	wantLag(t, log, stage, 3)
}

func TestAwaitSeesAnotherRunnersCommits(t *testing.T) {
	log, stage := stagetest.NewLog(t), copyStage(noFault)
	give(t, log, "a", "b")
	stagetest.Start(t, log, stage)
	logtest.Must(t, stream.NewRunner(log, zap.NewNop(), 0).Await(t.Context(), stage))
	if got := copied(t, log); got != "ab" {
		t.Errorf("published %q when Await returned, want ab", got)
	}
}

// busyLog gains a record whenever its end has been sampled.
type busyLog struct{ stream.Log }

func (l busyLog) Ends(ctx context.Context, topic string) ([]int64, error) {
	ends, err := l.Log.Ends(ctx, topic)
	return ends, errors.Join(err, l.Append(ctx, logtest.Keyed("contest", "late")))
}

func TestAwaitIgnoresLaterRecords(t *testing.T) {
	log, stage := stagetest.NewLog(t), copyStage(noFault)
	logtest.Must(t, stream.NewRunner(busyLog{log}, zap.NewNop(), 0).Await(t.Context(), stage))
	wantLag(t, log, stage, 1)
}

func TestAwaitReturnsWhyItWasCancelled(t *testing.T) {
	log := stagetest.NewLog(t)
	give(t, log, "a")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errInjected)
	if err := stream.NewRunner(log, zap.NewNop(), 0).Await(ctx, copyStage(noFault)); !errors.Is(err, errInjected) {
		t.Errorf("Await = %v, want %v", err, errInjected)
	}
}
