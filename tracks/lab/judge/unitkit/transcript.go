package unitkit

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	// loadingSeconds is the least that loading one file of tests, with the student's code, may take.
	loadingSeconds = 5
	fileBytes      = 256 << 20
	// runnerBytes is the memory that a runner gets on top of the tests' limit.
	runnerBytes = 256 << 20
)

type line struct {
	word   string
	fields []string
}

func (l line) field(i int) string {
	if i < len(l.fields) {
		return l.fields[i]
	}
	return ""
}

func (l line) number(i int) int {
	n, err := strconv.Atoi(l.field(i))
	if err != nil {
		return -1
	}
	return n
}

// transcript is what a runner said in one stage.
type transcript struct {
	version string
	lines   []line
	// exit is the runner's, if this was its last stage.
	exit sandbox.Exit
}

var unescape = strings.NewReplacer("%25", "%", "%09", "\t", "%0A", "\n")

// transcribe gives nothing if the runner did not get as far as a stage.
func transcribe(exit sandbox.Exit) (stages []transcript) {
	token, version := "", ""
	for text := range strings.Lines(strings.ToValidUTF8(string(exit.Stdout), "\uFFFD")) {
		text, whole := strings.CutSuffix(text, "\n")
		fields := strings.Split(text, "\t")
		if !whole || len(fields) < 2 || token != "" && fields[0] != token {
			continue
		}
		for i := range fields {
			fields[i] = unescape.Replace(fields[i])
		}
		switch l := (line{fields[1], fields[2:]}); {
		case token == "" && l.word == "ready":
			token, version = fields[0], l.field(0)
		case token != "" && l.word == "stage":
			stages = append(stages, transcript{version: version})
		case len(stages) > 0:
			stages[len(stages)-1].lines = append(stages[len(stages)-1].lines, l)
		}
	}
	if len(stages) > 0 {
		stages[len(stages)-1].exit = exit
	}
	return stages
}

func (t transcript) has(word string) bool {
	return slices.ContainsFunc(t.lines, func(l line) bool { return l.word == word })
}

func (t transcript) stop() line {
	if i := slices.IndexFunc(t.lines, func(l line) bool { return l.word == "stop" }); i >= 0 {
		return t.lines[i]
	}
	return line{}
}

// waitedTooLong lets the sandbox try again if the machine was busy.
func waitedTooLong(exit sandbox.Exit) bool {
	return slices.ContainsFunc(transcribe(exit), func(t transcript) bool { return t.stop().field(0) == "wall" })
}

// results judges as many of the stage's tests as it can, which is at least one.
func (t transcript) results(tests []event.UnitTest) map[string]Result {
	results := map[string]Result{}
	give := func(those []event.UnitTest, result Result) {
		for _, test := range those {
			if _, given := results[test.Name]; !given {
				results[test.Name] = result
			}
		}
	}
	var current []event.UnitTest
	var limits event.Limits
	var tampering string
	var general Result
	for _, l := range t.lines {
		n := l.number(0)
		switch known := n >= 0 && n < len(tests); {
		case l.word == "load":
			current, limits = under(l.field(0), tests), loadingLimits(tests)
		case l.word == "begin" && known:
			current, limits = tests[n:n+1], tests[n].Limits
		case l.word == "tamper":
			tampering = l.field(0)
		case l.word == "test" && known && tampering != "":
			give(tests[n:n+1], Result{Verdict: event.WrongOutput, Message: "the code interferes with the tests: " + tampering})
			current = nil
		case l.word == "test" && known && l.field(1) == event.Pass:
			give(tests[n:n+1], Result{Verdict: event.Pass})
			current = nil
		case l.word == "test" && known:
			give(tests[n:n+1], failure(l.field(1), l.field(2), l.field(3)))
			current = nil
		case l.word == "problem":
			result := failure(l.field(1), "the tests cannot be loaded: "+l.field(2), "")
			if give(under(l.field(0), tests), result); general.Verdict == "" {
				general = result
			}
		}
	}
	if len(current) > 0 && (!t.has("end") || t.lastOf("load", "begin") == "begin") {
		give(current, t.ending(limits))
	}
	if len(results) == 0 {
		if general.Verdict == "" {
			general = t.ending(loadingLimits(tests))
		}
		give(tests, general)
	}
	return results
}

