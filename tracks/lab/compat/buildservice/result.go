package buildservice

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// maxTextBytes is where buildservice cuts a program's output.
const maxTextBytes = 10_000

// buildservice's status codes.
const (
	success = 1

	programAwaiting     = 1
	programCompileError = 3
	programFinished     = 4
	programNoSources    = 6
	programTesting      = 7

	compileFailed       = 2
	runTimeout          = 2
	runCrash            = 3
	testCrash           = 5
	unexpectedException = 9
)

var testStatus = map[string]int{
	event.Pass: success, event.MissingSymbol: 2, event.CompileError: 3, event.Timeout: 4,
	event.Crash: testCrash, event.MemoryLimit: testCrash, event.NonzeroExit: testCrash,
	event.WrongOutput: 6, event.OutputLimit: 6,
	event.MemoryError: 7, event.Leak: 7, event.FDLeak: 7,
}

var profilerStatus = map[string]int{
	event.InvalidAccess: 2, event.Uninitialised: 3,
	event.Lost: 4, event.IndirectlyLost: 4, event.PossiblyLost: 4, event.Reachable: 4, event.OpenDescriptor: 4,
	event.InvalidFree: 5, event.MismatchedFree: 6,
}

// steps are the results of a program or a test. Each is empty until it has happened.
type steps struct {
	Compile any `json:"compile_result"`
	Run     any `json:"run_result"`
	Debug   any `json:"debug_result"`
	Profile any `json:"profile_result"`
}

var noSteps = steps{empty, empty, empty, empty}

type programResult struct {
	Status     int   `json:"status"`
	Time       int64 `json:"time"`
	QueueItems int   `json:"queue_items"`
	Host       any   `json:"buildhost_description"`
	steps
	Tests any `json:"test_results"`
}

type testResult struct {
	Status int    `json:"status"`
	Object string `json:"status_object"`
	steps
}

type object = map[string]any

func awaiting(p program) *programResult {
	return &programResult{Status: programAwaiting, Time: p.Time / 1000, Host: empty, steps: noSteps, Tests: empty}
}

// translation words one finished submission. It keeps the first error that it meets.
type translation struct {
	ctx   context.Context
	blobs *blob.Store
	evidence
	err error
}

func (t *translation) text(hash string) string {
	text, err := report.ExhibitText(t.ctx, t.blobs, schemas.Exhibit{Title: "an output", Blob: hash}, maxTextBytes)
	t.err = cmp.Or(t.err, err)
	return text
}

// outcome leaves into as it is for a verdict that no job gave, such as an override's.
func (t *translation) outcome(job string, into any) {
	if job == "" {
		return
	} else if t.outcomes[job] == nil {
		t.err = cmp.Or(t.err, fmt.Errorf("the facts lack the outcome of job %s", job))
	}
	t.err = cmp.Or(t.err, schemas.Unmarshal(t.outcomes[job], into))
}

func (t *translation) finish(result *programResult, submission schemas.Submission) {
	var build event.Build
	t.outcome(submission.Job, &build)
	host := object{"id": "scoreline", "os": runtime.GOOS, "compiler_version": "", "debugger_version": "", "profiler_version": t.assignment.Checker.Toolchain}
	for _, language := range t.assignment.Recipe.Languages {
		if language.Name == build.Language {
			host["compiler_version"] = language.Toolchain
		}
	}
	if result.Host = host; submission.Verdict == event.NoSources {
		result.Status = programNoSources
		return
	}
	if submission.Job != "" && !t.assignment.Recipe.SkipPlainBuild {
		result.Compile = t.compile(build)
	}
	if build.Verdict == event.CompileError {
		result.Status, result.Compile = programCompileError, t.compile(build)
		return
	}
	result.Status = programFinished
	tests := map[string]testResult{}
	for _, test := range submission.Tests {
		switch {
		case undecided(test.Verdict): // an override of the whole submission made it needless
		case test.Name == "run" && test.MaxPoints == 0:
			plain := t.test(test)
			result.Run, result.Debug, result.Profile = plain.Run, plain.Debug, plain.Profile
		default:
			tests[test.Name] = t.test(test)
			result.Tests = tests
		}
	}
}

func (t *translation) test(test schemas.Test) testResult {
	result := testResult{Status: testStatus[test.Verdict], steps: noSteps}
	if test.Hidden { // an LMS shows all of this to the student
		return result
	}
	var outcome event.Outcome
	t.outcome(test.Job, &outcome)
	if result.Object = outcome.Symbol; outcome.Build != nil {
		result.Compile = t.compile(*outcome.Build)
	}
	if len(outcome.Runs) == 0 {
		return result
	}
	run := outcome.Runs[0]
	if test.Verdict == event.Crash && run.Exception {
		result.Status = unexpectedException
	}
	result.Compile, result.Run = t.compile(event.Build{Verdict: event.Pass}), t.run(run)
	if run.Backtrace != "" || run.CrashAt.File != "" {
		frames := []object{}
		if run.CrashAt.File != "" {
			frames = append(frames, object{"file": run.CrashAt.File, "line": run.CrashAt.Line})
		}
		result.Debug = object{"output": t.text(run.Backtrace), "parsed_output": frames}
	}
	if run.Checked {
		result.Profile = t.profile(run)
	}
	return result
}

func (t *translation) compile(build event.Build) object {
	status, output := success, t.text(build.Log)
	if build.Verdict != event.Pass {
		status, output = compileFailed, cmp.Or(output, build.Reason)
	}
	messages := []object{}
	for _, d := range build.Diagnostics {
		messages = append(messages, object{
			"type": d.Severity, "file": d.Place.File, "line": d.Place.Line, "col": d.Place.Column, "message": d.Message, "code": d.Code,
			"output": strings.TrimPrefix(fmt.Sprintf("%s: %s: %s", d.Place, d.Severity, d.Message), ": "),
		})
	}
	return object{"status": status, "output": output, "parsed_output": messages}
}

func (t *translation) run(run event.Run) object {
	status := success
	if run.Verdict == event.Timeout {
		status = runTimeout
	} else if testStatus[run.Verdict] == testCrash && !run.Exception {
		status = runCrash
	}
	return object{"status": status, "output": t.text(cmp.Or(run.Output, run.Stdout)), "duration": run.WallMillis / 1000, "core": ""}
}

func (t *translation) profile(run event.Run) object {
	status, findings := success, []object{}
	for i, fault := range run.Faults {
		if i == 0 {
			status = profilerStatus[fault.Kind]
		}
		at := cmp.Or(fault.At, fault.AllocatedAt)
		findings = append(findings, object{
			"type": profilerStatus[fault.Kind], "file": at.File, "line": at.Line,
			"file_alloced": fault.AllocatedAt.File, "line_alloced": fault.AllocatedAt.Line, "output": fault.Message,
		})
	}
	return object{"status": status, "output": t.text(run.Report), "parsed_output": findings}
}
