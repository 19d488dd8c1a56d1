package setup

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

type files map[string]string

const (
	legacy  = "type: scoring\n"
	draft   = legacy + "problem_format_version: 2023-07-draft\n"
	current = legacy + "problem_format_version: 2025-09\n"

	rootData, secretData = "data/testdata.yaml", "data/secret/testdata.yaml"
	aData, bData         = "data/secret/a/testdata.yaml", "data/secret/b/testdata.yaml"
	secretGroup          = "data/secret/test_group.yaml"
	aGroup, bGroup       = "data/secret/a/test_group.yaml", "data/secret/b/test_group.yaml"
	checker              = "output_validator/v.py"
	goOn                 = "on_reject: continue\ngrader_flags: ignore_sample"
)

// readPackage has a sample, one test in group a, and three in group b.
func readPackage(t *testing.T, problem string, more files) (*labpolicy.Policy, error) {
	t.Helper()
	all, dir := files{"problem.yaml": problem}, t.TempDir()
	for _, name := range []string{"sample/1", "secret/a/1", "secret/b/1", "secret/b/2", "secret/b/3"} {
		all["data/"+name+".in"], all["data/"+name+".ans"] = name, ""
	}
	maps.Copy(all, more)
	for name, content := range all {
		want.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		want.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return labpolicy.Read(dir)
}

func loadPackage(t *testing.T, problem string, more files) (*labpolicy.Policy, event.Assignment, *blob.Store) {
	t.Helper()
	policy, err := readPackage(t, problem, more)
	want.NoError(t, err)
	store, err := blob.Open(t.Context(), t.TempDir(), "")
	want.NoError(t, err)
	a, err := policy.Pack(t.Context(), store)
	want.NoError(t, err)
	return policy, a, store
}

// outcomes reads a word a test: + passes, - is wrong, T times out, 3 is a score and x.5 a multiplier.
func outcomes(words string) (all []event.Outcome) {
	for word := range strings.FieldsSeq(words) {
		outcome := event.Outcome{Verdict: event.Pass}
		switch n, err := strconv.ParseFloat(strings.TrimPrefix(word, "x"), 64); {
		case word == "-":
			outcome.Verdict = event.WrongOutput
		case word == "T":
			outcome.Verdict = event.Timeout
		case word[0] == 'x':
			outcome.Multiplier = &n
		case err == nil:
			outcome.Score = &n
		}
		all = append(all, outcome)
	}
	return all
}

// grade gives a student's grade, or "errored".
func grade(t *testing.T, a event.Assignment, results []event.Outcome) string {
	t.Helper()
	contest := rules.Spec().NewContest()
	for kind, data := range map[string]any{event.KindAssignment: a, event.KindHandIn: event.HandIn{Source: "work"}} {
		fact, err := publish.Fact(kind, data)
		want.NoError(t, err)
		fact.Contest, fact.Track, fact.Task, fact.Entrant, fact.Seq = "c", event.Track, "lab", "ines", 1
		want.NoError(t, fact.Seal())
		_, err = contest.Add(fact)
		want.NoError(t, err)
	}
	evaluate := func(request grading.Request) grading.Answer {
		for i, test := range a.Tests {
			if job, ok := request.Spec.(event.TestJob); ok && job.Case.Processes[0].Stdin == test.Case.Processes[0].Stdin {
				return rulestest.Done(true, results[i])
			}
		}
		return rulestest.Done(true, event.Build{Verdict: event.Pass})
	}
	usual, err := rules.Spec().Resolve(nil)
	want.NoError(t, err)
	var jobs rulestest.Jobs
	run := grading.Run{Rules: usual, Jobs: &jobs}
	score := contest.Grade("lab", run).Sheets[0].Score
	for len(jobs.Wave(evaluate)) > 0 {
		score = contest.Grade("lab", run).Sheets[0].Score
	}
	if score.Provisional {
		return "errored"
	}
	return fmt.Sprintf("%.4g", score.Points)
}

func TestPackagesScoreAsTheirFormatSays(t *testing.T) {
	halves := "accept_score: 50\ngrader_flags: min"
	for name, c := range map[string]struct {
		problem string
		files   files
		grades  map[string]string
	}{
		"pass-fail":    {"", nil, map[string]string{"- + + - +": "60"}},
		"legacy stops": {legacy, nil, map[string]string{"+ + + - +": "60", "+ - + + +": "20", "- + + + +": "0"}},
		"legacy min of groups": {
			legacy, files{rootData: goOn, secretData: "grader_flags: min", aData: "accept_score: 6", bData: "grader_flags: sum\naccept_score: 2"},
			map[string]string{"- + + + +": "100", "+ + + - +": "66.67", "+ - + + +": "0"},
		},
		"legacy max and avg": {
			legacy, files{rootData: goOn, secretData: "grader_flags: max", aData: "accept_score: 5", bData: "grader_flags: avg\naccept_score: 10"},
			map[string]string{"+ + - - +": "50", "+ + + - +": "66.67"},
		},
		"legacy accepts a partly right group": {
			legacy, files{aData: "grader_flags: always_accept"}, map[string]string{"+ - + + +": "80"},
		},
		"legacy scores share a range": {
			legacy + "validation: custom score", files{checker: "", rootData: goOn, secretData: "range: 0 100"},
			map[string]string{"9 70 10 - 5": "85", "+ 101 0 0 0": "errored", "+ 60 60 0 0": "errored"},
		},
		"unbounded with points": {
			legacy + "validation: custom score\npoints: 10", files{checker: ""}, map[string]string{"99 5 0 0 0": "30"},
		},
		"draft with legacy keys": {draft, files{aData: halves, bData: halves}, map[string]string{"+ - + + +": "50", "+ + + - +": "50"}},
		"draft with its own": {
			draft, files{aData: "scoring: {score: 30, aggregation: min}", bData: "scoring: {score: 70}"}, map[string]string{"+ + + - +": "30"},
		},
		"DOMjudge pays once": {
			legacy, files{".timelimit": "1", rootData: "on_reject: continue", aData: "accept_score: 25", bData: "accept_score: 75"},
			map[string]string{"+ + + - +": "25", "- - + + +": "75"},
		},
		"unless told otherwise": {
			legacy, files{".timelimit": "1", "scoreline.yaml": "accept_score_per: test", rootData: goOn, secretData: "accept_score: 25"},
			map[string]string{"+ + + - +": "75"},
		},
		"DOMjudge's validator scores": {
			legacy + "validation: custom", files{checker: "", secretData: "range: 0 100\ngrader_flags: avg"}, map[string]string{"100 60 60 60 60": "60"},
		},
		"folders are no groups": {current, files{checker: ""}, map[string]string{"- + + - +": "75", "+ 5 x.4 + -": "40", "+ 26 + + +": "errored"}},
		"min of multipliers": {
			current, files{checker: "", aGroup: "max_score: 40", bGroup: "max_score: 60\nscore_aggregation: min"},
			map[string]string{"+ + x.5 + x.75": "70", "+ + + - +": "40"},
		},
		"secret aggregates": {
			current, files{secretGroup: "score_aggregation: min", aGroup: "max_score: 100", bGroup: "max_score: 100\nscore_aggregation: sum"},
			map[string]string{"+ + + - +": "66.67", "+ - + + +": "0"},
		},
		"require_pass, in a chain": {
			current, files{aGroup: "max_score: 40\nrequire_pass: sample", bGroup: "max_score: 60\nrequire_pass: [secret/a]"},
			map[string]string{"+ + + + +": "100", "+ - + + +": "0", "- + + + +": "0", "+ + - + +": "40"},
		},
		"points weigh a group": {
			current + "tests: {secret/b: {points: 20}}", files{aGroup: "max_score: 20", bGroup: "max_score: 80"},
			map[string]string{"+ - + + +": "75", "+ + + + -": "25"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, a, _ := loadPackage(t, c.problem, c.files)
			for results, expected := range c.grades {
				want.Equal(t, results+": "+grade(t, a, outcomes(results)), results+": "+expected)
			}
		})
	}
}

func TestWhatCannotBeScoredIsRefusedByName(t *testing.T) {
	for named, c := range map[string]struct {
		problem string
		files   files
	}{
		"custom graders":       {legacy, files{secretData: "grading: custom"}},
		"reject_score":         {legacy, files{secretData: "reject_score: 1"}},
		`no flag "median"`:     {legacy, files{secretData: "grader_flags: median"}},
		"can score 3":          {legacy, files{bData: "range: 0 2"}},
		"no highest score":     {legacy + "validation: custom score", files{checker: ""}},
		"not in the legacy":    {legacy, files{secretData: "max_score: 5"}},
		"needs type: scoring":  {"", files{secretData: "accept_score: 5"}},
		"special_compare":      {"", files{"domjudge-problem.ini": "special_compare = float"}},
		".timelimit":           {"", files{".timelimit": "soon"}},
		"validaton":            {"validaton: custom", nil},
		"limits.memroy":        {"limits: {memroy: 5}", nil},
		"cannot be mixed":      {draft, files{aData: "accept_score: 5", bData: "max_score: 5"}},
		"static validators":    {current, files{secretGroup: "static_validation_score: 5"}},
		"max_points":           {current, files{secretGroup: "max_points: 5"}},
		"secret/b must be one": {current, files{aGroup: "max_score: 5"}},
		"comes before":         {current, files{aGroup: "max_score: 5\nrequire_pass: secret/b", bGroup: "max_score: 5"}},
	} {
		if _, err := readPackage(t, c.problem, c.files); err == nil || !strings.Contains(err.Error(), named) {
			t.Errorf("%s: %v", named, err)
		}
	}
}

func TestTimeLimitsOfDOMjudge(t *testing.T) {
	for seconds, given := range map[float64]files{
		2.5: {".timelimit": "2.5\r\n"},
		3:   {".timelimit": "1", "domjudge-problem.ini": "timelimit='3'\ncolor='#ff0000'"},
		4:   {".timelimit": "1", "scoreline.yaml": "limits: {time_limit: 4}"},
	} {
		policy, a, _ := loadPackage(t, "", given)
		want.Equal(t, []any{a.Tests[0].Case.Limits.CPUSeconds, policy.TimeMultiplier, len(policy.Warnings)}, []any{seconds, 0.0, 0})
	}
}

func TestConstantsAreFilledIn(t *testing.T) {
	policy, a, store := loadPackage(t, current+"constants: {most: 40, eps: {value: 1, text: one}}", files{
		secretGroup: "max_score: {{most}}", checker: "{{eps}} {{eps.text}} {{other}}", "submissions/accepted/a.py": "print({{most.value}})",
	})
	want.Equal(t, a.Subtasks.Max, 40.0)
	_, plain, _ := loadPackage(t, current, files{checker: "1 one {{other}}"})
	want.Equal(t, a.Tests[0].Case.Processes[0].Match.Validator.Source, plain.Tests[0].Case.Processes[0].Match.Validator.Source)
	handIn, err := packReference(t.Context(), store, policy.References[0], a.Recipe)
	want.NoError(t, err)
	source, err := store.Bytes(t.Context(), handIn.Files[0].Blob)
	want.NoError(t, err)
	want.Equal(t, string(source), "print(40)")
}

func TestASolutionMustDoAsItIsLabelled(t *testing.T) {
	const labels = "'other/{a,b}.py': {score: [50, 75], secret/a: {permitted: [AC]}, secret/b/*: {required: [TLE]}}"
	for _, c := range []struct{ problem, file, text, meets, misses string }{
		{current, "accepted/a.py", "", "+ + + + +", "+ + + + -"},
		{current, "wrong_answer/a.py", "", "+ - + + -", "+ - + + T"},
		{legacy, "wrong_answer/a.py", "", "+ - + + T", "+ T + + -"},
		{current, "rejected/a.py", "", "+ - + + T", "+ + + + +"},
		{current, "brute_force/a.py", "", "+ + + + T", "+ + + T -"},
		{current, "partially_accepted/a.py", "", "+ + + + -", "+ + + + +"},
		{current, "other/b.py", "", "+ + + T T", "+ T + + T"},
		{current, "other/a.py", "", "+ + + - T", "+ + T T T"},
		{current, "partial/a.py", "# @EXPECTED_RESULTS@: TIMELIMIT, RUN-ERROR\n", "+ T + + -", "+ - + + T"},
		{current, "partial/a.py", "# @EXPECTED_SCORE@: 75\n", "+ T + + +", "+ T T + +"},
	} {
		policy, a, store := loadPackage(t, c.problem, files{"submissions/" + c.file: c.text, "submissions/submissions.yaml": labels})
		for results, expected := range map[string]bool{c.meets: true, c.misses: false} {
			p, err := assess(t.Context(), store, a, summarise(a.Tests, outcomes(results)))
			want.NoError(t, err)
			if met, why := p.meets(policy.References[0]); met != expected {
				t.Errorf("%s with %s: %v %s", c.file, results, met, why)
			}
		}
		if met, _ := (performance{trial: trial{verdict: event.CompileError}}).meets(policy.References[0]); met {
			t.Errorf("%s need not compile", c.file)
		}
	}
}
