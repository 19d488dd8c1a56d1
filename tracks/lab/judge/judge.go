package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// precedence puts causes before their effects: when one process of a scenario crashes, its peer often waits for ever.
var precedence = []string{
	event.Crash, event.MemoryLimit, event.OutputLimit, event.NonzeroExit, event.Timeout,
	event.WrongOutput, event.MemoryError, event.Leak, event.FDLeak, event.Pass,
}

// hearing is the judgement of one process, as it is reached.
type hearing struct {
	event.Run
	part event.Process
	exit sandbox.Exit
	// output is what is compared.
	output            []byte
	reason            string
	score, multiplier *float64
	// finished means that the program ended by itself, as the test meant it to.
	finished bool
}

func (h *hearing) rule(verdict, format string, args ...any) {
	h.Verdict, h.reason = verdict, fmt.Sprintf(format, args...)
}

// mentionExit tells of an exit status that is not judged, since it often shows what went wrong.
func (h *hearing) mentionExit() {
	switch {
	case !h.finished || h.ExitCode == 0:
	case h.reason == "":
		h.reason = fmt.Sprintf("the exit status was %d, which this test does not judge", h.ExitCode)
	default:
		h.reason += fmt.Sprintf(" (the exit status was %d)", h.ExitCode)
	}
}

func (t *trial) judge(ctx context.Context) (outcome event.Outcome, err error) {
	played, err := t.play(ctx, t.box, t.plainly())
	if err != nil {
		return outcome, err
	}
	if slices.ContainsFunc(played.exits, func(e sandbox.Exit) bool { return !e.OK() && e.Exceeded == "" }) {
		if err := t.proveRuntime(ctx); err != nil {
			return outcome, err
		}
	}
	hearings := make([]*hearing, len(played.exits))
	for i := range hearings {
		if hearings[i], err = t.hear(ctx, played, i); err != nil {
			return outcome, err
		}
	}
	if err := t.traceCrashes(ctx, hearings); err != nil {
		return outcome, err
	}
	if err := t.checkMemory(ctx, hearings); err != nil {
		return outcome, err
	}
	for _, h := range hearings {
		if h.Verdict == event.Crash && h.CrashAt.File != "" {
			h.reason = fmt.Sprintf("%s: %s", h.CrashAt, h.reason)
		}
		h.mentionExit()
		outcome.Runs = append(outcome.Runs, h.Run)
	}
	worst := slices.MinFunc(hearings, func(a, b *hearing) int {
		if a.Verdict == event.Pass && b.Verdict == event.Pass {
			return len(b.reason) - len(a.reason) // one with something to say
		}
		return slices.Index(precedence, a.Verdict) - slices.Index(precedence, b.Verdict)
	})
	outcome.Verdict, outcome.Reason = worst.Verdict, worst.reason
	if worst.Verdict == event.Pass {
		outcome.Score, outcome.Multiplier = worst.score, worst.multiplier
	}
	if len(hearings) > 1 && worst.reason != "" {
		outcome.Reason = stem(worst.part.Program) + ": " + worst.reason
	}
	return outcome, nil
}

// hear judges how the ith process ended and what it wrote.
func (t *trial) hear(ctx context.Context, played playing, i int) (*hearing, error) {
	exit := played.exits[i]
	h := &hearing{part: t.Processes[i], exit: exit, output: exit.Stdout, Run: event.Run{
		ExitCode: max(exit.Code, 0), CPUMillis: exit.CPU.Milliseconds(), WallMillis: exit.Wall.Milliseconds(),
	}}
	if exit.Signal != 0 && exit.Exceeded == "" {
		h.Signal = signalName(exit.Signal)
	}
	if t.how.patched != nil {
		read := t.how.patched.Read(exit.Stdout, exit.Stderr)
		h.exit.Stdout, h.exit.Stderr, h.output, h.Exception = read.Stdout, read.Stderr, read.Output, read.Exception
	}
	var err error
	if played.ruling != nil && played.ruling.first && !played.ruling.accepted {
		// Whatever became of the program once it had nobody to talk to does not count.
		err = t.takeRuling(ctx, h, played.ruling)
	} else if t.judgeEnd(h); h.Verdict == "" {
		h.finished = true
		err = t.judgeOutput(ctx, h, played)
	}
	store := func(hash *string, text []byte) {
		var failed error
		*hash, failed = keep(ctx, t.work, text)
		err = errors.Join(err, failed)
	}
	store(&h.Stdout, h.exit.Stdout)
	store(&h.Stderr, h.exit.Stderr)
	if t.how.patched != nil || h.part.Produces != "" && h.finished {
		store(&h.Output, h.output)
	}
	if h.Verdict == event.Crash && !t.native() {
		h.Backtrace, h.CrashAt = h.Stderr, locate(t.how.patched, labcheck.CrashPlace(h.exit.Stderr, t.visible(t.how.patched)))
	}
	return h, err
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", signal)
}

