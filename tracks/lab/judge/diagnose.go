package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
)

const (
	// These part a backtrace from the program's standard error.
	traceStart, traceEnd = "<backtrace>", "</backtrace>"
	// maxThrows is how many exceptions gdb follows on its way to the one that is not caught.
	maxThrows = 16
	// What gdb gets on top of the test's limits.
	debuggerTime   = 10 * time.Second
	debuggerMemory = 1 << 30
)

var traceText = regexp.MustCompile("(?s)" + traceStart + "(#0.*?)" + traceEnd)

// debugger runs a program up to a signal or, without one, through each C++ throw to its end. It prints
// only to standard error, since standard output may be a conversation with a validator, and skips the
// system's debugging symbols, which take most of its time. Through env, no gdb just means no backtrace.
func debugger(signal string) []string {
	trace := []string{"-ex", fmt.Sprintf("pipe backtrace 40 | { printf %q; cat; printf %q; } >&2", traceStart, traceEnd)}
	stop, next := "handle "+signal+" stop", []string(nil)
	if signal == "" {
		stop, next = "catch throw", slices.Repeat(append([]string{"-ex", "continue"}, trace...), maxThrows)
	}
	return slices.Concat([]string{
		"env", "gdb", "-nx", "-batch-silent", "-iex", "set auto-load off", "-iex", "set debug-file-directory /nonexistent",
		"-ex", "handle all nostop noprint pass", "-ex", stop, "-ex", "run",
	}, trace, next, []string{"--args"})
}

// lastTrace finds where the program stopped last. It is nil if gdb gave up before the last throw.
func lastTrace(stderr []byte) []byte {
	traces := traceText.FindAllSubmatch(stderr, -1)
	if len(traces) == 0 || len(traces) > maxThrows {
		return nil
	}
	return traces[len(traces)-1][1]
}

// traceCrashes runs the Case again, with the processes that crashed under gdb.
func (t *trial) traceCrashes(ctx context.Context, hearings []*hearing) error {
	crashed := func(h *hearing) bool { return h.Verdict == event.Crash }
	if !t.native() || !slices.ContainsFunc(hearings, crashed) {
		return nil
	}
	launch := t.plainly()
	launch.Slowdown = 3
	launch.Limits = func(l sandbox.Limits) sandbox.Limits {
		l.CPU, l.Wall = cmp.Or(l.CPU, l.Wall)+debuggerTime, l.Wall+debuggerTime
		l.MemoryBytes, l.TrimOutput = l.MemoryBytes+debuggerMemory, true
		return l
	}
	for i, h := range hearings {
		if crashed(h) {
			launch.Processes[i].Wrapper = append(launch.Processes[i].Wrapper, debugger(h.Signal)...)
		}
	}
	played, err := t.play(ctx, t.box, launch)
	if err != nil {
		return err
	}
	for i, h := range hearings {
		if trace := lastTrace(played.exits[i].Stderr); trace != nil && crashed(h) {
			h.CrashAt = locate(t.how.patched, labcheck.CrashPlace(trace, t.visible(t.how.patched)))
			if h.Backtrace, err = keep(ctx, t.work, trace); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkMemory attaches a checker's findings. They replace only a pass.
func (t *trial) checkMemory(ctx context.Context, hearings []*hearing) error {
	cutShort := func(h *hearing) bool {
		return h.exit.Exceeded != "" || h.Verdict == event.OutputLimit || h.Verdict == event.MemoryLimit ||
			h.Verdict == event.Pass && !h.finished
	}
	if !t.native() || t.checker.Mode == "" || slices.ContainsFunc(hearings, cutShort) {
		return nil
	}
	findings, err := memcheck.Check(ctx, t.work, t.checker, t.subject())
	if err != nil {
		return err
	}
	for i, finding := range findings {
		h := hearings[i]
		h.Checked = true
		if h.Report, err = keep(ctx, t.work, []byte(finding.Report)); err != nil {
			return err
		}
		t.takeFaults(h, finding.Faults)
	}
	return nil
}

func (t *trial) takeFaults(h *hearing, faults []event.Fault) {
	for _, fault := range faults {
		fault.At, fault.AllocatedAt = locate(t.how.patched, fault.At), locate(t.how.patched, fault.AllocatedAt)
		fault.Message = oneLine(fault.Message)
		// A program that crashed had no chance to free or close anything.
		if verdict, _ := memcheck.Verdict([]event.Fault{fault}); h.Verdict != event.Crash || verdict == event.MemoryError {
			h.Faults = append(h.Faults, fault)
		}
	}
	switch {
	case len(h.Faults) == 0:
	case h.Verdict == event.Pass:
		h.Verdict, h.reason = memcheck.Verdict(h.Faults)
	case h.Verdict == event.Crash:
		// A smashed stack leaves gdb nothing to show.
		h.CrashAt = cmp.Or(h.CrashAt, h.Faults[0].At)
	}
	h.Faults = h.Faults[:min(len(h.Faults), maxListed)]
}

func (t *trial) subject() memcheck.Subject {
	var plain string
	if len(t.programs) == 1 && len(t.Processes) == 1 && !interactive(t.Processes[0]) {
		plain = hostPath(t.box, t.programPath(0))
	}
	return memcheck.Subject{
		Family: t.language.Family, Compiler: t.language.Compile[0], Strict: t.Strict, Processes: len(t.Processes), Plain: plain,
		Files: slices.Sorted(maps.Keys(t.visible(t.how.patched))),
		Objects: slices.ContainsFunc(t.programs, func(p program) bool {
			return slices.ContainsFunc(t.linked(p.sources), func(name string) bool { return !hasExtension(name, t.language.Extensions) })
		}),
		Build: func(ctx context.Context, variant memcheck.Variant) (memcheck.Programs, error) {
			how := t.how
			how.Variant = variant
			b, err := t.build(ctx, how)
			if b.Report.Verdict != event.Pass {
				return memcheck.Programs{Refusal: b.Report.Reason + "\n" + string(b.Log)}, err
			}
			return memcheck.Programs{Dir: b.box}, err
		},
		Run: func(ctx context.Context, programs memcheck.Programs, launch memcheck.Launch) ([]sandbox.Exit, error) {
			played, err := t.play(ctx, programs.Dir, launch)
			return played.exits, err
		},
	}
}
