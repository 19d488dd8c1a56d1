package labpolicy_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "lab")
	for name, text := range f {
		file := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(text), 0o644))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func mentions(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is not in:\n%v", part, text)
		}
	}
}

type lab struct {
	*labpolicy.Policy
	event.Assignment
	t     *testing.T
	store *blob.Store
}

func load(t *testing.T, path string) lab {
	t.Helper()
	policy, err := labpolicy.Read(path)
	must(t, err)
	store, err := blob.Open(t.Context(), t.TempDir(), "")
	must(t, err)
	assignment, err := policy.Pack(t.Context(), store)
	must(t, err)
	return lab{policy, assignment, t, store}
}

func (l lab) text(hash string) string {
	data, err := l.store.Bytes(l.t.Context(), hash)
	must(l.t, err)
	return string(data)
}

func (l lab) folder(hash string) (names []string) {
	must(l.t, tree.Walk(strings.NewReader(l.text(hash)), func(name string, _ int64, _ io.Reader) error {
		names = append(names, name)
		return nil
	}))
	return names
}

// marks gives each test's name, points, and whether it is hidden.
func (l lab) marks() (marks []string) {
	for _, test := range l.Tests {
		marks = append(marks, fmt.Sprint(test.Name, " ", test.Points, " ", test.Hidden))
	}
	return marks
}

const oneTest = "compile: {source_file: a.c}\nrun: {test_cases: [{name: one, run_only: true}]}\n"

func TestExamplesLoadWithoutWarnings(t *testing.T) {
	for path, tests := range map[string]int{"lab": 4, "lab/task.json": 5, "lab-ping": 2, "lab-icpc/problem": 4} {
		l := load(t, "../../../../examples/"+path)
		equal(t, len(l.Tests), tests)
		equal(t, l.Warnings, nil)
		equal(t, labpolicy.Recognises("../../../../examples/"+path), true)
	}
	equal(t, labpolicy.Recognises(files{"meta-data.json": "[]", "driver.yml": ""}.write(t)), false)
	equal(t, labpolicy.Recognises(t.TempDir()), false)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, name := range []string{"policy.yml", "task.json"} {
		dir := t.TempDir()
		must(t, tree.Copy("../../../../examples/lab", dir))
		file := filepath.Join(dir, name)
		want := load(t, file).Assignment
		clean, err := os.ReadFile(file)
		must(t, err)
		wide, err := utf16.NewEncoder().Bytes(clean)
		must(t, err)
		for _, text := range [][]byte{wide, append([]byte("\uFEFF"), clean...), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))} {
			must(t, os.WriteFile(file, text, 0o644))
			equal(t, load(t, file).Assignment, want)
		}
	}
}

func TestPackNoticesAChangedFile(t *testing.T) {
	dir := split.write(t)
	l := load(t, dir)
	must(t, os.WriteFile(filepath.Join(dir, "data/secret/1.in"), []byte("other"), 0o644))
	_, err := l.Pack(t.Context(), l.store)
	mentions(t, err, "changed")
}

func TestOptionalKeysAreTheSameInEveryFormat(t *testing.T) {
	const keys = `"weight": 2, "points": 3, "memcheck": "valgrind", "starter": "given", "reference": "given/a.c", "banned": ["gets"],
"limits": {"time_limit": "1500 ms", "memory": 64}, "tests": {"secret/*": {"hidden": true, "limits": {"output": "4 KiB"}}},
"time_zone": "Europe/Berlin", "deadline": {"due": "15 March 2026", "grace": "15 min", "penalty": "10%", "per": "day",
"max_penalty": 50, "extensions": {"s01": "2026-03-20 12:00"}}`
	due, extended := time.Date(2026, 3, 15, 22, 59, 59, 999e6, time.UTC), time.Date(2026, 3, 20, 11, 0, 0, 0, time.UTC)
	for _, f := range []files{
		{"policy.yml": `{compile: {source_file: a.c}, run: {test_cases: [{name: secret/1, judge_exit: true}]}, ` + keys + "}"},
		{"task.json": `{"language": "C", "compile": true, "test": true, "profile": false, "test_specifications": [{"id": "secret/1", "expected": [""]}], ` + keys + "}"},
		split.with(files{"problem.yaml": "{" + keys + "}"}),
		split.with(files{"scoreline.yaml": "{" + keys + "}"}),
	} {
		l := load(t, f.with(files{"given/a.c": "", "given/.DS_Store": ""}).write(t))
		equal(t, l.Warnings, nil)
		equal(t, l.marks(), []string{"secret/1 3 true"})
		equal(t, l.Tests[0].Case.Limits, event.Limits{CPUSeconds: 1.5, WallSeconds: 4, MemoryBytes: 64 << 20, OutputBytes: 4096})
		equal(t, fmt.Sprint(l.Weight, l.Banned, l.folder(l.Starter), l.Memcheck, l.References[0].Name), "2 [gets] [a.c]valgrinda.c")
		equal(t, l.Deadline, &event.Deadline{
			Due: due.UnixMilli(), GraceMillis: 900_000, Percent: 10, PeriodMillis: 86_400_000, MaxPercent: 50,
			Extensions: map[string]int64{"s01": extended.UnixMilli()},
		})
	}
}

