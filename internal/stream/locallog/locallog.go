// Package locallog keeps topics in one SQLite file, for a deployment on one
// machine. Every topic exists and has one partition. Any number of processes
// may read and append at once.
package locallog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/scoreline/scoreline/internal/stream"
)

// Log is a stream.Log in a file.
type Log struct {
	path   string
	prefix string
	// SQLite admits one writer, so writes queue for a single connection, where
	// waiting is fair and can be cancelled. Reads never wait for them.
	writer, readers *sql.DB

	relay stream.Relay

	mu       sync.Mutex
	appended chan struct{} // closed and replaced after every append
}

var _ stream.Log = (*Log)(nil)

// Open opens the log at path, and creates it, readable by its owner only, if
// there is none. Logs with different prefixes share the file and nothing else.
func Open(ctx context.Context, path, prefix string) (*Log, error) {
	writer, readers, err := connect(path)
	if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	l := &Log{path: path, prefix: prefix, writer: writer, readers: readers, appended: make(chan struct{})}
	if err := l.retry(ctx, func() error { return l.prepare(ctx) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the log: %w", err), l.Close())
	}
	return l, nil
}

// Close releases the file. Calls still waiting in Read fail.
func (l *Log) Close() error {
	err := errors.Join(l.readers.Close(), l.writer.Close())
	l.wakeReaders()
	return err
}

// Relay implements stream.Relayer.
func (l *Log) Relay() *stream.Relay { return &l.relay }

// qualify returns the stored name of a topic or group.
func (l *Log) qualify(name string) string {
	return l.prefix + "." + name
}

// nextAppend returns a channel that is closed once this Log next appends.
func (l *Log) nextAppend() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.appended
}

func (l *Log) wakeReaders() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.appended)
	l.appended = make(chan struct{})
}
