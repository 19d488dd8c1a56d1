package clickhouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// Audit compares what is stored of a contest with what the sink would store.
type Audit struct {
	store   *Store
	contest string
	sink    sink
	// wanted has, by table and key, a hash of the whole row.
	wanted map[string]map[string][sha256.Size]byte
}

// Audit starts one that expects nothing.
func (s *Store) Audit(contest string) *Audit {
	return &Audit{store: s, contest: contest, sink: sink{tables: newTables()}, wanted: map[string]map[string][sha256.Size]byte{}}
}

// Expect takes a record of the facts or results topic.
func (a *Audit) Expect(record stream.Record) error {
	var err error
	if record.Topic == schemas.TopicFacts {
		err = a.sink.addFact(record)
	} else {
		err = a.sink.addResult(record.Value)
	}
	for _, t := range a.sink.inOrder() {
		if a.wanted[t.name] == nil {
			a.wanted[t.name] = map[string][sha256.Size]byte{}
		}
		for _, row := range t.rows {
			key, sum := fingerprint(t, row)
			a.wanted[t.name][key] = sum
		}
		t.rows = nil
	}
	return err
}

// fingerprint leaves out where a fact was read, which may differ between its repeats.
func fingerprint(t *table, row []any) (key string, sum [sha256.Size]byte) {
	var content []byte
	for i, column := range strings.Split(t.columns, ", ") {
		cell := row[i]
		if at, ok := cell.(time.Time); ok {
			cell = at.UnixMilli()
		}
		if column == "id" || column == "run" {
			key = fmt.Sprint(cell)
		}
		if column != "source" {
			content = fmt.Appendf(content, "%q", cell)
		}
	}
	return key, sha256.Sum256(content)
}

// Findings says how the tables depart from what is expected, up to the revision
// of the given standings. Rows that the sink may be adding or replacing just now
// are missed only if the pipeline is settled.
func (a *Audit) Findings(ctx context.Context, at *schemas.Standings, settled bool) ([]string, error) {
	var findings []string
	t := a.sink.tables
	for _, table := range []*table{&t.facts, &t.sheets, &t.parts, &t.heads, &t.standings, &t.latest} {
		query := "SELECT " + table.columns + " FROM " + table.name + " WHERE contest = {contest:String}"
		boards := table == &t.standings || table == &t.latest
		if boards {
			// Newer standings may have come since, but none whose revision is not their own.
			query += ` AND revision >= {revision:UInt64} AND (revision = {revision:UInt64} OR revision !=
				bitShiftLeft(JSONExtractUInt(body, 'standings', 'grader'), 48) + JSONExtractUInt(body, 'standings', 'offset'))`
		}
		wanted, found := a.wanted[table.name], map[string]string{}
		for key := range wanted {
			found[key] = "is missing"
		}
		_, err := a.store.each(ctx, query, map[string]any{"contest": a.contest, "revision": revision(at)}, func(row []any) {
			key, sum := fingerprint(table, row)
			switch want, known := wanted[key]; {
			case known && want != sum:
				found[key] = "has been changed"
			case known && found[key] == "is missing":
				delete(found, key)
			case !known && (table == &t.facts || boards): // old sheets, parts and heads stay for good
				found[key] = "does not follow from the topics"
			}
		})
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(found)) {
			if settled || table != &t.facts && table != &t.latest || found[key] == "has been changed" {
				findings = append(findings, fmt.Sprintf("%s: the row of %s %s", table.name, key, found[key]))
			}
		}
	}
	return findings, nil
}
