package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func TestSimilar(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "gcc")
	s, dir := newSite(t), t.TempDir()
	source := func(student string) string { return read(t, "../examples/lab/submissions", student, "sortstats.c") }
	const policy = "name: sort\ncompile: {source_file: sortstats.c}\nrun:\n  test_cases: [{name: empty, input: '0', run_only: true}]\n"
	score := func(contest, extra string, sources map[string]string) {
		for student, original := range sources {
			write(t, dir, contest+"/class/"+student+"/sortstats.c", source(original))
		}
		s.run("score", "lab", write(t, dir, contest+"/policy.yml", policy+extra), filepath.Join(dir, contest, "class"), "--contest", contest, "--memcheck", "off")
	}
	write(t, dir, "now/ai_dictionary.yaml", "entries:\n- {id: heap, title: Heap sort, code: "+strconv.Quote(source("s03"))+"}\n")
	score("now", "", map[string]string{"s01": "s01", "s02": "s02", "s03": "s03", "s11": "s11", "s12": "s12"})
	grades := s.run("leaderboard", "now").stdout

	listing := s.run("similar", "now", "--format", "csv").stdout
	wantEqual(t, "the header's start", strings.HasPrefix(listing, "task,entrant_a,entrant_b,similarity,"), true)
	pairs := parseRows(t, listing)
	wantEqual(t, "pairs", len(pairs), 10)
	copies := []row{{"task": "sort", "entrant_a": "s02", "entrant_b": "s11", "similarity": "1"}, {"entrant_a": "s01", "entrant_b": "s12"}}
	wantRows(t, pairs[:2], copies)
	wantRows(t, s.rows("similar", "now", "--min", "0.5", "--task", "SORT"), copies)
	wantRows(t, s.rows("similar", "now", "--top", "1", "--spans")[:1], []row{{"file_a": "sortstats.c", "line_a": "5", "line_b": "6"}})
	wantText(t, s.run("similar", "now", "--pair", "s12,s01").stdout, "moving = xs[c];", "int key = a[i];")
	wantRows(t, s.rows("similar", "now", "--patterns", "--min", "0.7"), []row{{"entrant": "s03", "pattern": "heap", "score": "1", "flagged": "true"}})
	wantEqual(t, "grades", s.run("leaderboard", "now").stdout, grades)

	wantText(t, s.exits(1, "similar", "now", "--with", "never").stderr, `"never"`)
	wantText(t, s.exits(1, "similar", "now", "--pair", "s01,nobody").stderr, `"nobody"`)
	wantText(t, s.exits(2, "similar", "now", "--min", "70").stderr, "from 0 to 1")

	// s11 hands in other work, and what s02 has turns out to have been given.
	write(t, dir, "now/given/sortstats.c", source("s02"))
	score("now", "starter: given\n", map[string]string{"s11": "s04"})
	score("old", "", map[string]string{"x": "s04", "y": "s04"})
	got := s.run("similar", "now", "--with", "old", "--min", "0.5", "--format", "csv")
	wantText(t, got.stderr, "left out 1 submission", "s02")
	wantRows(t, parseRows(t, got.stdout), []row{{"entrant_a": "s11", "entrant_b": "old/x"}, {"entrant_a": "s11", "entrant_b": "old/y"}, copies[1]})
}