func TestTyposAndAssumptionsWarn(t *testing.T) {
	l := load(t, files{"policy.yml": oneTest + "wieght: 2\ndue_date: 1\nlimits: {ram: 1}\ndeadline: 2026-03-15\nlibrary_files: [gone.c]"}.write(t))
	mentions(t, l.Warnings, `policy.yml:3: wieght: is not a known key, and is ignored; did you mean "weight"?`,
		`due_date: is not a known key, and is ignored; did you mean "deadline"?`, `limits.ram: is not a known key, and is ignored; did you mean "memory"?`,
		"in UTC", "loses nothing", "gone.c does not exist")
	equal(t, len(l.Warnings), 6)
}

func TestALanguageIsConfiguration(t *testing.T) {
	l := load(t, files{"task.json": `{"language": "QBasic", "test_specifications": [{"id": 1, "expected": ["1"]}],
		"languages": [{"name": "QBasic", "extensions": ["BAS"], "run": "qb {main}"}]}`}.write(t))
	equal(t, l.Recipe.Languages, []event.Language{{Name: "qbasic", Extensions: []string{".bas"}, Run: []string{"qb", "{main}"}}})
	equal(t, l.Tests[0].Case.Autotest, nil)
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 25; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	policy := func(text string) files { return files{"policy.yml": text, "expected_outputs/basic.txt": ""} }
	for name, c := range map[string]struct {
		files
		want []string
	}{
		"all at once": {policy(`compile: {source_file: a.c}
run:
  test_cases:
    - {name: a, expected_output_file: basci.txt}
    - {name: a, points: -1}
    - {produced_file: ../out, hidden: perhaps, limits: {time_limit: 0, memory: lots}}
deadline: {due: 03/04/2026, grace: 10, penalty: 0.1}
tests: {b: {points: 1}}
weight: .nan
weight: 1`), []string{
			"policy.yml:4: run.test_cases[0].expected_output_file:", `did you mean "basic.txt"`, ":5: run.test_cases[1].name: another",
			":5: run.test_cases[1].points", "produced_file", "hidden", "time_limit", "memory", ":7: deadline.due", "deadline.grace",
			"write 10% or 0.1%", ":8: tests.b: matches no test", ":9: weight", ":10: weight: is given twice",
		}},
		"blind": {
			policy("compile: {source_file: a.c}\nrun:\n test_cases:\n - {name: a, expected_output: 8}\n - {stdout: 8}"),
			[]string{
				`:4: run.test_cases[0]: the test "a" checks nothing`, `:5: run.test_cases[1]: the test "test 2" checks nothing`,
				`expected_output: is not a known key, and is ignored; did you mean "expected_output_file"?`,
				`stdout: is not a known key, and is ignored; did you mean "expected_output_file"?`,
			},
		},
		"no scenario": {policy("run: {multi_process: {enabled: true, executables: [{source_file: hub.c}]}}"), []string{"checks nothing; give it expected_outputs"}},
		"process": {
			policy("run:\n multi_process: {enabled: true, executables: [{source_file: hub.c}], test_scenarios: [{process_args: {hup: [1]}}]}"),
			[]string{":2: run.multi_process.test_scenarios[0].process_args.hup: is not a process; they are hub"},
		},
		"empty":       {policy(""), []string{"compile.source_file: is missing", "there are no tests"}},
		"syntax":      {policy("a: b\n\tc: d"), []string{"is not YAML", "line"}},
		"bomb":        {policy(bomb), []string{"aliases written out"}},
		"cycle":       {policy("a: &a [*a]"), []string{"levels of nesting"}},
		"huge":        {policy(strings.Repeat("#", 9<<20)), []string{"limit of 8.0 MiB"}},
		"many":        {policy("run: {test_cases: [" + strings.Repeat("{},", 10_001) + "]}"), []string{"limit of 10000"}},
		"placeholder": {policy(oneTest + "languages: [{name: x, extensions: .x, run: 'x {mian}'}]"), []string{"{mian}"}},
		"dictionary":  {files{"policy.yml": oneTest, "ai_dictionary.yaml": "entries: [{id: a, code: b}]"}, []string{"entries[0].title: is missing"}},
		"two":         {files{"a.yml": oneTest, "b.yml": oneTest}, []string{"several assignments"}},
		"qbasic":      {files{"task.json": `{"language": "QBasic"}`}, []string{`task.json:1: language: "QBasic" is not built in`}},
		"json":        {files{"task.json": "{\n\"a\": 1\n\"b\": 2}"}, []string{"task.json:3: is not JSON"}},
		"deep json":   {files{"task.json": strings.Repeat("[", 1e6)}, []string{"levels of nesting"}},
		"regex": {
			files{"task.json": `{"language": "C", "compiler_options": "'", "test_specifications": [` + "\n" + `{"id": 1, "regex": "true", "expected": ["("]}, {"id": 1}]}`},
			[]string{":2: test_specifications[0].expected[0]", "[1].id: another test", "[1].expected: is missing", "compiler_options"},
		},
		"icpc": {
			split.with(files{"problem.yaml": "type: submit-answer\nvalidator_flags: float_tolerance", "data/secret/2.in": "", "data/secret/3.ans": ""}),
			[]string{`:1: type: "submit-answer"`, ":2: validator_flags", "2.ans does not exist", "has no 3.in"},
		},
		"no validator": {split.with(files{"problem.yaml": "validation: custom"}), []string{"needs a validator"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := labpolicy.Read(c.write(t))
			mentions(t, err, c.want...)
		})
	}
}
