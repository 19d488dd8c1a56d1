package deployment

import (
	"context"
	"errors"
	"fmt"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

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
	if locked, err := p.lockFolder(ctx, func() (bool, error) { return p.borrowStore(ctx) }); !locked {
		return err
	}
	err := p.withoutGuests(func() error {
		if err := p.mendEngine(ctx); err != nil || !p.hasLog() {
			return err
		}
		return p.refill(ctx)
	})
	if err != nil || !p.hasLog() {
		return err
	}
	return p.regrade(ctx)
}

// connectServer writes to the server, and waits for other commands, only if it is empty or unsound.
func (p *Pipeline) connectServer(ctx context.Context) error {
	if err := p.openServer(ctx); err != nil || !p.hasLog() {
		return err
	}
	if fault := p.prove(ctx); !unsound(fault) && !p.Store.Unbound() {
		return fault
	}
	if p.config.localLog() {
		if err := p.queue(ctx); err != nil {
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
	if !p.hasStore() {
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
