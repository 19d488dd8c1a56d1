// Package clickhouse stores facts, results and dead letters in ClickHouse, and
// reads them back. All of it can be dropped and refilled from the topics.
package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// ErrOtherLog is returned by Bind when the database was filled from another log.
var ErrOtherLog = errors.New("was filled from another log")

// Config says where the results are kept.
type Config struct {
	// Writer and Reader are DSNs, and may be the same. A database in them is ignored.
	Writer, Reader string
	// CA names a PEM file of the authorities to trust, and turns TLS on.
	CA string
	// Database must be made of letters, digits, '_' and '-'.
	Database string
}

// Store is one database. Its queries are safe for concurrent use.
type Store struct {
	config         Config
	writer, reader driver.Conn
	overHTTP       bool
	meta           meta
	queries        atomic.Int64
	census         census
}

// Open connects, and creates or migrates the database if need be.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{config: config}
	s.census.store = s
	s.census.ctx, s.census.cancel = context.WithCancel(context.WithoutCancel(ctx))
	options, err := config.options(config.Writer)
	if err != nil {
		return nil, err
	}
	s.overHTTP = options.Protocol == ch.HTTP
	// We batch ourselves; the server's own batching would only add a wait.
	if s.writer, err = config.connect(config.Writer, config.Database, ch.Settings{"async_insert": 0}); err != nil {
		return nil, err
	}
	if s.reader, err = config.connect(config.Reader, config.Database, ch.Settings{"readonly": 2}); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	if err = config.prepareNative(ctx); err == nil {
		err = s.migrate(ctx)
	}
	if err != nil {
		return nil, errors.Join(blame(config.explain(ctx, err)), s.Close())
	}
	return s, nil
}

// Absent returns a Store whose every query fails for the given reason.
func Absent(reason error) (*Store, error) {
	conn, err := ch.Open(&ch.Options{DialContext: func(context.Context, string) (net.Conn, error) { return nil, reason }})
	s := &Store{writer: conn, reader: conn}
	s.census.store = s
	s.census.ctx, s.census.cancel = context.WithCancel(context.Background())
	return s, err
}

// Ping checks that the server still answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.Ping(ctx) }

// Queries counts the reads that this Store has made.
func (s *Store) Queries() int64 { return s.queries.Load() }

// Close ends the connections.
func (s *Store) Close() error {
	s.census.close()
	return errors.Join(s.writer.Close(), s.reader.Close())
}

// Unbound reports that no log has begun to fill the database.
func (s *Store) Unbound() bool { return s.meta.log == "" }

// BoundToOther reports that the database belongs to another log than this one.
func (s *Store) BoundToOther(log string) bool {
	return !s.Unbound() && s.meta.log != log && s.meta.log != beingEmptied
}

// Replaced reports that another process has since emptied the database. It is
// false while the server cannot say.
func (s *Store) Replaced(ctx context.Context) bool {
	now := Store{writer: s.writer}
	return now.readMeta(ctx) == nil && now.meta.database != "" && now.meta.database != s.meta.database
}

// Bind records which log fills the database, and refuses any other, whose
// revisions would mean nothing beside those stored.
func (s *Store) Bind(ctx context.Context, log string) error {
	if s.meta.log == "" {
		if err := s.record(ctx, map[string]string{metaLog: log}); err != nil {
			return fmt.Errorf("ClickHouse: %w", err)
		}
	}
	if s.meta.log != log {
		return fmt.Errorf("the ClickHouse database %s %w", s.config.Database, ErrOtherLog)
	}
	return nil
}
