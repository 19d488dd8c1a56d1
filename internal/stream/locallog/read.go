package locallog

import (
	"context"
	"fmt"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	// pageBytes is the size at which a page of records is closed.
	pageBytes = 4 << 20
	// A waiting Read looks for other processes' appends at growing intervals, so
	// that a busy topic is followed closely and an idle one costs next to nothing.
	firstPoll   = 5 * time.Millisecond
	slowestPoll = 200 * time.Millisecond
)

const (
	selectEnd      = `SELECT coalesce(max(next), 0) FROM runs WHERE topic = ?`
	selectRuns     = `SELECT topic, key, first, next, checksum, data FROM runs `
	selectByOffset = selectRuns + `INDEXED BY runs_by_offset WHERE topic = ? AND next > ? AND next <= ? ORDER BY next`
	selectByKey    = selectRuns + `INDEXED BY runs_by_key WHERE topic = ? AND next > ? AND next <= ? AND key = ? ORDER BY next`
)

// Ends returns the end offset of the topic's one partition.
func (l *Log) Ends(ctx context.Context, topic string) ([]int64, error) {
	end, err := l.end(ctx, topic)
	if err != nil {
		return nil, fmt.Errorf("find the end of %s: %w", topic, err)
	}
	return []int64{end}, nil
}

// Read implements stream.Log. It wakes at once for an append through this Log,
// and within a fifth of a second for any other.
func (l *Log) Read(ctx context.Context, p stream.Partition, offset int64) (stream.Batch, error) {
	if p.Index != 0 {
		return stream.Batch{}, fmt.Errorf("read %s: there is no partition %d", p.Topic, p.Index)
	}
	batch, err := l.read(ctx, p.Topic, offset)
	if err != nil {
		return stream.Batch{}, fmt.Errorf("read %s from offset %d: %w", p.Topic, offset, err)
	}
	return batch, nil
}

func (l *Log) read(ctx context.Context, topic string, offset int64) (stream.Batch, error) {
	end, err := l.awaitEndPast(ctx, topic, offset)
	if err != nil {
		return stream.Batch{}, err
	}
	records, err := l.page(ctx, topic, selectByOffset, offset, end)
	if err != nil {
		return stream.Batch{}, err
	}
	// The first run may begin before offset. No run may be missing.
	for len(records) > 0 && records[0].Offset < offset {
		records = records[1:]
	}
	next := offset + int64(len(records))
	if len(records) == 0 || records[len(records)-1].Offset != next-1 {
		return stream.Batch{}, fmt.Errorf("%s: records are missing: %w", l.path, errDamaged)
	}
	return stream.Batch{Records: records, Next: next, End: end}, nil
}

func (l *Log) awaitEndPast(ctx context.Context, topic string, offset int64) (int64, error) {
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		appended := l.nextAppend() // taken before looking, so that none is missed
		end, err := l.end(ctx, topic)
		switch {
		case err != nil:
			return 0, err
		case offset < 0 || offset > end:
			return 0, fmt.Errorf("%w (it ends at %d)", stream.ErrHistoryLost, end)
		case offset < end:
			return end, nil
		}
		select {
		case <-appended:
		case <-time.After(pause):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// Scan implements stream.Log, and reads no other key's records. It holds no
// connection while it calls visit, which is therefore free to use the Log.
func (l *Log) Scan(ctx context.Context, topic, key string, visit func(stream.Record) error) error {
	return l.ScanFrom(ctx, topic, key, 0, visit)
}

// ScanFrom implements stream.Log.
func (l *Log) ScanFrom(ctx context.Context, topic, key string, offset int64, visit func(stream.Record) error) error {
	end, err := l.end(ctx, topic)
	if err != nil {
		return fmt.Errorf("scan %s for %q: %w", topic, key, err)
	}
	for offset < end {
		records, err := l.page(ctx, topic, selectByKey, offset, end, key)
		if err != nil {
			return fmt.Errorf("scan %s for %q: %w", topic, key, err)
		}
		if len(records) == 0 {
			break
		}
		for _, r := range records {
			if r.Offset < offset { // the first run may begin too early
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(r); err != nil {
				return err
			}
			offset = r.Offset + 1
		}
	}
	return nil
}

// page returns the records of the first few MiB of runs that query selects.
// The query's parameters are the topic and then args.
func (l *Log) page(ctx context.Context, topic, query string, args ...any) ([]stream.Record, error) {
	// Counting this for each record bounds a page of tiny ones too.
	const recordOverhead = 96
	var records []stream.Record
	err := l.retry(ctx, func() error {
		records = nil
		rows, err := l.readers.QueryContext(ctx, query, append([]any{l.qualify(topic)}, args...)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for size := 0; size+recordOverhead*len(records) < pageBytes && rows.Next(); {
			var r run
			if err := rows.Scan(&r.topic, &r.key, &r.first, &r.next, &r.checksum, &r.data); err != nil {
				return err
			}
			var n int
			if records, n, err = r.unpack(records, topic); err != nil {
				return err
			}
			size += len(r.key) + n
		}
		return rows.Err()
	})
	return records, err
}

func (l *Log) end(ctx context.Context, topic string) (end int64, err error) {
	err = l.retry(ctx, func() error {
		end, err = endOf(ctx, l.readers, l.qualify(topic))
		return err
	})
	return end, err
}

func endOf(ctx context.Context, db querier, storedTopic string) (end int64, err error) {
	err = db.QueryRowContext(ctx, selectEnd, storedTopic).Scan(&end)
	return end, err
}