// lastOf gives whichever of the words was said last.
func (t transcript) lastOf(words ...string) string {
	for _, l := range slices.Backward(t.lines) {
		if slices.Contains(words, l.word) {
			return l.word
		}
	}
	return ""
}

func failure(verdict, message, output string) Result {
	if !slices.Contains([]string{event.WrongOutput, event.CompileError, event.MemoryLimit}, verdict) {
		verdict = event.Crash
	}
	return Result{Verdict: verdict, Message: message, Output: output}
}

// under gives the tests that cannot run without a file or a folder.
func under(name string, tests []event.UnitTest) []event.UnitTest {
	if path.Base(name) == "conftest.py" {
		name = path.Dir(name)
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test event.UnitTest) bool {
		return name != "." && test.Unit.File != name && !strings.HasPrefix(test.Unit.File, name+"/")
	})
}

// ending says what stopped the stage, which had these limits at the time.
func (t transcript) ending(limits event.Limits) Result {
	rule := func(verdict, format string, args ...any) Result {
		return Result{Verdict: verdict, Message: fmt.Sprintf(format, args...)}
	}
	stop, code, signal := t.stop(), t.exit.Code, t.exit.Signal
	switch stop.field(0) {
	case "exit":
		code = stop.number(1)
	case "signal":
		signal = syscall.Signal(stop.number(1))
	}
	switch exceeded := t.exit.Exceeded; {
	case t.has("end"):
		return rule(event.Crash, "the run was over before this test had been completed")
	case exceeded == sandbox.MemoryLimit:
		return rule(event.MemoryLimit, "needed more memory than it may have")
	case stop.field(0) == "cpu", exceeded == sandbox.CPULimit:
		return rule(event.Timeout, "still running after %g s of CPU time: look for a loop that never ends, or a faster method", limits.CPUSeconds)
	case stop.field(0) == "wall", exceeded == sandbox.WallLimit:
		return rule(event.Timeout, "still running after %g s: look for a loop or a wait that never ends", limits.WallSeconds)
	case exceeded != "", signal == syscall.SIGXFSZ:
		return rule(event.OutputLimit, "printed or wrote too much: look for a loop that never ends")
	case signal != 0:
		return rule(event.Crash, "%s (%s)", unix.SignalName(signal), signal)
	}
	return rule(event.Crash, "the code ended the process, with exit status %d, before the test was over", code)
}

// loadingLimits are the widest of the tests'.
func loadingLimits(tests []event.UnitTest) event.Limits {
	limits := event.Limits{CPUSeconds: loadingSeconds, WallSeconds: 2 * loadingSeconds}
	if len(tests) == 0 { // a listing
		return event.Limits{CPUSeconds: 60, WallSeconds: 120}
	}
	for _, test := range tests {
		limits.CPUSeconds, limits.WallSeconds = max(limits.CPUSeconds, test.Limits.CPUSeconds), max(limits.WallSeconds, test.Limits.WallSeconds)
		limits.MemoryBytes = max(limits.MemoryBytes, test.Limits.MemoryBytes)
	}
	return limits
}

// sandboxLimits end a runner that has lost hold of its tests.
func sandboxLimits(tests []event.UnitTest) sandbox.Limits {
	const bytesPerTest = 64 << 10
	widest := loadingLimits(tests)
	seconds := 2 * widest.WallSeconds
	for _, test := range tests {
		seconds += max(test.Limits.CPUSeconds, test.Limits.WallSeconds)
	}
	all := time.Duration(seconds * float64(time.Second))
	limits := sandbox.Limits{CPU: all, Wall: 2 * all, OutputBytes: 8<<20 + bytesPerTest*int64(len(tests)), FileBytes: fileBytes, DiskBytes: 2 * fileBytes}
	if widest.MemoryBytes > 0 {
		limits.MemoryBytes = widest.MemoryBytes + runnerBytes
	}
	return limits
}

// broken is the error of a runner that stopped before any test or student's code was loaded.
func broken(framework string, exit sandbox.Exit) error {
	said := strings.TrimSpace(string(exit.Stderr))
	return evaluator.Lasting(fmt.Errorf("%s does not start (%s); install it for the whole system, or use --image: %s", framework, exit, said[strings.LastIndexByte(said, '\n')+1:]))
}
