package autoscan

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	// maxTextBytes bounds each output, log and diff, since one answer holds a whole class's.
	maxTextBytes = 64 << 10
	// diffLineBytes is about what a line of a diff takes besides its content.
	diffLineBytes       = 40
	standardDescriptors = 3
)

// statuses has the verdicts that autOScan does not call "fail".
var statuses = map[string]string{
	event.Pass: "pass", event.Timeout: "timeout", event.Crash: "crashed", event.MemoryLimit: "crashed",
	event.CompileError: "compile_failed", event.MissingSymbol: "compile_failed", event.NoSources: "compile_failed",
	schemas.VerdictErrored: "error", schemas.VerdictPending: "error",
}

var signalWords = map[string]string{
	"SIGSEGV": "segmentation fault", "SIGABRT": "aborted", "SIGFPE": "arithmetic exception", "SIGBUS": "bus error", "SIGILL": "illegal instruction",
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func clip(text string) string {
	if len(text) > maxTextBytes {
		text = text[:maxTextBytes] + "\n[cut at 64 KiB]"
	}
	return valid(text)
}

func (t *translator) testCase(index int, process event.Process, mark schemas.Test, outcome event.Outcome) testCase {
	c := testCase{OutputMatch: "none"}
	if len(outcome.Runs) > 0 {
		c = t.observe(process, outcome.Runs[0])
	}
	c.Index, c.Name, c.Verdict, c.Status, c.Message = index, mark.Name, mark.Verdict, cmp.Or(statuses[mark.Verdict], "fail"), valid(mark.Reason)
	if c.OutputSource, c.ProducedFile = "stdout", process.Produces; process.Produces != "" {
		c.OutputSource = "file"
	}
	return c
}

// observe fills in what one process did.
func (t *translator) observe(process event.Process, run event.Run) testCase {
	stdout := t.text(run.Stdout)
	actual := stdout
	if process.Produces != "" || run.Output != "" {
		actual = t.text(run.Output)
	}
	c := testCase{Millis: run.WallMillis, OutputMatch: "none", Stdout: clip(stdout), Stderr: clip(t.text(run.Stderr)), Actual: new(clip(actual)), Valgrind: t.memory(run)}
	if len(process.Expected) == 0 {
		return c
	}
	expected := t.text(process.Expected[0])
	switch c.Expected = new(clip(expected)); {
	case run.Matched != nil && *run.Matched:
		c.OutputMatch = "pass"
	case run.Matched != nil || run.Verdict == event.WrongOutput:
		c.OutputMatch, c.Diff = "fail", pairLines(expected, actual)
	}
	return c
}

// pairLines sets each line beside the one of the same number.
func pairLines(expected, actual string) (lines []diffLine) {
	split := func(text string) []string {
		return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	}
	want, got, room := split(expected), split(actual), maxTextBytes
	for i := 0; i < max(len(want), len(got)) && room > 0; i++ {
		add := func(kind string, side []string) {
			if i < len(side) {
				lines, room = append(lines, diffLine{kind, clip(side[i]), i + 1}), room-len(side[i])-diffLineBytes
			}
		}
		if i < min(len(want), len(got)) && want[i] == got[i] {
			add("same", got)
		} else {
			add("removed", want)
			add("added", got)
		}
	}
	return lines
}

// memory gives either checker's findings in valgrind's terms. It is nil if none ran.
func (t *translator) memory(run event.Run) *memoryReport {
	if !run.Checked {
		return nil
	}
	m := &memoryReport{Status: "pass", Standard: standardDescriptors, Log: clip(t.text(run.Report))}
	for _, fault := range run.Faults {
		switch m.Status, m.Message = "fail", cmp.Or(m.Message, valid(fault.Message)); fault.Kind {
		case event.Lost:
			m.DefinitelyLost += fault.Bytes
		case event.IndirectlyLost:
			m.IndirectlyLost += fault.Bytes
		case event.PossiblyLost:
			m.PossiblyLost += fault.Bytes
		case event.Reachable:
			m.StillReachable += fault.Bytes
		case event.OpenDescriptor:
			m.Extra++
		default:
			m.Errors++
		}
	}
	m.Open = m.Standard + m.Extra
	return m
}

func (t *translator) scenario(processes []event.Process, mark schemas.Test, outcome event.Outcome) scenario {
	s := scenario{
		Name: mark.Name, Processes: map[string]scenarioProcess{}, AllPassed: mark.Verdict == event.Pass,
		AllCompleted: len(outcome.Runs) == len(processes), Verdict: mark.Verdict, Message: valid(mark.Reason),
	}
	for i, run := range outcome.Runs[:min(len(outcome.Runs), len(processes))] {
		program, seen := processes[i].Program, t.observe(processes[i], run)
		p := scenarioProcess{
			Name: strings.TrimSuffix(path.Base(program), path.Ext(program)), SourceFile: program,
			Passed: run.Verdict == event.Pass, TimedOut: run.Verdict == event.Timeout, Killed: run.Signal == "SIGKILL",
			Nanos: run.WallMillis * int64(time.Millisecond), OutputMatch: seen.OutputMatch, Stdout: seen.Stdout, Stderr: seen.Stderr, Diff: seen.Diff, Valgrind: seen.Valgrind,
		}
		switch run.Verdict {
		case event.Crash:
			p.CrashReason = cmp.Or(signalWords[run.Signal], run.Signal)
		case event.MemoryLimit:
			p.CrashReason = "out of memory"
		}
		s.Order, s.Processes[p.Name], s.AllCompleted = append(s.Order, p.Name), p, s.AllCompleted && !p.TimedOut && !p.Killed
		s.Nanos = max(s.Nanos, p.Nanos+int64(processes[i].DelayMillis)*int64(time.Millisecond))
	}
	return s
}
