package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// Pipeline is an open deployment.
type Pipeline struct {
	// Log is nil after Connect, if the topics were not named.
	Log stream.Log
	// Store is nil after OpenLog.
	Store *clickhouse.Store
	Blobs *blob.Store

	config  Config
	engine  *chdb.Engine // nil unless this process runs it
	closers []func() error
	// guest means that a server holds the data folder, and runs the stages.
	guest bool
	// stages, optional and runner are a server's.
	stages   []string
	optional []stream.Stage
	leases   *lease.Queue
	runner   *stream.Runner
}

// Contest opens one contest, as inputs.Open does.
func (p *Pipeline) Contest(ctx context.Context, name, track string) (*publish.Contest, error) {
	return publish.Open(ctx, p.Log, p.config.Tracks, name, track)
}

// OpenLog opens only the topics, to publish without waiting for anything.
func OpenLog(ctx context.Context, config Config) (*Pipeline, error) {
	return open(ctx, config, func(p *Pipeline) error { return p.openLog(ctx) })
}

// Start opens all that the stages need. It queues behind any other command that
// runs them on the same data folder, unless that is a server, whose stages it uses.
func Start(ctx context.Context, config Config) (*Pipeline, error) {
	return open(ctx, config, func(p *Pipeline) error {
		if err := p.openLog(ctx); err != nil {
			return err
		}
		if config.usesFolder() {
			if err := config.makeFolder(); err != nil {
				return err
			}
			locked, err := p.lockFolder(ctx, func() (bool, error) { return config.Served(), nil })
			if p.guest = !locked; err != nil {
				return err
			}
		}
		if !p.guest || !config.localEngine() {
			return p.startStore(ctx)
		}
		borrowed, err := p.borrowStore(ctx)
		if err == nil && !borrowed {
			err = fmt.Errorf("`scoreline serve` holds %s, but runs no ClickHouse; use --no-wait, or give it the sink stage", config.Data)
		}
		return err
	})
}

// NeedLog says why a pipeline from Connect cannot read the topics.
func (p *Pipeline) NeedLog() error {
	if p.Log == nil {
		return fmt.Errorf("this needs the topics, which are not in %s; name their brokers with --kafka", p.config.Data)
	}
	return nil
}

// Database is the name of the one in ClickHouse.
func (p *Pipeline) Database() string { return p.config.Prefix }

// Idle reports that no other process can be running the stages, so that any
// backlog will stay as it is.
func (p *Pipeline) Idle() bool { return p.engine != nil && p.config.localLog() }

// Connect opens a deployment for queries, beside any command that is scoring.
// If the topics are at hand, it refills a ClickHouse that does not match them.
// It regrades what an earlier release has left there.
func Connect(ctx context.Context, config Config) (*Pipeline, error) {
	return open(ctx, config, func(p *Pipeline) error {
		if err := config.CheckExists(); err != nil {
			return err
		}
		if _, err := os.Stat(config.topicsFile()); err == nil || !config.localLog() {
			if err := p.openLog(ctx); err != nil {
				return err
			}
		}
		if config.localEngine() {
			return p.connectEngine(ctx)
		}
		return p.connectServer(ctx)
	})
}

// Opener is one of the ways to open a pipeline.
type Opener func(context.Context, Config) (*Pipeline, error)

// With keeps a pipeline open for as long as use takes.
func With(ctx context.Context, config Config, open Opener, use func(*Pipeline) error) error {
	p, err := open(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(use(p), p.Close())
}

func open(ctx context.Context, config Config, steps func(*Pipeline) error) (*Pipeline, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	blobs, err := blob.Open(ctx, cmp.Or(config.Blobs, config.blobsDir()), config.blobsDir())
	if err != nil {
		return nil, fmt.Errorf("--blobs: %w", err)
	}
	p := &Pipeline{config: config, Blobs: blobs}
	if err := steps(p); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pipeline) onClose(closer func() error) { p.closers = append(p.closers, closer) }

// Close releases everything, and stops the engine if this process started it.
func (p *Pipeline) Close() error { return p.closeAfter(0) }

// closeAfter releases all but the first n things that were opened.
func (p *Pipeline) closeAfter(n int) error {
	var err error
	for _, closer := range slices.Backward(p.closers[n:]) {
		err = errors.Join(err, closer())
	}
	p.closers = p.closers[:n]
	return err
}

func (p *Pipeline) openLog(ctx context.Context) (err error) {
	var log stream.Log
	if c := p.config; !c.localLog() {
		log, err = kafkalog.Open(ctx, kafkalog.Config{
			Brokers: c.Kafka, Security: c.KafkaSecurity, Session: c.KafkaSession, Server: p.stages != nil, Logger: c.Logger,
			Prefix: c.Prefix, Topics: schemas.Topics(), Paired: []string{schemas.TopicJobs, schemas.TopicVerdicts}, Layout: c.Layout,
			Register: schemas.TopicIdentity, Inlets: []string{schemas.TopicAudit, schemas.TopicSubmissions},
		})
	} else if err = c.makeFolder(); err == nil {
		log, err = locallog.Open(ctx, c.topicsFile(), c.Prefix)
	}
	if err != nil {
		return err
	}
	p.Log = log
	p.onClose(log.Close)
	return nil
}

// startStore opens a store that matches the log. It needs the folder's lock, unless ClickHouse is a server.
func (p *Pipeline) startStore(ctx context.Context) error {
	if !p.config.localEngine() {
		if err := p.openServer(ctx); err != nil {
			return err
		}
		return p.mend(ctx)
	}
	return p.withoutGuests(func() error { return p.mendEngine(ctx) })
}

// withoutGuests keeps other commands from borrowing an engine that work starts, until it returns.
func (p *Pipeline) withoutGuests(work func() error) error {
	sign := flock.New(p.config.mendingFile())
	defer sign.Close()
	if err := sign.Lock(); err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	}
	return work()
}

