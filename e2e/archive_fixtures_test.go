package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// fixtures were written by a release of format version 1. Every later one must open them as they are.
const fixtures = "testdata/v1"

var remakeFixtures = flag.Bool("remake-fixtures", false, "rewrite "+fixtures+", which is right only while every format is at version 1")

func TestFixturesOfVersion1(t *testing.T) {
	t.Parallel()
	if *remakeFixtures {
		makeFixtures(t)
	}
	wantStandings := func(t *testing.T, s *site) {
		t.Helper()
		wantRows(t, s.rows("sql", "SELECT contest, run, rank, entrant, score FROM leaderboard ORDER BY ALL"), parseRows(t, read(t, fixtures, "standings.csv")))
		for _, contest := range []string{"round", "ml"} {
			wantRows(t, s.rows("verify", contest), []row{{"runs": "2"}})
		}
		wantEqual(t, "evaluations", s.value("SELECT count() FROM evaluations"), "2")
	}
	t.Run("archives", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		wantNone(t, s.run("import", fixtures+"/round.zip").stderr+s.run("import", fixtures+"/ml.zip").stderr, "warning")
		s.serve()
		wantStandings(t, s)
	})
	t.Run("a question comes first", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		check(t, tree.Unpack(strings.NewReader(read(t, fixtures, "data.tar.gz")), s.data, tree.Limits{}))
		verified := s.run("verify", "round")
		wantText(t, verified.stderr, "regrading")
		wantNone(t, verified.stderr, "warning")
		wantNone(t, s.run("leaderboard", "round").stderr, "regrading")
	})
	t.Run("data folder", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		check(t, tree.Unpack(strings.NewReader(read(t, fixtures, "data.tar.gz")), s.data, tree.Limits{}))
		s.run("catch-up")
		s.serve()
		wantStandings(t, s)
		wantText(t, s.run("explain", "ml", "weak").stdout, "on appeal")
		// A new entry is scored against the stored labels.
		s.run("submit", "ml", write(t, t.TempDir(), "late.txt", "1 1\n2 0\n3 1\n4 0\n"), "--entrant", "late")
		first(t, s.rows("leaderboard", "ml"), row{"entrant": "late", "rank": "1"})
	})
}

// makeFixtures works in a folder of its own and names inputs by relative paths, since facts record them.
func makeFixtures(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(auditCases+"/round-1")))
	write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n3,1\n4,0\n")
	write(t, dir, "strong.txt", "1 1\n2 0\n3 1\n4 1\n")
	write(t, dir, "weak.txt", "1 0\n2 0\n3 1\n4 1\n")
	for _, args := range [][]string{
		{"score", "audit", "audit.jsonl", "--verdicts", "verdicts.csv", "--contest", "round"},
		{"score", "predictions", "ml.csv", "strong.txt", "weak.txt", "--metric", "accuracy"},
	} {
		cmd := s.command(args...)
		cmd.Dir = dir
		wantEqual(t, "exit status", finish(t, cmd).status, 0)
	}
	pov := first(t, s.rows("results", "round"), row{"kind": "pov", "verdict": "accurate"})
	s.override("round", "ignore", "--submission", pov["submission"])
	s.override("ml", "points", "--entrant", "weak", "--value", "2.5")
	s.run("backfill", "round", "--run", "strict", "--rule", "failed-tests=inaccurate", "--rule", "pov-dedup=PoVIsCopy")
	s.run("backfill", "ml", "--run", "best", "--rule", "counts=best")

	write(t, fixtures, "standings.csv", s.run("sql", "SELECT contest, run, rank, entrant, score FROM leaderboard ORDER BY ALL", "--format", "csv").stdout)
	for _, contest := range []string{"round", "ml"} {
		write(t, fixtures, contest+".zip", read(t, s.export(contest)))
	}
	var plain, packed bytes.Buffer
	check(t, tree.Pack(&plain, os.DirFS(s.data), func(path string, _ fs.DirEntry) bool {
		return path == "clickhouse" || slices.ContainsFunc([]string{"format", "topics.db", "blobs", "clickhouse/store"},
			func(kept string) bool { return strings.HasPrefix(path, kept) })
	}))
	wantNone(t, plain.String()+s.run("sql", "SELECT * FROM events").stdout+s.run("sql", "SELECT * FROM evaluations").stdout, filepath.Dir(dir))
	compressor := gzip.NewWriter(&packed)
	_, err := plain.WriteTo(compressor)
	check(t, err)
	check(t, compressor.Close())
	write(t, fixtures, "data.tar.gz", packed.String())
}