// judgeEnd gives a verdict if the way that the process ended decides it.
func (t *trial) judgeEnd(h *hearing) {
	exit := h.exit
	exception := uncaught(t.language, exit)
	if h.Exception && t.language.Family == cpp { // an Autotest caught it, and said what it was
		_, exception, _ = strings.Cut(lastLine(exit.Stderr), "uncaught exception: ")
	}
	h.Exception = h.Exception || exception != ""
	switch {
	case exit.Exceeded == sandbox.CPULimit:
		h.rule(event.Timeout, "still running after %s of CPU time: look for a loop that never ends, or a faster method", roughly(t.limits().CPU, exit.CPU))
	case exit.Exceeded == sandbox.WallLimit:
		h.rule(event.Timeout, "still running after %s: look for a loop or a wait that never ends", roughly(t.limits().Wall, exit.Wall))
	case exit.Exceeded == sandbox.OutputLimit:
		h.rule(event.OutputLimit, "printed more than %s: look for a loop that never ends", size(t.Limits.OutputBytes))
	case exit.Exceeded == sandbox.DiskLimit:
		h.rule(event.OutputLimit, "wrote more than %s of files: look for a loop that never ends", size(fileBytes))
	case exit.Exceeded == sandbox.FilesLimit:
		h.rule(event.OutputLimit, "made more than %d files and folders: look for a loop that never ends", maxFiles)
	case exit.Exceeded.OfFiles():
		h.rule(event.OutputLimit, "went %s", exit)
	case exit.Signal == syscall.SIGXFSZ:
		h.rule(event.OutputLimit, "wrote a file of more than %s", size(fileBytes))
	case exit.Exceeded == sandbox.MemoryLimit, outOfMemory.MatchString(exception) && !t.ExpectException:
		h.rule(event.MemoryLimit, "needed more memory than %s", memoryLimit(t.Limits.MemoryBytes))
	case h.Exception && t.ExpectException, t.ExpectCrash && (h.Exception || exit.Signal != 0):
		h.Verdict = event.Pass
	case h.Exception:
		h.rule(event.Crash, "uncaught exception%s", after(": ", exception))
	case exit.Signal != 0:
		h.rule(event.Crash, "%s (%s)%s", h.Signal, exit.Signal, after(": ", signalCause(exit)))
	case t.ExpectException:
		h.rule(event.WrongOutput, "an exception was expected, but none was thrown")
	case exit.Code != 0 && t.JudgeExit:
		h.rule(event.NonzeroExit, "ended with exit status %d, where 0 means success%s", exit.Code, after(": ", lastLine(exit.Stderr)))
	}
}

func (t *trial) judgeOutput(ctx context.Context, h *hearing, played playing) (err error) {
	if played.ruling != nil {
		return t.takeRuling(ctx, h, played.ruling)
	}
	h.Verdict = event.Pass
	if name := h.part.Produces; name != "" {
		var found bool
		if h.output, found = played.left[name]; !found {
			h.Matched = new(false)
			h.rule(event.WrongOutput, "the program did not write the file %s", name)
			return nil
		}
		if int64(len(h.output)) > t.Limits.OutputBytes {
			h.rule(event.OutputLimit, "%s is larger than %s", name, size(t.Limits.OutputBytes))
			return nil
		}
	}
	if h.part.Match.Validator != nil {
		ruled, err := t.validate(ctx, h.part, h.output)
		if err != nil {
			return err
		}
		return t.takeRuling(ctx, h, ruled)
	}
	return t.compare(ctx, h)
}

func (t *trial) compare(ctx context.Context, h *hearing) (err error) {
	if len(h.part.Expected) == 0 {
		return nil
	}
	expected := make([][]byte, len(h.part.Expected))
	for i, hash := range h.part.Expected {
		if expected[i], err = t.work.Blobs.Bytes(ctx, hash); err != nil {
			return err
		}
	}
	matched, reason, err := labcheck.Compare(h.part.Match, expected, h.output)
	if err != nil {
		return evaluator.Lasting(err)
	}
	if h.Matched = &matched; !matched {
		h.rule(event.WrongOutput, "%s", reason)
	}
	return nil
}
