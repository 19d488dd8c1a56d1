package deployment

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

func TestMain(m *testing.M) {
	chdb.Main()
	m.Run()
}

func newConfig(t *testing.T) Config {
	return Config{
		Data: filepath.Join(t.TempDir(), "data"), Prefix: DefaultPrefix,
		Tracks: gradingtest.Registry(), Workers: 1, Logger: zap.NewNop(), Progress: io.Discard,
	}
}

// as keeps a pipeline open while use runs.
func as(t *testing.T, config Config, role Role, use func(*Pipeline)) {
	t.Helper()
	p, err := Open(t.Context(), config, role)
	want.NoError(t, err)
	defer func() { want.NoError(t, p.Close()) }()
	use(p)
}

// serve runs the stages while use runs.
func serve(t *testing.T, config Config, stages []string, use func(*Pipeline)) {
	t.Helper()
	config.Stages = stages
	as(t, config, Server, func(p *Pipeline) {
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- p.Serve(ctx, func(ctx context.Context) error { <-ctx.Done(); return nil }) }()
		defer func() { stop(); <-ended }() //nolint:errcheck // it was told to stop
		use(p)
	})
}

func give(t *testing.T, config Config, points int) {
	t.Helper()
	want.NoError(t, WithTopics(t.Context(), config, func(topics *Topics) error {
		stagetest.Append(t, topics.Log, schemas.TopicSubmissions, gradingtest.Points("t", "ann", points))
		return nil
	}))
}

func wantScore(t *testing.T, p *Pipeline, score float64) {
	t.Helper()
	standings, err := p.Store.Standings(t.Context(), gradingtest.Contest, schemas.MainRun)
	want.NoError(t, err)
	want.Equal(t, *standings.Entries[0].Score, score)
}

func process(t *testing.T, p *Pipeline) {
	t.Helper()
	_, err := p.Process(t.Context(), WaitRequest{})
	want.NoError(t, err)
}

func TestOnlyWhoPublishesMakesAFolder(t *testing.T) {
	config := newConfig(t)
	_, err := Open(t.Context(), config, Reader)
	want.Error(t, err, ErrNoFolder.Error())
	_, err = Open(t.Context(), config, Visitor)
	want.Error(t, err, "no process serves")
	want.Error(t, Rebuild(t.Context(), config), "holds no topics")
	_, err = os.Stat(config.Data)
	want.Equal(t, errors.Is(err, os.ErrNotExist), true)
	give(t, config, 1)
	want.NoError(t, config.CheckExists())
}

// hearer calls itself with each message.
type hearer func(string)

func (h hearer) Write(p []byte) (int, error) { h(string(p)); return len(p), nil }

func TestAScorerQueuesAndOthersDoNot(t *testing.T) {
	config := newConfig(t)
	as(t, config, Scorer, func(p *Pipeline) {
		give(t, config, 3)
		process(t, p)
		as(t, config, Reader, func(p *Pipeline) { wantScore(t, p, 3) })

		ctx, giveUp := context.WithCancelCause(t.Context())
		defer giveUp(nil)
		second := config
		second.Progress = hearer(func(message string) { giveUp(errors.New(message)) })
		_, err := Open(ctx, second, Scorer)
		want.Error(t, err, "Waiting for another command")
	})
}

func TestAReaderRefillsFromTheTopicsAndCanDoWithoutThem(t *testing.T) {
	config := newConfig(t)
	give(t, config, 3)
	as(t, config, Scorer, func(p *Pipeline) { process(t, p) })
	want.NoError(t, os.RemoveAll(config.engineDir()))
	as(t, config, Reader, func(p *Pipeline) { wantScore(t, p, 3) })

	want.NoError(t, os.Remove(config.topicsFile()))
	as(t, config, Reader, func(p *Pipeline) {
		wantScore(t, p, 3)
		want.Error(t, p.NeedLog(), "this needs the topics")
		_, err := p.Contest(t.Context(), gradingtest.Contest, "")
		want.Error(t, err, "this needs the topics")
		lags, err := p.Lags(t.Context())
		want.NoError(t, err)
		want.Equal(t, lags, nil)
	})
}

func TestGuestsUseTheStagesOfAServer(t *testing.T) {
	config := newConfig(t)
	serve(t, config, DefaultStages(), func(*Pipeline) {
		give(t, config, 3)
		as(t, config, Scorer, func(p *Pipeline) {
			process(t, p)
			wantScore(t, p, 3)
		})
		give(t, config, 4)
		as(t, config, Visitor, func(p *Pipeline) {
			want.NoError(t, p.Await(t.Context(), WaitRequest{}))
			wantScore(t, p, 7)
		})
		_, err := Open(t.Context(), config, Server)
		want.Error(t, err, "stop it first")
		want.Error(t, Rebuild(t.Context(), config), "stop it first")
	})
}

func TestStagesThatNeedNoClickHouseOpenNone(t *testing.T) {
	config := newConfig(t)
	serve(t, config, []string{StageDedup, StageGrade}, func(p *Pipeline) {
		give(t, config, 3)
		want.NoError(t, p.AwaitFacts(t.Context()))
		want.Equal(t, p.Problems(t.Context()), nil)
		lags, err := p.Lags(t.Context())
		want.NoError(t, err)
		var stages []string
		for _, lag := range lags {
			stages = append(stages, lag.Stage)
		}
		want.Equal(t, strings.Join(stages, " "), "dedup grade evaluate")
		_, err = p.Jobs(t.Context(), "")
		want.Error(t, err, "has not opened ClickHouse")
		_, err = Open(t.Context(), config, Scorer)
		want.Error(t, err, "runs no ClickHouse")
	})
	_, err := os.Stat(config.engineDir())
	want.Equal(t, errors.Is(err, os.ErrNotExist), true)
}