func (p *Pipeline) openServer(ctx context.Context) error {
	return p.openStore(ctx, chdb.Endpoint{Writer: p.config.ClickHouse, Reader: p.config.ClickHouse})
}

func (p *Pipeline) startEngine(ctx context.Context) error {
	engine, err := chdb.Start(ctx, p.config.engineDir(), p.config.Progress)
	if err != nil {
		return err
	}
	p.engine = engine
	p.onClose(engine.Close)
	return p.openStore(ctx, engine.Endpoint())
}

// connectEngine borrows the folder's engine, or else starts it and brings it up to date.
func (p *Pipeline) connectEngine(ctx context.Context) error {
	if err := p.config.makeFolder(); err != nil {
		return err
	}
	if locked, err := p.lockFolder(ctx, func() (bool, error) { return p.borrowStore(ctx) }); !locked {
		return err
	}
	err := p.withoutGuests(func() error {
		if err := p.mendEngine(ctx); err != nil || p.Log == nil {
			return err
		}
		return p.refill(ctx)
	})
	if err != nil || p.Log == nil {
		return err
	}
	return p.regrade(ctx)
}

// connectServer writes to the server, and waits for other commands, only if it is empty or unsound.
func (p *Pipeline) connectServer(ctx context.Context) error {
	if err := p.openServer(ctx); err != nil || p.Log == nil {
		return err
	}
	if fault := p.prove(ctx); !unsound(fault) && !p.Store.Unbound() {
		return fault
	}
	if p.config.localLog() {
		locked, err := p.lockFolder(ctx, func() (bool, error) { return p.config.Served(), nil })
		if p.guest = !locked; err != nil {
			return err
		}
	}
	// Opened again, since whoever held the lock may have filled it.
	if err := p.startStore(ctx); err != nil || !p.Store.Unbound() {
		return err
	}
	if others, err := p.othersFill(ctx); others || err != nil {
		return err
	}
	return p.refill(ctx)
}

// borrowStore uses the engine of another process, if one is on offer.
func (p *Pipeline) borrowStore(ctx context.Context) (bool, error) {
	endpoint, release, err := chdb.Attach(ctx, p.config.engineDir())
	if errors.Is(err, chdb.ErrNotRunning) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	// Asked second: an owner puts up this sign before it offers its engine.
	sign := flock.New(p.config.mendingFile())
	defer sign.Close()
	if mended, err := sign.TryRLock(); !mended {
		release()
		return false, err
	}
	p.onClose(func() error { release(); return nil })
	return true, p.openStore(ctx, endpoint)
}

func (p *Pipeline) openStore(ctx context.Context, at chdb.Endpoint) error {
	config := clickhouse.Config{Writer: at.Writer, Reader: at.Reader, Database: p.config.Prefix}
	if !p.config.localEngine() {
		config.CA = p.config.ClickHouseCA
	}
	store, err := clickhouse.Open(ctx, config)
	if err != nil {
		return err
	}
	p.Store = store
	p.onClose(store.Close)
	return nil
}

// bind ties the store to the log, before the sink may write to it.
func (p *Pipeline) bind(ctx context.Context) error {
	if p.Store == nil {
		return nil
	}
	identity, err := stream.Identity(ctx, p.Log)
	if err != nil {
		return err
	}
	err = p.Store.Bind(ctx, identity)
	if errors.Is(err, clickhouse.ErrOtherLog) {
		return fmt.Errorf("%w. Use the --kafka and --data that filled it, or another --prefix; "+
			"or run `scoreline rebuild` to empty it and fill it from this log", err)
	}
	return err
}
