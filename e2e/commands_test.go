package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestWrongUsageExitsWith2AndFailureWith1(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, args := range [][]string{
		{"frobnicate"}, {"score"}, {"score", "chess"}, {"score", "audit"}, {"leaderboard"}, {"leaderboard", "a", "b"},
		{"contests", "--format", "xml"}, {"contests", "--prefix", "a`b"}, {"contests", "--workers", "0"},
		scoreCase("example-1", "--rule", "patch-pay=twice"),
	} {
		wantText(t, s.exits(2, args...).stderr, "--help")
	}
	wantText(t, s.exits(1, "score", "audit", "absent.jsonl").stderr, "absent.jsonl")
	wantText(t, s.exits(1, "score", "audit", write(t, t.TempDir(), "notes.txt", "hello\n")).stderr, "no usable audit event")
	wantText(t, s.exits(1, "leaderboard", "final").stderr, "nothing has been scored")
	wantText(t, s.exits(1, "rebuild").stderr, "no topics")
	wantEqual(t, "contests", s.run("contests", "--format", "json").stdout, "[]\n")
	wantText(t, s.run("doctor").stdout, "topics", "blobs", "clickhouse")
	wantText(t, s.exits(1, "doctor", "--blobs", write(t, t.TempDir(), "file", "")).stdout, "is not a folder")
	if _, err := os.Stat(s.data); err == nil {
		t.Error("a data folder was made, though nothing was published")
	}
	wantText(t, s.with("CHDB_LIB_PATH=/absent/libchdb.so").exits(1, scoreCase("example-1")...).stderr, "CHDB_LIB_PATH")
}

func TestQueries(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run(scoreCase("round-1", "--no-wait")...)
	wantText(t, s.run("contests").stderr, "catch-up")
	s.run("catch-up")
	wantRows(t, s.rows("leaderboard", "round-1"), expected(t, "round-1"))
	wantRows(t, s.rows("contests"), []row{{"contest": "round-1", "track": "aixcc", "tasks": "3", "entrants": "5"}})
	wantText(t, s.run("status", "--format", "csv").stdout, "lag_grade,0", "dead_letters,0")
	wantText(t, s.exits(1, "results", "round-9").stderr, "choose from round-1")
	wantText(t, s.exits(1, "results", "round-1", "--run", "other").stderr, "choose from main")

	best := parseRows(t, read(t, auditCases, "round-1/expected_tasks.csv"))[0]
	wantRows(t, s.rows("leaderboard", "round-1", "--task", best["task"])[:1],
		[]row{{"rank": "1", "entrant": best["entrant"], "score": best["score"], "vds": best["vds"]}})
	wantRows(t, s.rows("sql", "SELECT task, entrant, submission, kind, verdict, points, reason FROM submission_results ORDER BY task, entrant, time, submission"),
		s.rows("results", "round-1"))

	wantEqual(t, "JSON", s.run("sql", "SELECT 1.5 AS f, nan AS n, [1, 2] AS a, map('k', NULL) AS m, toDecimal64(1.25, 2) AS d, toInt128(7) AS i, NULL AS z;", "--format", "json").stdout,
		"[\n  "+`{"f": 1.500000000, "n": null, "a": [1,2], "m": {"k":null}, "d": "1.25", "i": 7, "z": null}`+"\n]\n")
	wantText(t, s.exits(1, "sql", "SELECT nonsense FROM leaderboard").stderr, "nonsense")
	s.exits(1, "sql", "TRUNCATE TABLE stored_standings")
	wantText(t, finish(t, s.command("sql", "SELECT 1 FORMAT TSV")).stderr, "--format")
}

func TestTheManualsQueriesCountEachResultOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	s.run(scoreCase("round-1")...)
	manual := read(t, "../docs/results.md") + read(t, "../README.md") + s.run("sql", "--help").stdout
	answers := func() map[string]string {
		all := map[string]string{}
		for _, match := range regexp.MustCompile("(?s)```sql\n(.*?)```|scoreline sql \"(.*?)\"").FindAllStringSubmatch(manual, -1) {
			query := match[1] + match[2]
			lines := slices.Sorted(strings.Lines(s.run("sql", query, "--format", "csv").stdout))
			if all[query] = strings.Join(lines, ""); len(lines) < 2 {
				t.Errorf("no rows from:\n%s", query)
			}
		}
		return all
	}
	before := answers()
	wantEqual(t, "queries", len(before), 6)
	s.run("contests", "set", "round-1", "freeze=now")
	s.run("backfill", "round-1", "--run", "lax", "--rule", "pov-dedup=NONE")
	for query, answer := range answers() {
		wantEqual(t, query, answer, before[query])
	}
}

func TestANewerDataFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	write(t, s.data, "format", "2\n")
	wantText(t, s.exits(1, scoreCase("example-1")...).stderr, "newer release")
	if _, err := os.Stat(filepath.Join(s.data, "topics.db")); err == nil {
		t.Error("the folder was written to")
	}
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	wantText(t, s.run("--version").stdout, "scoreline version ")
	wantText(t, s.run("completion", "bash").stdout, "__complete")
	wantEqual(t, "contests, with no data folder", s.run("__complete", "leaderboard", "").stdout, ":4\n")
	s.run(scoreCase("example-1")...)
	for line, want := range map[string]string{
		"leaderboard ": "example-1", "diff example-1 ": "main", "override example-1 ": "withdraw", "contests --format ": "csv", "score lab --memcheck ": "valgrind",
	} {
		// A key press waits only so long for stored names, and a busy machine can take longer.
		eventually(t, line+"completes to "+want, func() bool {
			return strings.Contains(s.run(append([]string{"__complete"}, strings.Split(line, " ")...)...).stdout, want+"\n")
		})
	}
}
