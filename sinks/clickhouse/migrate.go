package clickhouse

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// migrations are applied in order of name, and the schema's version is their
// number. ClickHouse has no transactions for DDL, so each statement must be
// harmless to repeat after a crash or beside another process. A released
// migration never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// The keys of the table scoreline_meta.
const (
	metaSchema   = "schema_version"
	metaDatabase = "database_id"
	metaLog      = "log_id"
)

// beingEmptied stands in place of the log during a Reset.
const beingEmptied = "being emptied"

type meta struct {
	schema   int
	database string // random, and new whenever the database is emptied
	log      string
}

const createMeta = `CREATE TABLE IF NOT EXISTS scoreline_meta (
    key String, value String, at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = MergeTree ORDER BY key`

// ClickHouse's error codes.
const (
	unknownTable    = 60
	unknownDatabase = 81
)

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	err = s.readMeta(ctx)
	if refusal, ok := errors.AsType[*ch.Exception](err); ok && (refusal.Code == unknownTable || refusal.Code == unknownDatabase) {
		err = s.create(ctx)
	}
	switch {
	case err != nil:
		return err
	case s.meta.schema > len(files):
		return fmt.Errorf("the database %s has schema version %d, from a newer release of Scoreline; upgrade this one",
			s.config.Database, s.meta.schema)
	case s.meta.schema == len(files):
		return nil
	}
	for _, file := range files[s.meta.schema:] {
		if err := s.apply(ctx, file); err != nil {
			return fmt.Errorf("apply %s: %w", file, err)
		}
	}
	return s.record(ctx, map[string]string{metaSchema: strconv.Itoa(len(files)), metaDatabase: rand.Text()})
}

func (s *Store) create(ctx context.Context) error {
	s.meta = meta{}
	err := s.config.onServer(func(conn driver.Conn) error {
		return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+s.config.Database+"`")
	})
	if err != nil {
		return err
	}
	return s.writer.Exec(ctx, createMeta)
}

func (s *Store) apply(ctx context.Context, file string) error {
	script, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.TrimSuffix(string(script), ";\n"), ";\n") {
		if err := s.writer.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// record adds to the meta table and reads it back. Of two identities the
// earlier stands, so processes that race agree.
func (s *Store) record(ctx context.Context, values map[string]string) error {
	rows := table{name: "scoreline_meta", columns: "key, value"}
	for key, value := range values {
		rows.add(key, value)
	}
	if err := rows.insert(ctx, s.writer); err != nil {
		return err
	}
	return s.readMeta(ctx)
}

func (s *Store) readMeta(ctx context.Context) error {
	var rows []struct {
		Key   string `ch:"key"`
		Value string `ch:"value"`
	}
	if err := s.writer.Select(ctx, &rows, "SELECT key, value FROM scoreline_meta ORDER BY at, value"); err != nil {
		return err
	}
	for _, row := range slices.Backward(rows) {
		switch row.Key {
		case metaDatabase:
			s.meta.database = row.Value
		case metaLog:
			s.meta.log = row.Value
		case metaSchema:
			version, err := strconv.Atoi(row.Value)
			if err != nil {
				return fmt.Errorf("read the schema version: %w", err)
			}
			s.meta.schema = max(s.meta.schema, version)
		}
	}
	return nil
}

// Reset empties our tables and forgets the log, so that the sink starts again
// from the beginning. It leaves other tables in the database alone.
func (s *Store) Reset(ctx context.Context) error {
	// This outranks the real binding, so a crash part of the way leaves a
	// database that fails its proof.
	if err := s.writer.Exec(ctx, "INSERT INTO scoreline_meta VALUES ('"+metaLog+"', '"+beingEmptied+"', 0)"); err != nil {
		return blame(err)
	}
	for _, t := range append(newTables().inOrder(), &table{name: "stored_marks"}, &table{name: "stored_sizes"}, &table{name: "scoreline_meta"}) {
		if err := s.writer.Exec(ctx, "DROP TABLE IF EXISTS "+t.name+" SYNC"); err != nil {
			return blame(fmt.Errorf("drop %s: %w", t.name, err))
		}
	}
	return blame(s.migrate(ctx))
}
