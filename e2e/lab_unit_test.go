package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func TestUnitTestsBesideTestCases(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "pytest")
	const text = `name: calc
compile: {source_file: calc.py}
reference: solution.py
banned: [eval]
unit_tests: {framework: pytest, files: [tests/], hidden: [tests/hidden/]}
run: {test_cases: [{name: starts, judge_exit: true}]}
time_zone: UTC
deadline: {due: 2026-03-01 12:00, penalty: 50}
`
	s, dir := newSite(t), t.TempDir()
	policy, class := write(t, dir, "policy.yml", text), filepath.Join(dir, "class")
	write(t, dir, "tests/test_calc.py", "from calc import twice\ndef test_two(): assert twice(2) == 4\ndef test_three(): assert twice(3) == 6\n")
	write(t, dir, "tests/hidden/test_more.py", "import calc, pytest\n@pytest.mark.parametrize('x', ['SECRET'])\ndef test_text(x): assert calc.twice(x) == x + x\n")
	write(t, dir, "solution.py", "def twice(x): return 2 * x\n")
	write(t, class, "ann/hw/calc.py", "def twice(x): return x + x\n")
	write(t, class, "ann/hw/test_mine.py", "def test_mine(): eval(")
	write(t, class, "bob/calc.py", "def twice(x):\n    print('given', x)\n    return int(x) ** 2\n")
	write(t, class, "cy/calc.py", "def twice(x): return eval('2 * x')\n")
	wantRows(t, s.rows("check", policy), []row{{"status": "ok", "verdict": "pass"}})
	wantRows(t, s.rows("score", "lab", policy, class), []row{{"entrant": "ann", "score": "100"}, {"entrant": "bob", "score": "50"}, {"entrant": "cy", "score": "0"}})

	s.run("feedback", "calc", filepath.Join(dir, "out"))
	for _, file := range []string{"index.html", "results.json"} {
		page := read(t, dir, "out/bob/"+file)
		if wantText(t, page, "test_three", "assert 9 == 6", "given 3", "hidden 1"); strings.Contains(page, "SECRET") || strings.Contains(page, "test_text") {
			t.Errorf("%s shows a hidden test:\n%s", file, page)
		}
	}

	evaluations := s.value("SELECT count() FROM evaluations")
	write(t, "", policy, text+"tests: {test_three: {points: 5}}\n")
	s.override("calc", "verdict", "--entrant", "bob", "--submission", "1", "--task", "calc", "--test", "tests/test_calc.py::test_three", "--value", "pass")
	times := write(t, dir, "times.csv", "student,time\nann,2026-03-02 12:00\n")
	wantRows(t, s.rows("score", "lab", policy, class, "--times", times), []row{{"entrant": "bob", "score": "87.5"}, {"entrant": "ann", "score": "50"}, {"entrant": "cy"}})
	wantEqual(t, "evaluations", s.value("SELECT count() FROM evaluations"), evaluations)

	write(t, dir, "solution.py", "def twice(x): return x * x\n")
	wantText(t, s.exits(1, "check", policy).stdout, "test_three")
}
