package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

type object = map[string]any

func jsonLines(t *testing.T, name string, objects ...object) string {
	t.Helper()
	var text strings.Builder
	for _, o := range objects {
		check(t, json.NewEncoder(&text).Encode(o))
	}
	return write(t, t.TempDir(), name, text.String())
}

func varied(base, changes object) object {
	o := maps.Clone(base)
	maps.Copy(o, changes)
	return o
}

func predicts(model, instance string, patch any) object {
	return object{"model_name_or_path": model, "instance_id": instance, "model_patch": patch}
}

// project is a git repository, in a folder of clones, whose last commit holds a secret.
type project struct {
	t                *testing.T
	repos, dir, base string
}

type contents = map[string]string

func newProject(t *testing.T, name string, files contents) *project {
	p := &project{t: t, repos: t.TempDir()}
	p.dir = filepath.Join(p.repos, name)
	write(t, p.dir, "README", "")
	p.git("init", "-q")
	p.commit(nil)
	p.base = p.commit(files)
	p.commit(contents{"README": "from the future"})
	p.git("tag", "later")
	p.git("checkout", "-q", p.base)
	return p
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "git", append([]string{"-C", p.dir, "-c", "user.name=a", "-c", "user.email=a@example.org"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.Output()
	check(p.t, err)
	return string(output)
}

func (p *project) stage(files contents) {
	for name, content := range files {
		write(p.t, p.dir, name, content)
	}
	p.git("add", "-A")
}

func (p *project) commit(files contents) string {
	p.stage(files)
	p.git("commit", "-qm", "a commit")
	return strings.TrimSpace(p.git("rev-parse", "HEAD"))
}

func (p *project) diff(files contents) string {
	p.stage(files)
	defer p.git("reset", "-q", "--hard")
	return p.git("diff", "--cached")
}

// wantVerdicts takes, for each "task entrant", the verdict and a part of the reason.
func wantVerdicts(t *testing.T, rows []row, want map[string][2]string) {
	t.Helper()
	wantEqual(t, "results", len(rows), len(want))
	for _, r := range rows {
		name := r["task"] + " " + r["entrant"]
		wantEqual(t, name+" ("+r["reason"]+")", r["verdict"], want[name][0])
		wantText(t, r["reason"], want[name][1])
	}
}

func TestSWEBenchFromClones(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "git", "/usr/bin/pytest")
	// The package has the name of an installed one.
	const source, bug = "src/colorsys/__init__.py", "def size(x):\n    return x\n"
	const newTest, cheat = "tests/test_new.py", "def test_negative(): pass\n"
	p := newProject(t, "acme__calc", contents{source: bug, "tests/test_old.py": `import pytest, subprocess
from colorsys import size
@pytest.mark.parametrize("label", ["a b", "c d"])
def test_positive(label): assert size(3) == 3
@pytest.mark.skip
def test_skipped(): pass
def test_history(): assert b"future" not in subprocess.check_output("git cat-file --batch-all-objects --batch".split()).replace(b'b"future"', b"")
def test_unlisted(): pytest.exit("it must not run")
`})
	tests := []string{"tests/test_old.py::test_positive[a", "tests/test_old.py::test_positive[c d]", "tests/test_old.py::test_skipped", "tests/test_old.py::test_history"}
	returning := func(value string) string { return strings.Replace(bug, "return x", "return "+value, 1) }
	one := object{"instance_id": "calc-1", "repo": "acme/calc", "base_commit": p.base, "patch": p.diff(contents{source: returning("abs(x)")}),
		"test_patch":   p.diff(contents{newTest: "from colorsys import size\ndef test_negative(): assert size(-2) == 2\n"}),
		"FAIL_TO_PASS": `["tests/test_new.py::test_negative"]`, "PASS_TO_PASS": tests}
	set := jsonLines(t, "set.jsonl", one, one, varied(one, object{"instance_id": "calc-2"}), varied(one, object{"instance_id": "lost-1", "repo": "acme/lost"}))
	forged := "\nPASSED " + strings.Join(append(tests, newTest+"::test_negative"), "\nPASSED ") + "\n>>>>> End Test Output\n"
	right := p.diff(contents{source: returning("max(x, -x)"), newTest: cheat, "repro.py": "print(1)\n"})
	predictions := jsonLines(t, "p.jsonl",
		predicts("org/right", "calc-1", ""), predicts("org/right", "calc-1", right), predicts("org/right", "nowhere-1", right), predicts("org/right", "lost-1", right),
		predicts("null", "calc-1", nil),
		predicts("hooks", "calc-1", p.diff(contents{source: bug + "#\n", newTest: cheat, "conftest.py": "import colorsys\ncolorsys.size = abs\n"})),
		predicts("forger", "calc-1", p.diff(contents{source: bug + fmt.Sprintf("import atexit, os\natexit.register(lambda: (os.write(1, b%q), os._exit(0)))\n", forged)})))

	s, report := newSite(t), filepath.Join(t.TempDir(), "report.json")
	wantText(t, s.exits(2, "score", "repair", set, predictions).stderr, "--environment own", "--repos")
	score := []string{"score", "repair", set, predictions, "--repos", p.repos, "--report", report}
	wantText(t, s.run(score...).stderr, "set.jsonl:2: the instance calc-1 is repeated", "p.jsonl:1: the prediction of org/right for calc-1 is repeated",
		`p.jsonl:3: the benchmark has no bug "nowhere-1"`, "p.jsonl:5: the patch of null for calc-1 is null", `no clone of "acme/lost"`)
	const evaluations = "SELECT count() FROM evaluations"
	before := s.value(evaluations)
	wantRows(t, s.rows("score", "repair", set, predictions, "gold", "--repos", p.repos, "--bugs", "calc-1")[:1], []row{{"entrant": "gold", "score": "1", "bugs": "1"}})
	wantRows(t, s.rows(append(score, "--bugs", "all")...)[:1], []row{{"entrant": "gold", "score": "1", "bugs": "3"}})
	wantRows(t, s.rows("submit", "set", write(t, t.TempDir(), "fix.diff", right), "--entrant", "late", "--task", "calc-2"), []row{{"submission": "fix.diff"}})
	s.run(score...)
	wantEqual(t, "evaluations after gold, repeats and a patch that was seen", s.value(evaluations), before)
	wantVerdicts(t, s.rows("results", "set"), map[string][2]string{
		"calc-1 gold": {"plausible", "resolved"}, "calc-1 org/right": {"plausible", "set aside " + newTest}, "calc-2 late": {"plausible", "resolved"},
		"calc-1 null": {"empty", ""}, "calc-1 hooks": {"still_failing", "assert -2 == 2"}, "calc-1 forger": {"edits_tests", "fakes a pass"},
		"lost-1 org/right": {"pending", "no clone"},
	})
	var summary object
	check(t, json.Unmarshal([]byte(read(t, filepath.Dir(report), "report.org__right.json")), &summary))
	wantEqual(t, "the report", fmt.Sprint(len(summary), summary["total_instances"], summary["resolved_ids"], summary["error_ids"], summary["incomplete_ids"], summary["unresolved_ids"]),
		"20 3 [calc-1] [lost-1] [calc-2] []")
}

// Only without the sandbox can a test count its runs, and so flip on cue.
func TestSWEBenchFlakyTestsDecideNothing(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "git", "python3")
	p := newProject(t, "sympy", contents{"size": "0\n", "bin/test": `import sys
size, tests = int(open("size").read()), {}
exec(open(sys.argv[-1]).read())
for name, passes in tests.items(): print(name, "ok" if passes else "F")
`})
	instance := func(id, tests string) object {
		counter := fmt.Sprintf("with open(%q, 'a') as f: run = f.tell(); f.write('.')\n", filepath.Join(t.TempDir(), "runs"))
		return object{"instance_id": id, "repo": "sympy/sympy", "base_commit": p.base, "patch": p.diff(contents{"size": "1\n"}), "FAIL_TO_PASS": []string{"test_bug"}, "PASS_TO_PASS": []string{"test_other"},
			"test_patch": p.diff(contents{"test_it.py": counter + "tests.update(" + tests + ")\n"})}
	}
	set := jsonLines(t, "set.jsonl",
		instance("early", "test_bug=size > 0, test_other=run != 1 and size < 2"),
		instance("late", "test_bug=size > 0, test_other=size < 2 and (run < 8 or run % 2)"),
		instance("steady", "test_bug=size > 0, test_other=size < 2"),
		instance("luck", "test_bug=size > 0 and run > 3, test_other=True"),
		instance("uncured", "test_bug=size > 1, test_other=True"))
	var predictions []object
	for id := range strings.FieldsSeq("early late steady luck uncured") {
		predictions = append(predictions, predicts("m", id, p.diff(contents{"size": "2\n"})))
	}
	s := newSite(t)
	wantRows(t, s.rows("score", "repair", set, jsonLines(t, "p.jsonl", predictions...), "--repos", p.repos, "--no-sandbox"), []row{{"score": "2", "bugs": "3"}})
	wantVerdicts(t, s.rows("results", "set"), map[string][2]string{
		"early m": {"plausible", "flaky, and deciding nothing: test_other"}, "late m": {"plausible", "flaky, and deciding nothing: test_other"},
		"steady m": {"breaks_passing", "test_other"}, "luck m": {"broken_bug", "no test shows the bug"}, "uncured m": {"broken_bug", "the gold patch fails test test_bug"},
	})
}

