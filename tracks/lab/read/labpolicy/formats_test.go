package labpolicy_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

var scan = files{
	"policy.yml": `compile: {gcc: clang, flags: [-lm, -Wall], source_file: a.c}
library_files: [wire.c]
test_files: [x.txt, y.txt]
run:
  test_cases:
    - &first {name: x, args: [007, x.txt], input: 'a\tb\n', expected_output_file: x.txt}
    - {<<: *first, name: y, args: [y.txt], produced_file: out.txt}`,
	"libraries/wire.c": "", "libraries/wire.h": "", "libraries/other.c": "",
	"test_files/x.txt": "x", "test_files/y.txt": "y", "expected_outputs/x.txt": "\uFEFFok",
}

func TestAutOScan(t *testing.T) {
	l := load(t, scan.write(t))
	equal(t, l.marks(), []string{"x 1 false", "y 1 false"})
	equal(t, []string{l.Name, l.Memcheck, l.Recipe.Languages[0].Compile[0]}, []string{"lab", "auto", "clang"})
	equal(t, l.folder(l.Recipe.Libraries), []string{"wire.c", "wire.h"})
	c := l.Tests[0].Case
	equal(t, c.Limits, event.Limits{CPUSeconds: 10, WallSeconds: 10, MemoryBytes: 512 << 20, OutputBytes: 1 << 20})
	equal(t, c.Strict && !c.JudgeExit, true)
	equal(t, c.Processes[0].Args, []string{"007", event.DataDir + "/x.txt"})
	equal(t, l.text(c.Processes[0].Expected[0]), "ok")
	equal(t, l.text(l.Tests[1].Case.Processes[0].Stdin), "a\tb\n")
}

func TestChangingOneTestChangesOnlyItsCase(t *testing.T) {
	before := load(t, scan.write(t))
	after := load(t, scan.with(files{"test_files/y.txt": "new", "policy.yml": scan["policy.yml"] + "\npoints: 4\nhidden: true"}).write(t))
	equal(t, after.Recipe, before.Recipe)
	equal(t, after.Tests[0].Case, before.Tests[0].Case)
	equal(t, after.Tests[1].Case.Data == before.Tests[1].Case.Data, false)
}

func TestServiceLayout(t *testing.T) {
	bucket := files{
		"banned.yaml": "banned: [gets]", "ai_dictionary.yaml": "entries: [{id: a, title: b, code: c}]",
		"assignments/one/policy.yml": oneTest, "assignments/two/policy.yml": oneTest, "assignments/two/banned.yaml": "banned: [system]",
	}.write(t)
	for name, banned := range map[string]string{"one": "gets", "two": "system"} {
		l := load(t, filepath.Join(bucket, "assignments", name))
		equal(t, l.Banned, []string{banned})
		equal(t, l.Patterns, []event.Pattern{{ID: "a", Title: "b", Code: "c"}})
	}
}

func TestScenarios(t *testing.T) {
	l := load(t, "../../../../examples/lab-ping")
	hub, node := l.Tests[1].Case.Processes[0], l.Tests[1].Case.Processes[1]
	equal(t, []any{hub.Program, l.text(hub.Expected[0]), hub.DelayMillis}, []any{"hub.c", "got ping\ngot pong\n", 0})
	equal(t, []any{node.Program, l.text(node.Stdin), node.DelayMillis}, []any{"node.c", "ping\npong\n", 100})
	bare := load(t, files{"policy.yml": "run_only: true\nrun: {multi_process: {enabled: true, executables: [{source_file: a.c}]}}"}.write(t))
	equal(t, bare.marks(), []string{"test 1 1 false"})
}

func TestBuildservice(t *testing.T) {
	const task = `{"language": "C++", "compile": "false", "run": "true", "test": "true", "profile": "false", "running_params": [],
	"required_compiler": "clang", "compiler_options": "-DX='a b' -lm", "compiler_options_debug": "", "test_specifications": [
	{"id": "7", "code": "f();", "require_symbols": ["f"], "replace_symbols": [{"pow": "no"}], "expected": ["a\\nb\/\ud83d\ude00"],
	"substring": "true", "running_params": {"timeout": "2", "vmem": "65536", "stdin": "1\\n", "use_pipes": true}}]}`
	l := load(t, files{"task.json": task}.write(t))
	equal(t, l.marks(), []string{"run 0 false", "7 1 false"})
	equal(t, l.Tests[0].Unjudged && l.Recipe.SkipPlainBuild, true)
	mentions(t, l.Warnings, "running_params.timeout: is missing or 0, so the time limit is 10 s")
	equal(t, [][]string{l.Recipe.Flags, l.Recipe.TestFlags}, [][]string{{"-DX=a b", "-lm"}, {"-g"}})
	equal(t, []string{l.Memcheck, l.Recipe.Languages[0].Compile[0]}, []string{"off", "clang++"})
	c := l.Tests[1].Case
	equal(t, c.Autotest, &event.Autotest{Code: "f();", Require: []string{"f"}, Replace: [][2]string{{"pow", "no"}}})
	equal(t, c.Limits, event.Limits{CPUSeconds: 2, WallSeconds: 3, MemoryBytes: 64 << 20, OutputBytes: 1 << 20})
	equal(t, c.Processes[0].Match, event.Match{Style: event.Buildservice, Substring: true})
	equal(t, []string{l.text(c.Processes[0].Stdin), l.text(c.Processes[0].Expected[0])}, []string{"1\\n\n", `a\nb/😀`})

	plain := strings.NewReplacer(`"true"`, "true", `"false"`, "false", `"7"`, "7", `"2"`, "2", `"65536"`, "65536").Replace(task)
	equal(t, load(t, files{"task.json": plain}.write(t)).Assignment, l.Assignment)
}

