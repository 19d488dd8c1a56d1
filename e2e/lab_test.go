package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// quickLab copies the example class, with a time limit that ends s09's endless loop sooner.
func quickLab(t *testing.T) string {
	t.Helper()
	for _, tool := range []string{"bwrap", "gcc", "clang", "valgrind", "gdb"} {
		testenv.Require(t, tool)
	}
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../examples/lab")))
	write(t, dir, "policy.yml", read(t, dir, "policy.yml")+"limits: {time: 1}\n")
	write(t, dir, "task.json", strings.ReplaceAll(read(t, dir, "task.json"), `"timeout": "3"`, `"timeout": "1"`))
	return dir
}

func TestExampleClassUnderBothFormatsAndBothCheckers(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), quickLab(t)
	expected := parseRows(t, read(t, "testdata/lab/expected.csv"))
	// Valgrind is slow, so it gets only those with a memory fault or a crash, and two who have neither.
	forValgrind := []string{"s03", "s07", "s08", "s10", "s13", "s16"}
	for _, checker := range []string{"sanitizers", "valgrind"} {
		expected, class := expected, filepath.Join(dir, "submissions")
		if checker == "valgrind" {
			expected = slices.DeleteFunc(slices.Clone(expected), func(r row) bool { return !slices.Contains(forValgrind, r["submission"]) })
			class = t.TempDir()
			for _, student := range forValgrind {
				check(t, os.CopyFS(filepath.Join(class, student), os.DirFS(filepath.Join(dir, "submissions", student))))
			}
		}
		for kind, policy := range map[string]string{"policy_test": "policy.yml", "task_test": "task.json"} {
			contest := kind + checker
			s.run("score", "lab", filepath.Join(dir, policy), class, "--contest", contest, "--memcheck", checker)
			got := map[string]row{}
			for _, r := range s.rows("results", contest, "--tests") {
				got[r["entrant"]+" "+r["test"]] = r
			}
			for _, want := range expected {
				if test := want["submission"] + " " + want["item"]; want["kind"] == kind {
					wantEqual(t, contest+": "+test+": "+got[test]["reason"], got[test]["verdict"], want["expected"])
				}
			}
			for _, test := range map[string][]string{"policy_test": {"s07 empty", "s08 basic", "s13 basic", "s16 basic"}, "task_test": {"s07 3", "s08 1"}}[kind] {
				wantText(t, got[test]["reason"], "sortstats.c:")
			}
		}
	}
	wantRows(t, s.rows("results", "policy_testvalgrind", "--entrant", "s10"), []row{{"verdict": "banned", "points": "0", "submission": "1"}})
	wantText(t, s.run("explain", "policy_testvalgrind", "s03").stdout, "warning", "sortstats.c:")
}

const (
	doubler = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", 2 * n); }\n"
	squarer = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", n * n); }\n"
	// doublePolicy has a test that both programs pass, and a hidden one that tells them apart.
	doublePolicy = `name: double
memcheck: off
compile: {source_file: main.c}
run:
  test_cases:
    - {name: two, input: "2", expected_output_file: four.txt}
    - {name: SECRET, input: "3", expected_output_file: six.txt, hidden: true}
`
)

// smallLab returns a policy and a class, in which ann is right and bob half right.
func smallLab(t *testing.T) (policy, class string) {
	t.Helper()
	testenv.Require(t, "bwrap")
	testenv.Require(t, "gcc")
	dir := t.TempDir()
	write(t, dir, "expected_outputs/four.txt", "4\n")
	write(t, dir, "expected_outputs/six.txt", "6\n")
	write(t, dir, "class/ann/main.c", doubler)
	write(t, dir, "class/bob.c", squarer)
	return write(t, dir, "policy.yml", doublePolicy), filepath.Join(dir, "class")
}

func TestOnlyWhatChangedRunsAgain(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		policy, class := smallLab(t)
		score := func(evaluations string, scores ...string) {
			t.Helper()
			wantRows(t, s.rows("score", "lab", policy, class), []row{{"entrant": "ann", "double": scores[0]}, {"entrant": "bob", "score": scores[1]}})
			wantEqual(t, "evaluations", s.value("SELECT count() FROM evaluations"), evaluations)
		}
		score("6", "100", "50")
		write(t, "", policy, strings.Replace(doublePolicy, "hidden: true", "points: 3", 1))
		score("6", "100", "25")
		write(t, "", policy, strings.Replace(doublePolicy, `"2"`, `"2 "`, 1))
		score("8", "100", "50")
		write(t, class, "bob.c", doubler)
		score("8", "100", "100")
		wantRows(t, s.rows("results", "double", "--entrant", "bob"), []row{{"submission": "1", "verdict": "failed"}, {"submission": "2", "verdict": "passed"}})
	})
}

func TestRosterLatenessGradebookAndFeedback(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	policy, class := smallLab(t)
	dir := filepath.Dir(policy)
	write(t, "", policy, doublePolicy+"time_zone: Europe/Madrid\ndeadline: {due: 2026-03-01 12:00, penalty: 20}\nreference: class/ann\n")
	write(t, class, "dee.zip", "not a zip")
	wantRows(t, s.rows("check", policy), []row{{"status": "ok", "verdict": "pass"}})
	wantText(t, s.run("score", "lab", policy, class).stderr, "nothing is taken off", "dee: could not read")

	roster := write(t, dir, "roster.csv", "id,name,folder\n1,<b>Ann</b>,ann\n../2,=Bob,bob\n3,Cy,\n4,Dee,dee\n")
	s.run("score", "lab", policy, "--roster", roster, "--times", write(t, dir, "times.csv", "student,time\nann,2026-03-01 12:01\n../2,2026-03-01 12:00\n"))
	wantRows(t, parseRows(t, s.run("gradebook", "double").stdout), []row{
		{"entrant": "../2", "name": "'=Bob", "score": "50"}, {"entrant": "1", "double": "80"}, {"entrant": "3", "score": "0"}, {"entrant": "4", "score": "0"},
	})
	wantEqual(t, "verdicts", strings.Join(column(s.rows("results", "double"), "verdict"), " "), "failed passed missing no_sources")

	s.run("feedback", "double", filepath.Join(dir, "out"))
	wantText(t, read(t, dir, "out/1/index.html"), "&lt;b&gt;Ann", "80%", "2 * n")
	var results struct {
		Score float64
		Tests []struct{ Status, Visibility string }
	}
	text := read(t, dir, "out/%2E.%2F2/results.json")
	check(t, json.Unmarshal([]byte(text), &results))
	if results.Score != 1 || len(results.Tests) != 2 || results.Tests[1].Visibility != "hidden" || results.Tests[1].Status != "failed" {
		t.Errorf("results.json = %s", text)
	}
	wantEqual(t, "a hidden test shows", strings.Contains(text+read(t, dir, "out/%2E.%2F2/index.html"), "SECRET"), false)

	write(t, class, "ann/main.c", squarer)
	wantText(t, s.exits(1, "check", policy).stdout, "wrong_output")
}