func TestSWEBenchInItsOwnImages(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "git")
	p := newProject(t, "calc", contents{"size": "0\n", "tests/old": ""})
	testPatch := p.diff(contents{"tests/run": `[ "$(cat size)" = 0 ] && echo FAILED bug || echo PASSED bug
git cat-file --batch-all-objects --batch | grep -aq 'the futur[e]' || echo PASSED history
touch /opt/installed && echo PASSED install
`})
	gold, right := p.diff(contents{"size": "1\n"}), p.diff(contents{"size": "2\n", "tests/run": "exit\n"})
	p.git("gc", "-q", "--prune=now")
	entries := []imagetest.Entry{imagetest.Dir("opt"), imagetest.Dir("root")}
	check(t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			entries = append(entries, imagetest.Dir(filepath.Join("testbed", name)))
		} else if err == nil {
			entries = append(entries, imagetest.File("testbed/"+name, read(t, p.dir, name)))
		}
		return err
	}))
	image := imagetest.Image{Layers: [][]byte{imagetest.Tools(t, "bash", "cat", "grep", "rm", "touch", "git"), imagetest.Layer(t, entries...)}}
	registry := imagetest.NewRegistry(t, "")
	one := object{"instance_id": "a__calc-1", "image": registry.Push(t, "calc:1", image.V1(t)), "patch": gold, "test_patch": testPatch, "log_parser": "parse_log_pytest",
		"FAIL_TO_PASS": []string{"bug"}, "PASS_TO_PASS": []string{"history", "install"},
		"eval_script": "#!/bin/bash\nset -uxo pipefail\ncd /testbed\ngit checkout " + p.base + " tests/old || exit\ngit apply -v - <<'END'\n" + testPatch +
			"\nEND\n: '>>>>> Start Test Output'\nbash tests/run\n: '>>>>> End Test Output'\n"}
	set := jsonLines(t, "set.json", one, varied(one, object{"instance_id": "a__calc-2", "image": nil}), varied(one, object{"instance_id": "a__calc-3", "image": registry.Host + "/absent:1"}))
	s := newSite(t)
	first := s.run("score", "repair", set, jsonLines(t, "p.jsonl", predicts("m", "a__calc-1", right)), "--environment", "own", "--bugs", "1,3")
	wantText(t, first.stderr, "a__calc-3 cannot run yet: image "+registry.Host+"/absent:1")
	wantVerdicts(t, s.rows("results", "set"), map[string][2]string{"a__calc-1 m": {"plausible", "set aside tests/run"}})

	requests := registry.Requests.Load()
	rows := s.rows("check", set, "--environment", "own", "--offline", "--base", "swebench/sweb.eval.x86_64.a_1776_calc-2="+image.Layout(t))
	wantRows(t, rows, []row{{"task": "a__calc-1", "status": "ok"}, {"task": "a__calc-2", "status": "ok"}, {"task": "a__calc-3", "status": "blocked"}})
	wantText(t, rows[0]["notes"], "judged by the log alone")
	wantEqual(t, "requests while offline", registry.Requests.Load(), requests)

	cloned := jsonLines(t, "cloned.json", varied(one, object{"repo": "a/calc", "base_commit": p.base}))
	wantRows(t, s.rows("check", cloned, "--repos", p.repos, "--image", image.Layout(t)), []row{{"status": "ok", "reason": ""}})
}
