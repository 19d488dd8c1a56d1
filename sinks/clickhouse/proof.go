package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
)

// UnsoundError says why the database is not a true copy of its log. Reset is the cure.
type UnsoundError struct{ reason string }

func (e UnsoundError) Error() string { return "ClickHouse " + e.reason }

var (
	errBehind = UnsoundError{"is behind the topics"}
	errAhead  = UnsoundError{"holds events that the topics do not"}
)

// damageCodes are ClickHouse's for a table that is gone, or whose files it cannot use.
var damageCodes = []int32{
	32,  // ATTEMPT_TO_READ_AFTER_EOF
	33,  // CANNOT_READ_ALL_DATA
	39,  // TOO_LARGE_SIZE_COMPRESSED
	40,  // CHECKSUM_DOESNT_MATCH
	107, // FILE_DOESNT_EXIST
	226, // NO_FILE_IN_DATA_PART
	231, // TOO_MANY_UNEXPECTED_DATA_PARTS
	246, // CORRUPTED_DATA
	271, // CANNOT_DECOMPRESS
	432, // UNKNOWN_CODEC
	695, // ASYNC_LOAD_FAILED
	722, // ASYNC_LOAD_WAIT_FAILED
	740, // POTENTIALLY_BROKEN_DATA_PART
	unknownTable,
}

// blame names ClickHouse in an error of its own, and tells damage from other failures.
func blame(err error) error {
	if refusal, ok := errors.AsType[*ch.Exception](err); ok && slices.Contains(damageCodes, refusal.Code) {
		return UnsoundError{fmt.Sprintf("is damaged (%.200s)", refusal.Message)}
	} else if err != nil {
		return fmt.Errorf("ClickHouse: %w", err)
	}
	return nil
}

// Prove returns an UnsoundError unless the database holds what the sink has
// committed of the log, and nothing that the log lacks. It reads at most one
// batch of each partition, and sinks may be running meanwhile.
func (s *Store) Prove(ctx context.Context, log stream.Log) error {
	if s.meta.log == beingEmptied {
		return UnsoundError{"was left half emptied"}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.proveSizes(ctx) })
	group.Go(func() error { return s.proveMarks(ctx, log) })
	return group.Wait()
}

// proveMarks reads the offsets on both sides of the marks, since a running sink moves each in turn.
func (s *Store) proveMarks(ctx context.Context, log stream.Log) error {
	stage := s.Stage()
	before := map[string][]int64{}
	for _, topic := range stage.Topics {
		var err error
		if before[topic], err = log.Committed(ctx, stage.Group, topic); err != nil {
			return err
		}
	}
	marks, err := s.marks(ctx)
	if err != nil {
		return blame(err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, topic := range stage.Topics {
		group.Go(func() error {
			after, err := log.Committed(ctx, stage.Group, topic)
			if err != nil {
				return err
			}
			ends, err := log.Ends(ctx, topic)
			for i := range min(len(before[topic]), len(after), len(ends)) {
				at := position{log, stream.Partition{Topic: topic, Index: i}, before[topic][i], after[i], ends[i]}
				group.Go(func() error { return at.prove(ctx, marks) })
			}
			return err
		})
	}
	return group.Wait()
}

// position is what the log says of one partition.
type position struct {
	log       stream.Log
	partition stream.Partition
	// before and after are the sink's committed offset on each side of reading the marks.
	before, after int64
	end           int64
}

func (p position) prove(ctx context.Context, marks map[stream.Partition]mark) error {
	m, marked := marks[p.partition]
	if !marked {
		m.Last = -1
	}
	if m.Last >= p.end {
		return errAhead
	}
	// Offsets that hold no record, such as a transaction's markers, get no mark.
	err := p.each(ctx, m.Last+1, min(p.before, p.end), func(stream.Record) error { return errBehind })
	if err != nil || !marked {
		return err
	}
	// The offsets are restored with the log, so they fall short of the mark however far it has regrown.
	// They also do while a batch is being stored, and then the log still holds just that batch.
	from, committed := m.Last, p.after > m.Last
	if !committed {
		from = min(p.after, m.First)
	}
	var found batch
	err = p.each(ctx, from, m.Last+1, func(record stream.Record) error {
		if found.add(record); record.Offset < m.First {
			return errAhead
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case found.empty():
		return errAhead
	}
	if got := found.mark(p.partition); got.LastHash != m.LastHash || !committed && got != m {
		return errAhead
	}
	return nil
}

// each visits the records from one offset up to, but not including, another.
func (p position) each(ctx context.Context, from, to int64, visit func(stream.Record) error) error {
	for from < to {
		read, err := p.log.Read(ctx, p.partition, from)
		if err != nil {
			return err
		}
		for _, record := range read.Records {
			if record.Offset >= to {
				return nil
			}
			if err := visit(record); err != nil {
				return err
			}
		}
		from = read.Next
	}
	return nil
}
