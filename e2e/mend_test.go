package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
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
		for statement, reason := range map[string]string{
			"DELETE FROM scoreline.stored_sheets WHERE entrant = 'ada'": "has lost rows of stored_sheets",
			"DROP TABLE scoreline.stored_heads":                         "is damaged",
			"TRUNCATE TABLE scoreline.stored_marks":                     "is behind",
		} {
			execute(strings.Replace(statement, "scoreline.", "`"+s.value("currentDatabase()")+"`.", 1))
			wantText(t, s.run("contests").stderr, reason)
		}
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

func TestSQLOnlyReadsOnAServer(t *testing.T) {
	t.Parallel()
	overHTTP, native := nativeClickHouse(t)
	for _, dsn := range []string{overHTTP.String(), native.String()} {
		wantOnlyReads(t, newSite(t).with("SCORELINE_CLICKHOUSE="+dsn))
	}
}

func wantOnlyReads(t *testing.T, s *site) {
	var asked atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	defer web.Close()
	file := filepath.Join(t.TempDir(), "out.csv")
	for query, refusal := range map[string]string{
		"SELECT * FROM url('" + web.URL + "', LineAsString)":                       "readonly",
		"SELECT * FROM url('" + web.URL + "', LineAsString) SETTINGS readonly = 2": "readonly",
		"INSERT INTO FUNCTION file('" + file + "', CSV) SELECT 1":                  "read-only",
		"KILL QUERY WHERE query_id = 'none'":                                       "read-only",
		"select 'abc' format TSV; -- a comment":                                    "--format",
		"SELECT 1 FORMAT JSON SETTINGS max_threads = 1":                            "--format",
		"SELECT FROM WHERE (":                                                      "Syntax error",
	} {
		got := finish(t, s.command("sql", query))
		wantEqual(t, query+" fails", got.status != 0, true)
		wantText(t, got.stderr, refusal)
	}
	_, err := os.Stat(file)
	wantEqual(t, "something outside was reached", asked.Load() || err == nil, false)
	wantRows(t, s.rows("sql", `/* c */ (SELECT count() AS n FROM numbers(2) WHERE 'it\'s FORMAT TSV SETTINGS ?' != '')`), []row{{"n": "2"}})
	wantEqual(t, "replicas are waited for", s.value("toUInt8(getSetting('select_sequential_consistency'))"), "1")
	wantEqual(t, "tables that do not sync", s.value(`SELECT count() FROM system.tables
		WHERE database = currentDatabase() AND engine LIKE '%MergeTree' AND engine_full NOT LIKE '%fsync_after_insert = 1%'`), "0")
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
