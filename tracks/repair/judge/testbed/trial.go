package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge/sift"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

const (
	// maxResults and maxName keep an outcome small, however many tests there are.
	maxResults = 100
	maxName    = 500
	// More failures than maxDoubtful are not put down to chance.
	maxDoubtful = 3
)

func (enter Enter) apply(ctx context.Context, work *evaluator.Work, spec event.InstanceApply) (evaluator.Outcome, error) {
	b, err := enter.prepareChecked(ctx, work, spec.Testbed)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	diff, err := work.Blobs.Bytes(ctx, spec.Patch)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	fix, err := b.sift(diff, spec.Sources)
	if err == nil && fix.Fault == nil {
		fix.Applied.Changes, err = store(ctx, work, fix.Changes)
	}
	return evaluator.Outcome{Passed: fix.Fault == nil, Data: fix.Applied}, err
}

func (b *bed) sift(diff []byte, sources []string) (sift.Fix, error) {
	source, err := os.OpenRoot(b.repository())
	if err != nil {
		return sift.Fix{}, err
	}
	defer source.Close()
	protected := slices.Concat(b.suite.TestFiles, []string{".git"})
	// A doctest's file is the program's own.
	for _, test := range b.listed() {
		if file, name, ok := strings.Cut(test, "::"); ok && strings.HasPrefix(strings.ToLower(name), "test") {
			protected = append(protected, file)
		}
	}
	if args := b.suite.Command; len(args) > 0 && strings.Contains(args[0], "/") {
		protected = append(protected, strings.TrimPrefix(args[0], "./"))
	}
	slices.Sort(protected)
	return sift.Patch(source.FS(), diff, sift.Rules{Guard: event.Guard{Sources: sources, Protected: slices.Compact(protected)}, Stale: true})
}

func (enter Enter) trial(ctx context.Context, work *evaluator.Work, spec event.InstanceTrial) (evaluator.Outcome, error) {
	b, err := enter.prepareChecked(ctx, work, spec.Testbed)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	var base baseline
	var changes []unidiff.Change
	if err := errors.Join(load(ctx, work, spec.Baseline, &base), load(ctx, work, spec.Changes, &changes)); err != nil {
		return evaluator.Outcome{}, err
	}
	r, err := b.run(ctx, changes, nil)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	tried := b.judge(r, base)
	passed := tried.Fault == nil && tried.Failed == 0
	if !passed {
		err = work.ProveTools(ctx, "python", "")
	}
	return evaluator.Outcome{Passed: passed, Data: tried}, err
}

// judge holds a run against what the check has learnt of each test.
func (b *bed) judge(r run, base baseline) event.InstanceTried {
	var failed, flaky, passed []event.TestResult
	var faked string
	cured := false
	for i, name := range b.listed() {
		o, known := r.Tests[i], base.Tests[i]
		result := event.TestResult{Name: shorten(name, maxName), Verdict: event.TestFailed, ShowsBug: i < len(b.suite.FailToPass)}
		switch {
		case known.Flaky:
			result.Verdict, result.Reason = event.TestFlaky, event.FlakyReason
			flaky = append(flaky, result)
		case !o.OK || o.Status == testlog.Skipped && !o.Proof.covers(known.Proof):
			result.Reason = cmp.Or(o.Message, failure(o.Status))
			failed = append(failed, result)
		case !o.Proof.covers(known.Proof):
			result.Reason, faked = "the log says that it passed, but the test framework did not see it pass", cmp.Or(faked, result.Name)
			failed = append(failed, result)
		default:
			result.Verdict, cured = event.TestPassed, cured || known.ShowsBug
			passed = append(passed, result)
		}
	}
	tried := event.InstanceTried{Log: r.Log, Passed: len(passed), Failed: len(failed), Flaky: len(flaky)}
	tried.Tests = slices.Concat(failed[:min(len(failed), maxResults/2)], flaky[:min(len(flaky), maxResults/4)], passed)
	tried.Tests = tried.Tests[:min(len(tried.Tests), maxResults)]
	tampering := witness.Record{Runners: []witness.Runner{{Tampering: r.Tampering}}}.Unexpected(base.Usual)
	switch {
	case faked != "" && !r.CutOff:
		tried.Fault = &event.Fault{Verdict: event.EditsTests,
			Reason: fmt.Sprintf("it fakes a pass of test %s: the log says so, but the test framework did not see it pass", faked)}
	case r.Problem != "":
		tried.Fault = &event.Fault{Verdict: event.StillFailing, Reason: withHint(r.Problem, r)}
	case len(tampering) > 0 && (cured || len(failed) == 0):
		tried.Fault = &event.Fault{Verdict: event.EditsTests, Reason: "it tampers with the tests as they run: " + shorten(tampering[0].String(), maxName)}
	default:
		tried.Doubtful = cured && len(failed) > 0 && len(failed) <= maxDoubtful
		if len(failed) > 0 && failed[0].Reason == failure(testlog.Missing) {
			tried.Tests[0].Reason = withHint(failed[0].Reason, r)
		}
	}
	return tried
}

func failure(status testlog.Status) string {
	switch status {
	case testlog.Missing:
		return "the log does not report it"
	case testlog.Skipped:
		return "it was skipped"
	}
	return "the log says " + string(status)
}

func withHint(reason string, r run) string {
	if r.Hint == "" {
		return reason
	}
	return reason + " (" + r.Hint + ")"
}
