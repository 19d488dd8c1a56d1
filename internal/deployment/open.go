package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// Role is what a process opens a deployment for.
type Role int

const (
	// Scorer calls Process. It queues behind any other command that runs the stages
	// on the same data folder, unless that is a server, whose stages it uses.
	Scorer Role = iota
	// Reader queries, beside any command that is scoring. If the topics are at hand, it
	// refills a ClickHouse that does not match them, and regrades what an earlier release has left.
	Reader
	// Visitor calls Await, and leaves every stage to other processes.
	Visitor
	// Server calls Serve, for Config.Stages.
	Server
)

// Pipeline is an open deployment. A part that is not at hand fails every use with the
// reason: the Log of a Reader who named only ClickHouse, or the Store of stages that need none.
type Pipeline struct {
	*Topics
	Store *clickhouse.Store

	role    Role
	runner  *stream.Runner
	leases  *lease.Queue
	closers []func() error
	// optional are the stages that run only when they are asked for.
	optional []stream.Stage
	// engine is set while this process is the one that runs it.
	engine *chdb.Engine
	// guest means that a server holds the data folder, and runs the stages.
	guest bool
}

// Open returns a Pipeline, which must be closed.
func Open(ctx context.Context, config Config, role Role) (*Pipeline, error) {
	if role == Visitor && config.usesFolder() && !config.Served() {
		return nil, fmt.Errorf("no process serves %s; start one, or name both Kafka and ClickHouse", config.Data)
	}
	p, err := newPipeline(ctx, config, role)
	if err != nil {
		return nil, err
	}
	switch {
	case role == Server:
		err = p.openToServe(ctx)
	case role != Reader:
		err = p.openToScore(ctx)
	case config.localEngine():
		err = p.connectEngine(ctx)
	default:
		err = p.connectServer(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// With keeps a pipeline open for as long as use takes.
func With(ctx context.Context, config Config, role Role, use func(*Pipeline) error) error {
	p, err := Open(ctx, config, role)
	if err != nil {
		return err
	}
	return errors.Join(use(p), p.Close())
}

// newPipeline opens all but the store.
func newPipeline(ctx context.Context, config Config, role Role) (*Pipeline, error) {
	blobs, err := config.openBlobs(ctx)
	if err == nil && role == Reader {
		err = config.CheckExists()
	}
	if err != nil {
		return nil, err
	}
	var log stream.Log
	if role == Reader && config.lacksTopics() {
		log = absentLog{fmt.Errorf("this needs the topics, which are not in %s; name their brokers with --kafka", config.Data)}
	} else if log, err = config.openLog(ctx, role == Server); err != nil {
		return nil, err
	}
	retries := patience
	if role == Server {
		retries = 0 // for ever
	}
	return &Pipeline{
		Topics: &Topics{log, blobs, config}, role: role, closers: []func() error{log.Close},
		runner: stream.NewRunner(log, config.Logger, retries), leases: lease.NewQueue(cmp.Or(config.Lease, DefaultLease)),
	}, nil
}

func (p *Pipeline) openToScore(ctx context.Context) error {
	if p.config.usesFolder() {
		if err := p.queue(ctx); err != nil {
			return err
		}
	}
	if !p.guest || !p.config.localEngine() {
		return p.startStore(ctx)
	}
	borrowed, err := p.borrowStore(ctx)
	if err == nil && !borrowed {
		err = fmt.Errorf("`scoreline serve` holds %s, but runs no ClickHouse; use --no-wait, or give it the sink stage", p.config.Data)
	}
	return err
}

// queue waits until this process has the data folder, or is the guest of a server that has.
func (p *Pipeline) queue(ctx context.Context) error {
	locked, err := p.lockFolder(ctx, func() (bool, error) { return p.config.Served(), nil })
	p.guest = !locked
	return err
}

// Database is the name of the one in ClickHouse.
func (p *Pipeline) Database() string { return p.config.Prefix }

// Idle reports that no other process can be running the stages, so that any
// backlog will stay as it is.
func (p *Pipeline) Idle() bool { return p.engine != nil && p.config.localLog() }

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
