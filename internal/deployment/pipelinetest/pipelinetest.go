// Package pipelinetest gives tests a real pipeline, with the track of gradingtest.
package pipelinetest

import (
	"io"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

// Open returns a pipeline on an empty data folder. With no DSN, it runs the engine there.
// TestMain must call chdb.Main.
func Open(t *testing.T, dsn string) *deployment.Pipeline {
	t.Helper()
	p, err := deployment.Open(t.Context(), deployment.Config{
		Data: t.TempDir(), Prefix: deployment.DefaultPrefix, ClickHouse: dsn,
		Tracks: gradingtest.Registry(), Workers: 1, Logger: zap.NewNop(), Progress: io.Discard,
	}, deployment.Scorer)
	want.NoError(t, err)
	t.Cleanup(func() { want.NoError(t, p.Close()) })
	return p
}

// Score publishes facts, and returns once their results are stored.
func Score(t *testing.T, p *deployment.Pipeline, facts ...schemas.Fact) {
	t.Helper()
	stagetest.Append(t, p.Log, schemas.TopicSubmissions, facts...)
	_, err := p.Process(t.Context(), deployment.WaitRequest{})
	want.NoError(t, err)
}
