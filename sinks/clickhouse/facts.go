package clickhouse

import (
	"bytes"
	"context"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

func (s *sink) addFact(record stream.Record) error {
	f, err := record.Fact()
	switch {
	case err != nil:
	case s.facts.block != nil:
		s.facts.block.add(&f)
	default:
		s.facts.add(f.Contest, time.UnixMilli(f.Time), f.ID, f.Track, f.Kind, f.Task, f.Entrant, f.Source, []byte(f.Data))
	}
	return err
}

// factBlock is rows of stored_facts, in columns that serve one insert after
// another. The driver's own batches box each cell and grow new columns each
// time. It takes a ready block only over HTTP.
type factBlock struct {
	contest, track, kind, task, entrant *proto.ColLowCardinality[string]
	time                                *proto.ColDateTime64
	id, source, data                    proto.ColStr
	encoded                             proto.Buffer
}

func newFactBlock() *factBlock {
	names := func() *proto.ColLowCardinality[string] { return new(proto.ColStr).LowCardinality() }
	return &factBlock{
		contest: names(), track: names(), kind: names(), task: names(), entrant: names(),
		time: new(proto.ColDateTime64).WithPrecision(proto.PrecisionMilli).WithLocation(time.UTC),
	}
}

func (b *factBlock) add(f *schemas.Fact) {
	b.contest.Append(f.Contest)
	b.time.AppendRaw(proto.DateTime64(f.Time))
	b.id.Append(f.ID)
	b.track.Append(f.Track)
	b.kind.Append(f.Kind)
	b.task.Append(f.Task)
	b.entrant.Append(f.Entrant)
	b.source.Append(f.Source)
	b.data.AppendBytes(f.Data)
}

func (b *factBlock) empty() bool { return b == nil || b.id.Rows() == 0 }

func (b *factBlock) insert(ctx context.Context, conn driver.Conn, statement string) error {
	columns := proto.Input{
		{Name: "contest", Data: b.contest}, {Name: "time", Data: b.time}, {Name: "id", Data: &b.id},
		{Name: "track", Data: b.track}, {Name: "kind", Data: b.kind}, {Name: "task", Data: b.task},
		{Name: "entrant", Data: b.entrant}, {Name: "source", Data: &b.source}, {Name: "data", Data: &b.data},
	}
	const revision = 0 // the format Native has none of the native protocol's later additions
	b.encoded.Reset()
	if err := (proto.Block{Columns: len(columns), Rows: b.id.Rows()}).EncodeRawBlock(&b.encoded, revision, columns); err != nil {
		return err
	}
	columns.Reset()
	return conn.InsertFormat(ctx, "Native", statement, bytes.NewReader(b.encoded.Buf))
}
