package clickhouse

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"

	"github.com/scoreline/scoreline/internal/stream"
)

// mark describes a batch of one partition's records. The sink stores it before
// the batch's rows and commits after them, so the tables hold nothing past the
// furthest mark, and all that comes before the committed offset.
type mark struct {
	Topic     string `ch:"topic"`
	Partition int64  `ch:"partition"`
	First     int64  `ch:"first"`
	Last      int64  `ch:"last"`
	BatchHash string `ch:"batch_hash"`
	LastHash  string `ch:"last_hash"`
}

const markColumns = "topic, partition, first, last, batch_hash, last_hash"

// batch gathers records for a mark.
type batch struct {
	sum   hash.Hash // nil while it is empty
	first int64
	last  stream.Record
	line  []byte // scratch
}

func (b *batch) add(record stream.Record) {
	if b.sum == nil {
		b.sum, b.first = sha256.New(), record.Offset
	}
	b.line = append(strconv.AppendInt(b.line[:0], record.Offset, 10), ' ')
	b.line = append(strconv.AppendInt(b.line, int64(len(record.Value)), 10), '\n')
	b.sum.Write(b.line)
	b.sum.Write(record.Value)
	b.last = record
}

func (b *batch) empty() bool { return b.sum == nil }

func (b *batch) mark(p stream.Partition) mark {
	return mark{
		Topic: p.Topic, Partition: int64(p.Index), First: b.first, Last: b.last.Offset,
		BatchHash: hex.EncodeToString(b.sum.Sum(nil)), LastHash: fmt.Sprintf("%x", sha256.Sum256(b.last.Value)),
	}
}

func (s *Store) addMark(ctx context.Context, m mark) error {
	rows := table{name: "stored_marks", columns: "database_id, " + markColumns}
	rows.add(s.meta.database, m.Topic, m.Partition, m.First, m.Last, m.BatchHash, m.LastHash)
	return rows.insert(ctx, s.writer)
}

func (s *Store) marks(ctx context.Context) (map[stream.Partition]mark, error) {
	var rows []mark
	err := s.writer.Select(ctx, &rows, "SELECT "+markColumns+" FROM stored_marks FINAL WHERE database_id = ?", s.meta.database)
	marks := map[stream.Partition]mark{}
	for _, m := range rows {
		marks[stream.Partition{Topic: m.Topic, Index: int(m.Partition)}] = m
	}
	return marks, err
}
