package locallog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// formatVersion is the file's user_version. It covers the schema and the
	// encoding of runs.
	formatVersion = 1
	maxReaders    = 8
	// lockPatience is how long another process may keep the file locked.
	lockPatience = time.Minute
)

// A run holds the offsets from first up to, but not including, next.
const schema = `
CREATE TABLE runs (
	topic    TEXT    NOT NULL,
	key      TEXT    NOT NULL,
	first    INTEGER NOT NULL,
	next     INTEGER NOT NULL,
	checksum INTEGER NOT NULL,
	data     BLOB    NOT NULL
) STRICT;
CREATE UNIQUE INDEX runs_by_offset ON runs (topic, next);
CREATE INDEX runs_by_key ON runs (topic, key, next);
CREATE TABLE commits (
	consumer_group TEXT    NOT NULL,
	topic          TEXT    NOT NULL,
	next           INTEGER NOT NULL,
	PRIMARY KEY (consumer_group, topic)
) STRICT, WITHOUT ROWID;`

var errDamaged = errors.New("the file is damaged; restore it from a backup")

// creating keeps create's descriptor from overlapping SQLite's. Closing any
// descriptor of a file drops all of the process's POSIX locks on it.
var creating sync.Mutex

// create makes an empty private file unless one exists. SQLite gives its side
// files the same permissions.
func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

func connect(path string) (writer, readers *sql.DB, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, nil, err
	}
	if err = create(path); err != nil {
		return nil, nil, err
	}
	// SQLite's own wait for a lock cannot be cancelled, so it is kept short and
	// Log.retry does the rest.
	options := url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(100)", "synchronous(FULL)", "fullfsync(ON)", "journal_size_limit(67108864)"},
	}
	dsn := (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
	if writer, err = sql.Open("sqlite", dsn); err != nil {
		return nil, nil, err
	}
	if readers, err = sql.Open("sqlite", dsn); err != nil {
		return nil, nil, errors.Join(err, writer.Close())
	}
	writer.SetMaxOpenConns(1)
	readers.SetMaxOpenConns(maxReaders)
	readers.SetMaxIdleConns(maxReaders)
	return writer, readers, nil
}

// querier is a database or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// prepare gives a blank file its schema. It takes no write lock on a file that
// has one, and changes nothing in a file that it refuses.
func (l *Log) prepare(ctx context.Context) error {
	if ready, err := hasSchema(ctx, l.writer); ready || err != nil {
		return err
	}
	if _, err := l.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return l.transact(ctx, func(tx *sql.Tx) error {
		if ready, err := hasSchema(ctx, tx); ready || err != nil {
			return err // another process was first
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version = %d", schema, formatVersion))
		return err
	})
}

func hasSchema(ctx context.Context, db querier) (bool, error) {
	var version, objects int
	err := db.QueryRowContext(ctx, `SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`).
		Scan(&version, &objects)
	switch {
	case err != nil:
		return false, err
	case version > formatVersion:
		return false, fmt.Errorf("written by a newer Scoreline (format %d; this one reads %d): upgrade to use it", version, formatVersion)
	case version < formatVersion && objects > 0:
		return false, errors.New("a database of some other program, not a Scoreline log")
	}
	return version == formatVersion, nil
}

// transact applies all of change, durably, or none of it.
func (l *Log) transact(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := l.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // fails only if SQLite has already rolled back
		return err
	}
	return tx.Commit()
}

// retry repeats op while another process has the file locked, and words any
// other failure for the user.
func (l *Log) retry(ctx context.Context, op func() error) error {
	pauses := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(time.Millisecond),
		backoff.WithMaxInterval(20*time.Millisecond),
		backoff.WithMaxElapsedTime(lockPatience),
	)
	err := backoff.Retry(func() error {
		err := op()
		if resultCode(err)&primaryCode == sqlite3.SQLITE_BUSY {
			return err
		}
		return backoff.Permanent(err)
	}, backoff.WithContext(pauses, ctx))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w", l.path, explain(err))
}

// primaryCode masks the detail out of an extended result code.
const primaryCode = 0xff

func resultCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return sqlite3.SQLITE_OK
}

func explain(err error) error {
	switch code := resultCode(err); {
	case code == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR_SHMSIZE:
		return fmt.Errorf("the disk is full; free some space and try again: %w", err)
	case code == sqlite3.SQLITE_IOERR_WRITE, code == sqlite3.SQLITE_IOERR_FSYNC:
		return fmt.Errorf("the disk refused a write; it may be full, over quota or failing: %w", err)
	case code&primaryCode == sqlite3.SQLITE_BUSY:
		return fmt.Errorf("another process has kept the file locked for %v: %w", lockPatience, err)
	case code&primaryCode == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w: %w", err, errDamaged)
	}
	return err
}
