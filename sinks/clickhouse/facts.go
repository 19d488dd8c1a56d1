package clickhouse

import (
	"bytes"
	"context"
	"encoding/binary"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/scoreline/scoreline/schemas"
)

func (s *sink) addFact(value []byte) error {
	f, err := schemas.DecodeFact(value)
	switch {
	case err != nil:
	case s.packsFacts:
		s.facts.packed = appendFact(s.facts.packed, &f)
	default:
		s.facts.add(f.Contest, time.UnixMilli(f.Time), f.ID, f.Track, f.Kind, f.Task, f.Entrant, f.Source, []byte(f.Data))
	}
	return err
}

// appendFact adds a row of stored_facts in the format RowBinary. The driver's own
// batches would box each cell, and grow new columns for every insert.
func appendFact(rows []byte, f *schemas.Fact) []byte {
	rows = appendString(rows, f.Contest)
	rows = binary.LittleEndian.AppendUint64(rows, uint64(f.Time)) //nolint:gosec // the same bits are read as signed
	for _, text := range []string{f.ID, f.Track, f.Kind, f.Task, f.Entrant, f.Source} {
		rows = appendString(rows, text)
	}
	return appendString(rows, []byte(f.Data))
}

func appendString[S string | []byte](rows []byte, text S) []byte {
	return append(binary.AppendUvarint(rows, uint64(len(text))), text...)
}

func (t *table) insertPacked(ctx context.Context, conn driver.Conn) error {
	rows := bytes.NewReader(t.packed)
	t.packed = t.packed[:0]
	return conn.InsertFormat(ctx, "RowBinary", t.statement(), rows)
}
