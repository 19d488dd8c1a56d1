// Package chdb runs the real ClickHouse engine on a machine that has no
// server. The program re-executes itself, loads the chDB library in that child
// and serves HTTP on loopback, so one client serves a laptop and a cluster, and
// a crash of the engine is an error in the parent.
package chdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Endpoint holds two HTTP DSNs for clickhouse.ParseDSN. They name no database,
// carry passwords, and are valid for one run of the engine.
type Endpoint struct {
	// Writer has every right.
	Writer string `json:"writer"`
	// Reader may select from any database, and reaches no file, URL or program.
	Reader string `json:"reader"`
}

// Engine is a running engine that this process owns, and that never outlives
// it. Its methods are safe for concurrent use.
type Engine struct {
	dir      string
	endpoint Endpoint
	process  *process
	withdraw func() error
	close    func() error

	stopping chan struct{}
	done     chan struct{}
	err      error // set before done is closed
}

// Start returns an engine that answers queries, after fetching the library as
// Install does if need be. The caller holds the data folder's lock. All of the
// engine's files are in dir, which is created if it is missing.
//
// ctx bounds only the start: the engine runs until Close.
func Start(ctx context.Context, dir string, progress io.Writer) (*Engine, error) {
	return startChild(ctx, dir, progress)
}

// StartNative is Start for tests of the native protocol, and also returns the
// Writer's DSN for that. One wrong password there aborts the engine.
func StartNative(ctx context.Context, dir string, progress io.Writer) (*Engine, string, error) {
	port, err := freePort()
	if err != nil {
		return nil, "", fmt.Errorf("find a free port: %w", err)
	}
	e, err := startChild(ctx, dir, progress, strconv.Itoa(port))
	if err != nil {
		return nil, "", err
	}
	user, _, _ := strings.Cut(strings.TrimPrefix(e.endpoint.Writer, "http://"), "@")
	return e, fmt.Sprintf("clickhouse://%s@%s:%d", user, loopback, port), nil
}

// startChild passes more arguments to the child.
func startChild(ctx context.Context, dir string, progress io.Writer, more ...string) (*Engine, error) {
	if !mainCalled.Load() {
		return nil, errors.New("start ClickHouse: embedded.Main must be called first, in main or TestMain")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	library, err := Install(ctx, progress)
	if err != nil {
		return nil, err
	}
	p, endpoint, err := launch(ctx, dir, library, freePort, more...)
	if err != nil {
		return nil, explainStart(dir, library, err)
	}
	withdraw, err := offer(dir, endpoint)
	if err != nil {
		p.stop()
		return nil, explainStart(dir, library, err)
	}
	e := &Engine{
		dir:      dir,
		endpoint: endpoint,
		process:  p,
		withdraw: sync.OnceValue(withdraw),
		stopping: make(chan struct{}),
		done:     make(chan struct{}),
	}
	e.close = sync.OnceValue(e.shutDown)
	go e.watch()
	return e, nil
}

// Endpoint says how to reach the engine.
func (e *Engine) Endpoint() Endpoint { return e.endpoint }

// Done is closed once the engine has stopped, by itself or through Close.
func (e *Engine) Done() <-chan struct{} { return e.done }

// Err says why the engine stopped by itself, with the end of its log. It is
// nil while the engine runs, and if Close stopped it.
func (e *Engine) Err() error {
	select {
	case <-e.done:
		return e.err
	default:
		return nil
	}
}

// Close turns new guests away, waits for those attached, and stops the engine.
// Acknowledged inserts are on disk; statements in flight are cut off. Further
// calls return the first one's result.
func (e *Engine) Close() error { return e.close() }

func (e *Engine) shutDown() error {
	// A dead engine is of no use to guests, so its death ends the wait.
	alive, cancel := untilClosed(context.Background(), e.done)
	defer cancel()
	withdrawErr := e.withdraw()
	guestsErr := awaitUnlocked(alive, filepath.Join(e.dir, guestsFile))
	if errors.Is(guestsErr, context.Canceled) {
		guestsErr = nil
	}
	close(e.stopping)
	<-e.done
	if err := errors.Join(withdrawErr, guestsErr); err != nil {
		return fmt.Errorf("close ClickHouse: %w", err)
	}
	return nil
}

func (e *Engine) watch() {
	defer close(e.done)
	select {
	case <-e.stopping:
		e.process.stop()
	case <-e.process.exited:
		e.err = e.process.failure()
		_ = e.withdraw() // Close reports its error
	}
}

// untilClosed derives a context that also ends when signal is closed.
func untilClosed(ctx context.Context, signal <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-signal:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
