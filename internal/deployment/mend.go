package deployment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// watchInterval is how often a process asks whether a ClickHouse server's database is still the one that it opened.
const watchInterval = 5 * time.Second

func unsound(err error) bool { return errors.As(err, new(clickhouse.UnsoundError)) }

// prove checks the store against the log, if that is at hand and is the one that fills it.
func (p *Pipeline) prove(ctx context.Context) error {
	if !p.hasLog() || p.Store.Unbound() {
		return nil
	}
	identity, err := stream.Identity(ctx, p.Log)
	if err != nil {
		return err
	}
	if !p.Store.BoundToOther(identity) {
		return p.Store.Prove(ctx, p.Log)
	}
	if p.config.localEngine() {
		return p.bind(ctx) // which refuses
	}
	return nil // a server can be queried from any folder
}

// mend empties a store that fails its proof. A command also fills it again,
// which a server leaves to the sink stage. On a local log it needs the folder's lock.
func (p *Pipeline) mend(ctx context.Context) error {
	fault := p.prove(ctx)
	if !unsound(fault) {
		return fault
	}
	if others, err := p.othersFill(ctx); err != nil {
		return err
	} else if others {
		return fmt.Errorf("%w. Restart the `scoreline serve` that runs the sink stage, and it fills ClickHouse again", fault)
	}
	fmt.Fprintf(p.config.Progress, "%v; emptying it\n", fault)
	if err := p.Store.Reset(ctx); err != nil || p.role == Server {
		return err
	}
	return p.refill(ctx)
}

// othersFill reports whether this is a command that must leave the store to a server.
func (p *Pipeline) othersFill(ctx context.Context) (bool, error) {
	log, shared := p.Log.(*kafkalog.Log)
	switch {
	case p.role == Server || p.engine != nil:
		return false, nil
	case !shared:
		return p.guest, nil
	case p.config.OnlyWait:
		return true, nil
	}
	return log.Served(ctx, p.Store.Stage().Group)
}

func (p *Pipeline) mendEngine(ctx context.Context) error {
	return p.startEngineWith(ctx, func() error { return p.mend(ctx) })
}

// startEngineWith starts the engine and calls prepare. If its files are too
// damaged for that, it deletes them and begins again.
func (p *Pipeline) startEngineWith(ctx context.Context, prepare func() error) error {
	earlier := len(p.closers)
	attempt := func() error {
		if err := p.startEngine(ctx); err != nil {
			return err
		}
		return prepare()
	}
	fault := attempt()
	if !p.hasLog() || !unsound(fault) && !errors.Is(fault, chdb.ErrDamaged) {
		return fault
	}
	fmt.Fprintf(p.config.Progress, "ClickHouse cannot use %s; starting it afresh\n", p.config.engineDir())
	if err := errors.Join(p.closeAfter(earlier), chdb.Erase(p.config.engineDir())); err != nil {
		return errors.Join(fault, err)
	}
	if err := attempt(); err != nil || p.role == Server {
		return err
	}
	return p.refill(ctx)
}

// refill returns once the store has all that the topics hold.
func (p *Pipeline) refill(ctx context.Context) error {
	empty := p.Store.Unbound()
	return p.work(ctx, func(c runningStages) error {
		sink := p.Store.Stage()
		if lag, err := stream.Lag(c.ctx, p.Log, sink); err != nil || lag == 0 {
			return err
		}
		if empty {
			fmt.Fprintln(p.config.Progress, "ClickHouse is empty; filling it from the topics")
		}
		p.standIn(c, sink)
		return c.await(sink)
	})
}

// watchStore fails once the store is of no more use: its engine has stopped, or
// another process has emptied it, so that this one's sink has the wrong offsets.
func (p *Pipeline) watchStore(ctx context.Context) error {
	var stopped <-chan struct{}
	var looks <-chan time.Time
	if p.engine != nil {
		stopped = p.engine.Done()
	} else if p.hasStore() {
		looks = time.Tick(watchInterval)
	}
	for {
		select {
		case <-stopped:
			return p.engine.Err()
		case <-looks:
			if p.Store.Replaced(ctx) {
				return errors.New("another process has emptied ClickHouse to fill it again. Nothing is lost: start this one again")
			}
		case <-ctx.Done():
			return nil
		}
	}
}