func TestATaskFromAClientNamesNoFilesOrCommands(t *testing.T) {
	const task = `{"language": "C", "test_specifications": [{"id": 1, "expected": ["1"]}]`
	policy, err := labpolicy.ParseTask("sent", []byte(task+"}"))
	must(t, err)
	equal(t, policy.Name, "sent")
	for _, key := range []string{`"starter": "."`, `"reference": "policy.go"`, `"languages": [{"name": "c", "compile": "true"}]`} {
		_, err := labpolicy.ParseTask("sent", []byte(task+","+key+"}"))
		mentions(t, err, "sent to a server")
	}
}

var split = files{"problem.yaml": "", "data/secret/1.in": "2", "data/secret/1.ans": "1 1"}

func cases(names ...string) files {
	f := files{}
	for _, name := range names {
		f["data/"+name+".in"], f["data/"+name+".ans"] = name, ""
	}
	return f
}

func TestLegacyPackage(t *testing.T) {
	l := load(t, cases("sample/1", "secret/a/1", "secret/a/2", "secret/b/1").with(files{
		"problem.yaml":                "type: scoring\nvalidator_flags: case_sensitive\nlimits: {time_multiplier: 3, output: 2}",
		"data/testdata.yaml":          "grader_flags: ignore_sample",
		"data/secret/testdata.yaml":   "output_validator_flags: float_tolerance 1e-6\naccept_score: 5",
		"data/secret/a/testdata.yaml": "grader_flags: min\naccept_score: 30",
		"include/cpp/grader.h":        "", "submissions/accepted/a.py": "", "submissions/accepted/a.hs": "", "submissions/wrong_answer/b/B.java": "",
	}).write(t))
	equal(t, l.marks(), []string{"sample/1 0 false", "secret/a/1 15 true", "secret/a/2 15 true", "secret/b/1 5 true"})
	c := l.Tests[1].Case
	equal(t, c.Processes[0].Match.Flags, []string{"case_sensitive", "float_tolerance", "1e-6"})
	equal(t, []any{c.JudgeExit, c.Limits.MemoryBytes >> 20, c.Limits.OutputBytes >> 20, l.TimeMultiplier, l.Memcheck}, []any{true, int64(2048), int64(2), 3.0, "off"})
	equal(t, l.folder(l.Recipe.Include["c++"]), []string{"grader.h"})
	equal(t, []any{len(l.References), l.References[1].Name, l.References[1].Expect}, []any{2, "wrong_answer/b", "wrong_answer"})
	mentions(t, l.Warnings, "a.hs")
}

func TestCurrentPackage(t *testing.T) {
	l := load(t, cases("sample/1", "secret/a/1", "secret/a/deep/2", "secret/b/1").with(files{
		"problem.yaml":                  "problem_format_version: 2025-09\nname: {de: Raten, en: Guess}\ntype: [scoring, interactive]\nlanguages: [cpp, python3]\nlimits: {time_limit: 2}",
		"data/secret/a/test_group.yaml": "max_score: 40\noutput_validator_args: [x]",
		"data/secret/b/test_group.yaml": "max_score: 60\nscore_aggregation: sum",
		"data/secret/b/1.yaml":          "args: [-v]\nfull_feedback: true",
		"output_validator/judge.cpp":    "",
	}).write(t))
	equal(t, l.marks(), []string{"sample/1 0 false", "secret/a/1 20 true", "secret/a/deep/2 20 true", "secret/b/1 60 false"})
	equal(t, []any{l.Name, l.TimeMultiplier, len(l.Recipe.Languages)}, []any{"Guess", 0.0, 2})
	a, b := l.Tests[2].Case.Processes[0], l.Tests[3].Case.Processes[0]
	equal(t, [][]string{a.Match.Flags, b.Args, l.folder(b.Match.Validator.Source)}, [][]string{{"x"}, {"-v"}, {"judge.cpp"}})
	equal(t, []bool{a.Match.Validator.MayScore, b.Match.Validator.MayScore, b.Match.Validator.Interactive}, []bool{false, true, true})
	equal(t, l.Warnings, nil)
}
