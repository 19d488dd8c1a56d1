package clickhouse

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// Stage is the sink. Its group is named after the database's identity, so an
// emptied database fills again from the beginning.
func (s *Store) Stage() stream.Stage {
	return stream.Stage{
		Name:       "sink",
		Group:      "sink-" + s.meta.database,
		Topics:     []string{schemas.TopicFacts, schemas.TopicVerdicts, schemas.TopicResults, schemas.TopicDeadLetters},
		FlushBytes: 16 << 20,
		Open: func() stream.Processor {
			t := newTables()
			if s.overHTTP {
				t.facts.block = newFactBlock()
			}
			return &sink{store: s, tables: t}
		},
	}
}

type sink struct {
	store *Store
	taken batch
	*tables
}

type tables struct {
	facts, verdicts, sheets, parts, heads, standings, latest, deadLetters, closings table
}

func newTables() *tables {
	return &tables{
		facts:       table{name: "stored_facts", columns: "contest, time, id, track, kind, task, entrant, source, data"},
		verdicts:    table{name: "stored_verdicts", columns: "contest, id, body"},
		sheets:      table{name: "stored_sheets", columns: "contest, id, task, entrant, body"},
		parts:       table{name: "stored_parts", columns: "contest, id, names, body"},
		heads:       table{name: "stored_heads", columns: "contest, id, sheets, body"},
		standings:   table{name: "stored_standings", columns: "contest, run, revision, heads, body"},
		latest:      table{name: "stored_latest", columns: "contest, run, revision, heads, body"},
		deadLetters: table{name: "stored_dead_letters", columns: "contest, id, stage, source, position, reason, excerpt"},
		closings:    table{name: "stored_closings", columns: "id, how"},
	}
}

// inOrder puts the standings after all that they name, since readers start from them.
func (t *tables) inOrder() []*table {
	return []*table{&t.facts, &t.verdicts, &t.sheets, &t.parts, &t.heads, &t.standings, &t.latest, &t.deadLetters, &t.closings}
}

func (s *sink) Take(_ context.Context, record stream.Record, out *stream.Output) error {
	s.taken.add(record)
	var err error
	switch record.Topic {
	case schemas.TopicFacts:
		err = s.addFact(record)
	case schemas.TopicVerdicts:
		err = s.addVerdict(record.Value)
	case schemas.TopicResults:
		err = s.addResult(record.Value)
	case schemas.TopicDeadLetters:
		err = s.addDeadLetter(record.Value)
	}
	if err != nil {
		out.Reject(record, record.Key, err)
	}
	return nil
}

func (s *sink) addVerdict(value []byte) error {
	v, err := schemas.DecodeVerdict(value)
	if err == nil {
		s.verdicts.add(v.Contest, v.ID, string(value))
	}
	return err
}

func (s *sink) addResult(value []byte) error {
	r, err := schemas.DecodeResult(value)
	switch {
	case err != nil:
	case r.Sheet != nil:
		s.sheets.add(r.Contest, r.ID, r.Sheet.Task, r.Sheet.Entrant, string(value))
	case r.Part != nil:
		s.parts.add(r.Contest, r.ID, r.Names(), string(value))
	case r.Head != nil:
		s.heads.add(r.Contest, r.ID, r.Head.Sheets, string(value))
	default:
		row := []any{r.Contest, r.Standings.Run, revision(r.Standings), r.Standings.Heads, string(value)}
		s.standings.add(row...)
		s.latest.add(row...)
	}
	return err
}

func revision(s *schemas.Standings) uint64 {
	return uint64(s.Grader)<<48 | uint64(s.Offset) //nolint:gosec // neither is negative
}

func (s *sink) addDeadLetter(value []byte) error {
	d, err := schemas.DecodeDeadLetter(value)
	if err == nil && d.Closed != "" {
		s.closings.add(d.ID, d.Closed)
	} else if err == nil {
		s.deadLetters.add(d.Contest, d.ID, d.Stage, d.Source, d.Position, d.Reason, d.Excerpt)
	}
	return err
}

func (s *sink) Flush(ctx context.Context, out *stream.Output) error {
	if s.taken.empty() {
		return nil
	}
	if err := s.store.addMark(ctx, s.taken.mark(out.Partition())); err != nil {
		return fmt.Errorf("ClickHouse: insert into stored_marks: %w", err)
	}
	s.taken = batch{}
	for _, t := range s.inOrder() {
		if len(t.rows) == 0 && t.block.empty() {
			continue
		}
		if err := t.insert(ctx, s.store.writer); err != nil {
			return fmt.Errorf("ClickHouse: insert into %s: %w", t.name, err)
		}
		s.store.census.note(t.name)
	}
	return nil
}

// table is rows on their way into one table.
type table struct {
	name, columns string
	rows          [][]any
	block         *factBlock // in place of rows
}

func (t *table) add(row ...any) { t.rows = append(t.rows, row) }

func (t *table) statement() string { return "INSERT INTO " + t.name + " (" + t.columns + ")" }

func (t *table) insert(ctx context.Context, conn driver.Conn) error {
	if !t.block.empty() {
		return t.block.insert(ctx, conn, t.statement())
	}
	batch, err := conn.PrepareBatch(ctx, t.statement())
	if err != nil {
		return err
	}
	defer batch.Close() //nolint:errcheck // it only frees the connection; Send reports the outcome
	for _, row := range t.rows {
		if err := batch.Append(row...); err != nil {
			return err
		}
	}
	t.rows = nil
	return batch.Send()
}
