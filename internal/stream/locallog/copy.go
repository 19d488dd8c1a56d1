package locallog

import (
	"context"
	"errors"
	"fmt"
)

// CopyTo writes the file as it is at one moment, with every prefix's topics and
// offsets, to a new file, and checks each record there. Others may append meanwhile.
func (l *Log) CopyTo(ctx context.Context, path string) error {
	if err := create(path); err != nil {
		return err
	}
	err := l.retry(ctx, func() error {
		_, err := l.readers.ExecContext(ctx, `VACUUM INTO ?`, path)
		return err
	})
	if err != nil {
		return fmt.Errorf("copy the log to %s: %w", path, err)
	}
	copied, err := Open(ctx, path, l.prefix)
	if err != nil {
		return err
	}
	// VACUUM does not carry the journal mode over.
	if _, err = copied.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err == nil {
		err = copied.checkRuns(ctx)
	}
	if err != nil {
		err = fmt.Errorf("copy %s: %w", l.path, explain(err))
	}
	return errors.Join(err, copied.Close())
}

func (l *Log) checkRuns(ctx context.Context) error {
	rows, err := l.readers.QueryContext(ctx, selectRuns)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r run
		if err := rows.Scan(&r.topic, &r.key, &r.first, &r.next, &r.checksum, &r.data); err != nil {
			return err
		}
		if r.sum() != r.checksum {
			return fmt.Errorf("%s: %w", r.topic, r.damaged("fail their checksum"))
		}
	}
	return rows.Err()
}
