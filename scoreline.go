// Package scoreline embeds the scoring pipeline in a Go program: start or
// connect, score, watch progress, read standings.
//
// The ClickHouse engine and the sandbox run as child processes of the program's
// own executable. This package takes those over as it is initialised, so main
// never runs in them, but the init functions of other packages may.
package scoreline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/tracks"
)

func init() {
	sandbox.Main()
	chdb.Main()
}

// Options say where a deployment's parts are. They mean what the command line's
// flags of the same names do, and the zero value has its defaults.
type Options struct {
	Data, Prefix string
	Kafka        Kafka
	// ClickHouse is a DSN, and ClickHouseCA the path of the authorities to trust for it.
	ClickHouse, ClickHouseCA string
	// Blobs is a folder or an s3:// URL.
	Blobs   string
	Workers int
	// NoSandbox runs submitted code unconfined, as the user who runs the program.
	NoSandbox bool
	// Messages, unless nil, gets the lines that the command line writes to standard error, one Write at a time.
	Messages io.Writer
}

// Kafka names a cluster. With no Brokers, the topics are in the data folder.
type Kafka struct {
	Brokers []string
	TLS     bool
	// CA, Cert and Key are paths of PEM files.
	CA, Cert, Key string
	// SASL is plain, scram-sha-256 or scram-sha-512.
	SASL, User, Password string
}

// Pipeline is an open deployment. It is safe for concurrent use, and must be closed.
type Pipeline struct {
	host host.Host
	open *deployment.Pipeline
	// life ends at Close, or with the failure of the stages that this process runs.
	life    context.Context
	end     context.CancelCauseFunc
	serving sync.WaitGroup
	// publishing gives the versions of an input their numbers in turn.
	publishing sync.Mutex
}

var errClosed = errors.New("the pipeline is closed")

func newPipeline(ctx context.Context, o Options) *Pipeline {
	k := o.Kafka
	p := &Pipeline{host: host.Host{Config: deployment.Config{
		Data: cmp.Or(o.Data, deployment.DefaultData), Prefix: cmp.Or(o.Prefix, deployment.DefaultPrefix), Blobs: o.Blobs,
		Kafka:         k.Brokers,
		KafkaSecurity: kafkalog.Security{TLS: k.TLS, CA: k.CA, Cert: k.Cert, Key: k.Key, SASL: k.SASL, User: k.User, Password: k.Password},
		ClickHouse:    o.ClickHouse, ClickHouseCA: o.ClickHouseCA,
		Workers: cmp.Or(max(0, o.Workers), runtime.GOMAXPROCS(0)), Logger: zap.NewNop(), Unconfined: o.NoSandbox,
		Progress: zapcore.Lock(zapcore.AddSync(cmp.Or(o.Messages, io.Discard))),
	}}}
	p.life, p.end = context.WithCancelCause(context.WithoutCancel(ctx))
	tracks.All().Equip(p.life, &p.host.Config)
	return p
}

// Start runs every stage in this process until Close, as `scoreline serve` does,
// but with no API. The context bounds only the start.
func Start(ctx context.Context, options Options) (_ *Pipeline, err error) {
	p := newPipeline(ctx, options)
	p.host.Config.Stages = []string{deployment.StageDedup, deployment.StageEvaluate, deployment.StageGrade, deployment.StageSink}
	if p.open, err = deployment.Open(ctx, p.host.Config, deployment.Server); err != nil {
		p.end(err)
		return nil, err
	}
	started := make(chan struct{})
	p.serving.Go(func() {
		p.end(p.open.Serve(p.life, func(ctx context.Context) error {
			close(started)
			<-ctx.Done()
			return nil
		}))
	})
	select {
	case <-started:
		return p, nil
	case <-p.life.Done():
		return nil, errors.Join(context.Cause(p.life), p.Close())
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), p.Close())
	}
}

// Connect uses the stages of others: of the process that serves the data folder,
// or of those on the Kafka cluster. It evaluates nothing itself.
func Connect(ctx context.Context, options Options) (_ *Pipeline, err error) {
	p := newPipeline(ctx, options)
	p.host.PublishOnly = true
	if p.open, err = deployment.Open(ctx, p.host.Config, deployment.Visitor); err != nil {
		p.end(err)
		return nil, err
	}
	return p, nil
}

// Close stops the stages that Start began. Whatever they had not finished is
// stored, and the next process to run them carries on with it.
func (p *Pipeline) Close() error {
	p.end(errClosed)
	p.serving.Wait()
	p.publishing.Lock()
	defer p.publishing.Unlock()
	return p.open.Close()
}

// within calls work with a context that also ends with the pipeline.
func within[T any](ctx context.Context, p *Pipeline, work func(context.Context) (T, error)) (result T, err error) {
	if p.life.Err() == nil {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(p.life, cancel)()
		if result, err = work(ctx); err == nil || p.life.Err() == nil {
			return result, err
		}
	}
	return result, fmt.Errorf("scoreline: %w", context.Cause(p.life))
}
