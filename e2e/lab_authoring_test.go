package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/lab/scaffold"
)

func TestANewLabWorksInEachLanguage(t *testing.T) {
	testenv.Require(t, "bwrap", "gcc")
	s := newSite(t)
	for _, language := range scaffold.Languages() {
		dir := filepath.Join(t.TempDir(), `lab: "one"`)
		s.run("init", "lab", dir, "--language", language)
		wantRows(t, s.rows("check", dir, "--strict", "--memcheck", "off"), []row{{"status": "ok", "verdict": "pass"}})
	}
	wantText(t, s.exits(1, "init", "lab", ".", "--language", "c").stderr, "is not empty")
	wantText(t, s.exits(2, "init", "lab", t.TempDir()).stderr, "--language must be one of c, c++")
}

func TestAPackagesAnswersAreRecorded(t *testing.T) {
	testenv.Require(t, "bwrap", "python3")
	dir := t.TempDir()
	write(t, dir, "problem.yaml", "name: double\nlimits: {time_limit: 5}\n")
	write(t, dir, "data/secret/1.in", "21\n")
	write(t, dir, "submissions/accepted/double.py", "print(2 * int(input()))\n")
	newSite(t).run("check", dir, "--record")
	wantEqual(t, "the answer", read(t, dir, "data/secret/1.ans"), "42\n")
}

func TestRecordedOutputsDataFilesAndComparisons(t *testing.T) {
	testenv.Require(t, "bwrap", "python3")
	s, dir, class := newSite(t), t.TempDir(), t.TempDir()
	const policy = `name: mean
compile: {source_file: main.py}
reference: main.py
compare: {tolerance: 1e-3}
test_files: [numbers.txt, secret.txt]
run:
  test_cases:
    - {name: common}
    - {name: own, files: {numbers.txt: secret.txt}, expected_output_file: own.txt, hidden: true}
    - {name: strict, expected_output_file: common.txt, compare: exact}
`
	const mean = "import os\nassert not os.path.exists('secret.txt')\nn = [float(w) for w in open('numbers.txt')]\nmean = sum(n) / len(n)\n"
	write(t, dir, "policy.yml", policy)
	write(t, dir, "test_files/numbers.txt", "1\n1\n2\n")
	write(t, dir, "test_files/secret.txt", "10\n")
	write(t, dir, "main.py", mean+"print(1 / (mean - 10))\n")
	wantText(t, s.exits(1, "check", dir).stderr, "own.txt does not exist", "check --record")
	wantText(t, s.exits(1, "check", dir, "--record").stderr, "nothing was recorded from main.py: test own: crash")
	if _, err := os.Stat(filepath.Join(dir, "expected_outputs")); err == nil {
		t.Error("a reference that crashes left outputs")
	}

	write(t, dir, "main.py", mean+"print(mean)\n")
	wantText(t, s.run("check", dir, "--record", "--strict").stderr, "Recorded 2 expected outputs")
	wantEqual(t, "own.txt", read(t, dir, "expected_outputs/own.txt"), "10.0\n")
	write(t, dir, "main.py", mean+"print(-mean)\n")
	wantText(t, s.exits(1, "check", dir, "--record").stderr, "delete its file", "the tests disagree")

	write(t, class, "ines/main.py", mean+"print(round(mean, 4))\nraise SystemExit(3)\n")
	write(t, class, "ines/numbers.txt", "her own trial data\n")
	s.run("score", "lab", dir, class)
	wantRows(t, s.rows("results", "mean", "--tests"), []row{
		{"test": "common", "verdict": "pass", "reason": "the exit status was 3, which this test does not judge"},
		{"test": "own", "verdict": "pass"},
		{"test": "strict", "verdict": "wrong_output", "reason": `line 1: expected "1.3333333333333333", got "1.3333" (the exit status was 3)`},
	})
}
