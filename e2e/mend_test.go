package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/chdb"
)

// onServer gives the deployment an outside ClickHouse, and a way to run statements there.
func (s *site) onServer() (*site, func(statement string)) {
	engine, err := chdb.Start(s.t.Context(), s.t.TempDir(), nil)
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, engine.Close()) })
	dsn := engine.Endpoint().Writer
	return s.with("SCORELINE_CLICKHOUSE=" + dsn), func(statement string) {
		s.t.Helper()
		status, body := (&server{t: s.t, url: dsn}).do(http.MethodPost, "/", strings.NewReader(statement))
		wantEqual(s.t, statement+": "+body, status, http.StatusOK)
	}
}

func TestRestoredTopicsShowTheirOwnEntrants(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"embedded", "server"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			s, backup := newSite(t), t.TempDir()
			if where == "server" {
				s, _ = s.onServer()
			}
			s.enter("ada")
			s.run("backup", backup)
			s.enter("bob")

			// The copy grows to the same length, with a ClickHouse of its own.
			twin := newSite(t)
			check(t, os.CopyFS(twin.data, os.DirFS(backup)))
			twin.enter("eve", "--blobs", filepath.Join(s.data, "blobs"))
			write(t, s.data, "topics.db", read(t, twin.data, "topics.db"))
			s.wantEntrants("ada eve")

			write(t, s.data, "topics.db", read(t, backup, "topics.db"))
			wantText(t, s.enter("zoe").stderr, "ClickHouse holds events that the topics do not")
			s.wantEntrants("ada zoe")
			wantEqual(t, "what a sound store has to say", s.run("contests").stderr, "")
		})
	}
}

func TestAServerThatLosesRowsIsRefilled(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		s, execute := s.onServer()
		s.enter("ada")
		s.enter("bob")
		execute("DELETE FROM `" + s.value("currentDatabase()") + "`.stored_sheets WHERE entrant = 'ada'")
		wantText(t, s.run("contests").stderr, "has lost rows of stored_sheets")
		s.wantEntrants("ada bob")
	})
}

func TestAnEngineWithDamagedFilesIsRefilled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.enter("ada")
	for _, damage := range []struct {
		suffix string
		apply  func([]byte) []byte
	}{
		{"data.bin", func([]byte) []byte { return nil }},
		{"data.bin", func(b []byte) []byte { return bytes.Repeat([]byte{7}, len(b)) }},
		{".sql", func([]byte) []byte { return []byte("junk") }},
	} {
		check(t, filepath.WalkDir(filepath.Join(s.data, "clickhouse"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, damage.suffix) {
				return err
			}
			return os.WriteFile(path, damage.apply([]byte(read(t, path))), 0o600)
		}))
		s.wantEntrants("ada")
	}
}

// Each fixture is a data folder in which ada has entered, with that version of ClickHouse's tables.
func TestStoredTablesOpen(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"3", "4"} {
		s := newSite(t)
		check(t, tree.Unpack(strings.NewReader(read(t, "testdata/tables", version+".tar.gz")), s.data, tree.Limits{}))
		wantEqual(t, "tables "+version+" are refilled", strings.Contains(s.run("contests").stderr, "filling"), version == "3")
		s.enter("bob")
		s.wantEntrants("ada bob")
	}
}
