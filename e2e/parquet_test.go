package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// parquetReader returns a way to query files with a ClickHouse of the test's own.
// The query's %s stands for the files.
func parquetReader(t *testing.T) func(query string, path ...string) []row {
	t.Helper()
	engine, err := chdb.Start(t.Context(), t.TempDir(), nil)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	dsn := engine.Endpoint().Writer
	store, err := clickhouse.Open(t.Context(), clickhouse.Config{Writer: dsn, Reader: dsn, Database: "files"})
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return func(query string, path ...string) []row {
		t.Helper()
		columns, cells, err := store.Query(t.Context(), fmt.Sprintf(query, "file('"+filepath.Join(path...)+"', Parquet)"), nil)
		check(t, err)
		var text bytes.Buffer
		check(t, report.Table{Columns: columns, Rows: cells}.Write(&text, report.CSV))
		return parseRows(t, text.String())
	}
}

func TestClickHouseReadsOurParquet(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.serve()
	s.run(scoreCase("round-1")...)
	query := parquetReader(t)
	same := func(got []row, sql string) { t.Helper(); wantRows(t, got, s.rows("sql", sql)) }

	archive, err := zip.OpenReader(s.export("round-1"))
	check(t, err)
	defer archive.Close()
	check(t, os.CopyFS(dir, archive))
	same(query("SELECT id, kind, JSONExtractString(body, 'track') AS track FROM %s ORDER BY id", dir, "facts.parquet"), "SELECT id, kind, track FROM events ORDER BY id")
	same(query("SELECT max(time) AS last FROM %s WHERE slot IS NULL", dir, "facts.parquet"), "SELECT max(time) AS last FROM events WHERE event_type != ''")
	same(query("SELECT count() AS n FROM %s", dir, "verdicts.parquet"), "SELECT count() AS n FROM evaluations")
	same(query("SELECT run, task, entrant, score FROM %s WHERE score IS NOT NULL ORDER BY ALL", dir, "results.parquet"),
		"SELECT run, task, entrant, score FROM task_scores ORDER BY ALL")
	same(query("SELECT rank, entrant, score, figures, labels FROM %s ORDER BY entrant", dir, "leaderboard.parquet"),
		"SELECT rank, entrant, score, figures, labels FROM leaderboard ORDER BY entrant")

	s.run("results", "round-1", "--output", dir+"/r.parquet")
	wantRows(t, query("SELECT * FROM %s", dir, "r.parquet"), s.rows("results", "round-1"))
	s.run("results", "round-1", "-o", dir+"/r.csv")
	wantRows(t, parseRows(t, read(t, dir, "r.csv")), s.rows("results", "round-1"))

	const cells = `SELECT -1 AS i, 18446744073709551615 AS u, 0.5 AS f, true AS b, '=1' AS s, toDateTime64(1.5, 3, 'UTC') AS t,
		[[1], [], [2, 3]] AS l, map('k', 1.5) AS m, CAST(NULL AS Nullable(Int32)) AS n, toUUID('00000000-0000-0000-0000-000000000001') AS id`
	same(query("SELECT * FROM %s", write(t, dir, "q.parquet", s.run("sql", cells, "--format", "parquet").stdout)), cells)
	s.run("sql", cells+" WHERE 0", "--output", dir+"/empty.parquet")
	for _, name := range []string{"q.parquet", "empty.parquet"} {
		types := strings.Join(column(query("DESCRIBE %s", dir, name), "type"), " ")
		wantEqual(t, name, strings.Join(strings.Fields(strings.NewReplacer("Nullable(", "", "(", " ", ")", " ", ",", "").Replace(types)), " "),
			"Int64 UInt64 Float64 Bool String DateTime64 6 'UTC' Array Array Int64 Map String Float64 Int64 String")
	}
	wantText(t, s.exits(2, "leaderboard", "round-1", "--format", "parquet").stderr, "`results` and `sql`")
}

func TestParquetIsKeptFromATerminal(t *testing.T) {
	t.Parallel()
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	defer terminal.Close()
	var stderr bytes.Buffer
	cmd := newSite(t).command("sql", "SELECT 1", "--format", "parquet")
	cmd.Stdout, cmd.Stderr = terminal, &stderr
	_ = cmd.Run()
	wantText(t, stderr.String(), "a terminal cannot show Parquet")
}

func TestTheParquetStageKeepsEachResultOnceAcrossKills(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		dir := t.TempDir()
		wantText(t, s.exits(2, "serve", "--stages", "parquet").stderr, "--parquet")
		// The first server is killed with results in hand, and the second with files written.
		for i, every := range []string{"1h", "0s", "10ms"} {
			srv := s.serve("--parquet", dir, "--parquet-every", every)
			s.run(scoreCase("example-" + strconv.Itoa(i+1))...)
			if i == 2 {
				srv.until("/v1/status", `{"stage":"parquet","records":0}`)
				wantText(t, s.exits(1, "serve", "--stages", "parquet", "--parquet", dir).stderr, "another process is writing")
			}
			if strings.HasSuffix(t.Name(), "local") { // Kafka would wait out a killed member's session
				check(t, srv.cmd.Process.Kill())
			}
			_ = srv.stop()
		}
		wantRows(t, parquetReader(t)("SELECT id FROM (SELECT id, count() OVER (PARTITION BY partition, offset) AS n FROM %s) GROUP BY id HAVING max(n) = 1 ORDER BY id", dir, "*.parquet"),
			s.rows("sql", "SELECT DISTINCT id FROM (SELECT JSONExtractString(body, 'id') AS id FROM merge('^stored_(sheets|heads|standings)$')) ORDER BY id"))
	})
}
