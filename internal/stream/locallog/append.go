package locallog

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/scoreline/scoreline/internal/stream"
)

// Append stores the records in one transaction, so all of them or none.
func (l *Log) Append(ctx context.Context, records []stream.Record) error {
	if len(records) == 0 {
		return nil
	}
	var stretches []stretch
	start := 0
	for i, r := range records {
		if r.Size() > stream.MaxRecordBytes {
			return fmt.Errorf("append %d bytes to %s: %w", r.Size(), r.Topic, stream.ErrTooLarge)
		}
		if next := i + 1; next == len(records) || records[next].Topic != r.Topic {
			stretches = append(stretches, stretch{records: records[start:next], runs: pack(l.qualify(r.Topic), records[start:next])})
			start = next
		}
	}
	err := l.retry(ctx, func() error {
		return l.transact(ctx, func(tx *sql.Tx) error { return insert(ctx, tx, stretches) })
	})
	if err != nil {
		return fmt.Errorf("append to %s: %w", records[0].Topic, err)
	}
	l.wakeReaders()
	for _, s := range stretches {
		l.relay.Stored(ctx, stream.Partition{Topic: s.records[0].Topic}, s.first, s.records)
	}
	return nil
}

// stretch is consecutive records that share a topic.
type stretch struct {
	records []stream.Record
	runs    []run
	first   int64 // set by insert
}

// insert places each stretch at the end of its topic.
func insert(ctx context.Context, tx *sql.Tx, stretches []stretch) error {
	stmt, err := tx.PrepareContext(ctx, `INSERT INTO runs (topic, key, first, next, checksum, data) VALUES (?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer stmt.Close()
	// Cancelling ctx ends the transaction. To watch it for every row as well
	// would cost the driver a goroutine each.
	ctx = context.WithoutCancel(ctx)
	for i, s := range stretches {
		end, err := endOf(ctx, tx, s.runs[0].topic)
		if err != nil {
			return err
		}
		stretches[i].first = end
		for _, r := range s.runs {
			r.first += end
			r.next += end
			if _, err := stmt.ExecContext(ctx, r.topic, r.key, r.first, r.next, r.sum(), r.data); err != nil {
				return err
			}
		}
	}
	return nil
}
