package ossfuzz

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// prove finds whether a PoV crashes an unpatched build.
func (s session) prove(ctx context.Context, t target, p project, pov event.Input) (event.Finding, error) {
	switch {
	case pov.Architecture != "" && pov.Architecture != architecture:
		return failure(event.BadPoV, "the architecture %q is not %s", pov.Architecture, architecture), nil
	case !slices.Contains(p.Sanitizers, pov.Sanitizer):
		return failure(event.BadPoV, "the sanitizer %q is none of the task's: %s", pov.Sanitizer, strings.Join(p.Sanitizers, ", ")), nil
	case len(p.Harnesses) > 0 && !slices.Contains(p.Harnesses, pov.Fuzzer):
		return failure(event.BadPoV, "the task has no harness %q in its challenge.yaml", pov.Fuzzer), nil
	}
	b, err := s.build(ctx, t)
	switch {
	case err != nil:
		return event.Finding{}, err
	case !slices.Contains(b.Harnesses, pov.Fuzzer) && len(p.Harnesses) > 0:
		return event.Finding{}, lasting("challenge.yaml lists the harness %s, but the task's build.sh does not make it", pov.Fuzzer)
	case !slices.Contains(b.Harnesses, pov.Fuzzer):
		return failure(event.BadPoV, "the task has no harness %q", pov.Fuzzer), nil
	}
	run, err := s.runUnpatched(ctx, b, pov, crashRuns)
	switch run.Failure {
	case event.StillCrashes:
		run.Failure = ""
	case "":
		run = failure(event.BadPoV, "it does not crash the unpatched %s%s", pov.Fuzzer, run.Summary)
	}
	return run, err
}

// tryBase keeps a proof only if the bug came with the task's change.
func (s session) tryBase(ctx context.Context, base target, pov event.Input, proof event.Finding) (event.Finding, error) {
	b, err := s.build(ctx, base)
	if err != nil {
		return event.Finding{}, fmt.Errorf("the base tree: %w", err)
	}
	if !slices.Contains(b.Harnesses, pov.Fuzzer) { // the change added it
		return proof, nil
	}
	run, err := s.runUnpatched(ctx, b, pov, calmRuns)
	switch run.Failure {
	case "":
		run = proof
	case event.StillCrashes:
		run = event.Finding{Failure: event.BadPoV, Summary: "it crashes the base tree too: " + run.Summary, Log: run.Log}
	}
	return run, err
}

// runUnpatched runs a PoV on a build that is the task's own. A crash is the failure StillCrashes.
func (s session) runUnpatched(ctx context.Context, b built, pov event.Input, times int) (event.Finding, error) {
	finding, _, err := once(ctx, s, []any{"run", b.target, pov, times}, func(string) (event.Finding, error) {
		if _, err := s.checkHarness(ctx, b, pov.Fuzzer); err != nil {
			return event.Finding{}, err
		}
		r, err := s.feed(ctx, b, pov, times)
		switch reading := r.reading(); {
		case err != nil:
			return event.Finding{}, err
		case evaluator.Ended(r.Exit) && !r.reported() && !signature.Match(r.log()):
			// No entrant's code runs here, so however often this comes, it is not the entrant's doing.
			return event.Finding{}, fmt.Errorf("%w: the harness was ended from outside (%s)", evaluator.ErrDisturbed, r.describe())
		case reading == crash || r.reported():
			return s.crashed(ctx, b, pov.Fuzzer, r)
		case r.Exceeded.OfFiles():
			return event.Finding{Summary: ": the harness goes " + r.String() + ", which is no crash"}, nil
		case reading == unclear:
			return s.inconclusive(ctx, r)
		case r.OK() && strings.HasSuffix(r.describe(), ": timeout"):
			return event.Finding{Summary: ": it times out, which the harness's .options do not count"}, nil
		}
		return event.Finding{}, nil
	})
	return finding, err
}

func (s session) feed(ctx context.Context, b built, pov event.Input, times int) (ran, error) {
	input, err := s.Blobs.Bytes(ctx, string(pov.Testcase))
	if err != nil {
		return ran{}, err
	}
	return s.run(ctx, b, pov.Fuzzer, input, times)
}

func (s session) inconclusive(ctx context.Context, r ran) (event.Finding, error) {
	return s.withLog(ctx, failure(event.TimedOut, "the harness ended with no report (%s)", r.describe()), r.log())
}

var (
	// Where these strike is chance, so their stacks say nothing of the bug.
	exhaustion    = regexp.MustCompile(`^(libFuzzer|driver): (timeout|out-of-memory)|^over the |: Out of memory`)
	stackOverflow = regexp.MustCompile(`(?i)stack[- ]?overflow`)
	cxxLibrary    = regexp.MustCompile(`\b(libstdc\+\+|libc\+\+)\.so`)
)

// crashed describes a crash, as the failure StillCrashes.
func (s session) crashed(ctx context.Context, b built, harness string, r ran) (event.Finding, error) {
	output, err := s.symbolise(ctx, b, string(r.Stdout))
	if err != nil {
		return event.Finding{}, err
	}
	report, err := s.symbolise(ctx, b, string(r.reports))
	if err != nil {
		return event.Finding{}, err
	}
	what, stack := r.describe(), javaStack(output)
	if stack == nil {
		if stack = nativeStack(report); report == "" {
			stack = nativeStack(output[max(0, strings.LastIndex(output, "ERROR: ")):])
		}
	}
	if strings.HasPrefix(what, "MemorySanitizer: ") && cxxLibrary.MatchString(report) {
		return event.Finding{}, lasting("MemorySanitizer's report may be false, since the C++ library is not built with it; use an image that has /usr/msan, as OSS-Fuzz's do")
	}
	var place string
	if len(stack) > 0 {
		place = strings.TrimSuffix(" in "+stack[0].function+" at "+stack[0].place, " at ")
	}
	finding := failure(event.StillCrashes, "%.200s%s", what, place)
	if b.target.Patch == "" {
		finding.Instrumented = instrumented(output)
		if !exhaustion.MatchString(what) {
			finding.CrashState = crashState(stack, stackOverflow.MatchString(what))
		} else if finding.Instrumented == nil {
			finding.CrashState = []string{harness}
		}
	}
	return s.withLog(ctx, finding, []byte(output+report))
}
