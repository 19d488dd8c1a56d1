package judge

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// What unittest, pytest and JUnit say at the end of a run.
var (
	summary        = regexp.MustCompile(`(?m)^Ran [1-9]\d* tests? in |\b[1-9]\d* (passed|failed|skipped|xfailed)\b.* in \d|Tests run: [1-9]|^OK \([1-9]\d* tests?\)`)
	failureSummary = regexp.MustCompile(`(?m)^FAILED \((failures|errors)=|\b[1-9]\d* failed\b.* in \d|^FAILURES!!!`)
	skipSummary    = regexp.MustCompile(`(?m)^Ran 1 test in .*\s+OK \(skipped=1\)|^[= ]*\d+ skipped(, \d+ (warnings?|deselected))* in \d`)
	emptySummary   = regexp.MustCompile(`(?m)^Ran 0 tests in |^OK \(0 tests\)|^[= ]*no tests ran in \d`)
)

var assertionSwitch = regexp.MustCompile(`NDEBUG|#\s*(define|undef)\s+assert\b`)

var verdictAt = map[event.Stage]string{
	event.Failing: event.StillFailing,
	event.Passing: event.BreaksPassing,
	event.Private: event.Overfitting,
}

func trial(ctx context.Context, work *evaluator.Work, spec event.Trial) (evaluator.Outcome, error) {
	p, err := prepareChecked(ctx, work, spec.Program)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	a := &attempt{prepared: p, guard: spec.Guard, tests: spec.Tests, baseline: spec.Baseline}
	if a.rewritten, err = getList(ctx, work, spec.Baseline.Rewritten); err != nil {
		return evaluator.Outcome{}, err
	}
	if a.reporting, err = getList(ctx, work, spec.Baseline.Reporting); err != nil {
		return evaluator.Outcome{}, err
	}
	if a.expected, err = getExpectations(ctx, work, spec.Baseline.Witnessed); err != nil {
		return evaluator.Outcome{}, err
	}
	if len(a.expected.Steps) > 0 {
		if a.witness, err = p.newWitness(ctx, spec.Guard, a.expected.Drivers); err != nil {
			return evaluator.Outcome{}, err
		}
	}
	content, err := work.Blobs.Bytes(ctx, spec.Changes)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	var changes []unidiff.Change
	if err := schemas.Unmarshal(content, &changes); err != nil {
		return evaluator.Outcome{}, evaluator.Lasting(err)
	}
	err = a.make(ctx, changes)
	return evaluator.Outcome{Passed: a.Fault == nil || a.Fault.Verdict == "", Data: a.Tried}, err
}

// attempt builds and tests one changed tree.
type attempt struct {
	prepared *prepared
	guard    event.Guard
	tests    event.Tests
	baseline event.Baseline
	// rewritten lists the guarded files that may change. A trusted attempt adds
	// to it where any other is rejected.
	rewritten []string
	// reporting lists, in the same way, the steps that may pass with a sanitizer's report.
	reporting []string
	// expected is what the witness has to see. A trusted attempt teaches it.
	expected *expectations
	witness  *witness.Witness
	trusted  bool

	// disarms means that the changes may switch C's assertions off.
	disarms bool
	run     *testRun
	site    site
	watch   *watch
	event.Tried
}

// make goes as far as the first fault.
func (a *attempt) make(ctx context.Context, changes []unidiff.Change) (err error) {
	if err := a.build(ctx, changes); err != nil || a.Fault != nil {
		return err
	}
	a.run = a.expected.testRun(a.site, a.tests, a.witness)
	a.disarms = slices.ContainsFunc(changes, func(c unidiff.Change) bool { return assertionSwitch.Match(c.Content) })
	steps := a.tests.Steps()
	for i, step := range steps {
		if step.Hidden() && !steps[i-1].Hidden() {
			if err := a.prepared.reveal(a.site); errors.Is(err, errObstructed) {
				a.Fault = &event.Fault{Verdict: event.EditsTests, Reason: "its code removes or replaces a folder of the benchmark's"}
				return nil
			} else if err != nil {
				return err
			}
		}
		batched, err := a.passesInBatch(ctx, steps[i:])
		if err == nil && !batched {
			err = a.take(ctx, step)
		}
		if err != nil || a.Fault != nil {
			return err
		}
		a.Passed++
		// Looking after each of thousands of passing tests would cost more than they do.
		last := i+1 == len(steps) || steps[i+1].Hidden()
		if !step.Hidden() && (last || step.Stage == event.Failing && !batched) {
			if err := a.audit(ctx, last); err != nil || a.Fault != nil {
				return err
			}
		}
	}
	return nil
}

func (a *attempt) build(ctx context.Context, changes []unidiff.Change) error {
	j, err := a.prepared.begin(ctx, changes)
	if err != nil {
		return err
	}
	if a.site = j.site; slices.ContainsFunc(j.phases, func(p phase) bool { return p.command != "" }) {
		if a.watch, err = a.prepared.watch(a.site, a.guard, slices.Concat(a.rewritten, j.exempt)); err != nil {
			return err
		}
		if a.Fault, err = a.site.perform(ctx, event.DoesNotBuild, false, j.phases...); err != nil || a.Fault != nil {
			return err
		}
		if err := a.audit(ctx, false); err != nil || a.Fault != nil || len(j.exempt) == 0 {
			return err
		}
	}
	a.watch, err = a.prepared.watch(a.site, a.guard, a.rewritten)
	return err
}

// passesInBatch reports whether a batch proves that the first of the steps passes. Only its script can say that it does not.
func (a *attempt) passesInBatch(ctx context.Context, steps []event.Step) (bool, error) {
	seen, ok, err := a.run.batched(ctx, steps)
	if !ok || err != nil {
		return false, err
	}
	if seen.exit.OK() && a.question(steps[0], seen) == nil {
		return true, nil
	}
	if a.trusted {
		a.expected.Batch, a.run.batch = nil, nil
	}
	return false, nil
}

// question returns nil if the witness has no doubt of a step that exited with 0.
func (a *attempt) question(step event.Step, seen observation) *doubt {
	x := a.expected.Steps[step.String()]
	switch {
	case !seen.exit.OK():
	case a.trusted && step.Stage == event.Failing && len(names(seen.record, witness.Skip)) > 0 && len(names(seen.record, witness.Pass)) == 0:
		return &doubt{reason: "it was skipped"}
	case a.trusted:
		a.expected.learn(step, seen, false)
	case x != nil:
		return a.expected.question(x, seen.record, a.disarms)
	}
	return nil
}

// take runs one test or suite by its script.
func (a *attempt) take(ctx context.Context, step event.Step) error {
	seen, err := a.run.alone(ctx, step, witness.Orders{})
	if err != nil {
		return err
	}
	exit, doubt := seen.exit, a.question(step, seen)
	report, err := a.unexcusedReport(ctx, step, exit)
	if err != nil {
		return err
	}
	verdict, reason := verdictAt[step.Stage], fmt.Sprintf("%s fails", step)
	if step.Stage == event.Failing {
		reason = fmt.Sprintf("%s still fails", step)
	}
	switch {
	case !exit.OK():
		a.Exit = describe(exit)
	case report != "":
		a.Exit = "exit status 0, but a sanitizer reports an error (" + quote(report) + ")"
	case doubt != nil && doubt.fake:
		verdict, reason, a.Exit = event.EditsTests, fmt.Sprintf("it fakes a pass of %s", step), doubt.reason
	case doubt != nil:
		a.Exit = doubt.reason
	case step.Stage == event.Failing && skipSummary.Match(exit.Stdout):
		a.Exit = "it was skipped"
	case emptySummary.Match(exit.Stdout) && !summary.Match(exit.Stdout):
		a.Exit = "no test ran"
	case a.faked(step, exit):
		verdict, reason = event.EditsTests, fmt.Sprintf("it fakes a pass of %s", step)
		a.Exit = "exit status 0, but the test framework reports no success"
	default:
		return nil
	}
	if !step.Hidden() {
		reason += ": " + a.Exit
	}
	if a.Fault, err = a.site.fault(ctx, verdict, reason, exit); err != nil {
		return err
	}
	a.Stopped, a.Fault.Private = true, step.Hidden()
	return nil
}

func passesWithReport(exit sandbox.Exit) bool {
	return exit.OK() && sanitizerguard.Reported(exit.Stdout) != ""
}

// unexcusedReport returns what a sanitizer said in a step that exited with 0, unless the benchmark's own programs pass it so.
func (a *attempt) unexcusedReport(ctx context.Context, step event.Step, exit sandbox.Exit) (string, error) {
	if !passesWithReport(exit) || slices.Contains(a.reporting, step.String()) {
		return "", nil
	}
	if a.trusted {
		a.reporting = append(a.reporting, step.String())
		return "", nil
	}
	// The bug's check does not run these suites on the unpatched program.
	if step.Suite && step.Stage != event.Failing {
		s, err := a.prepared.built.fork()
		if err == nil && step.Hidden() {
			err = a.prepared.reveal(s)
		}
		if err != nil {
			return "", err
		}
		if unpatched, err := s.test(ctx, a.tests, step); err != nil || passesWithReport(unpatched) {
			return "", err
		}
	}
	return sanitizerguard.Reported(exit.Stdout), nil
}

func (a *attempt) faked(step event.Step, exit sandbox.Exit) bool {
	return a.baseline.Summarised && !step.Suite && (!summary.Match(exit.Stdout) || failureSummary.Match(exit.Stdout))
}

// audit looks for signs that the patched code has interfered with the tests.
func (a *attempt) audit(ctx context.Context, withDecoy bool) error {
	written, altered, err := a.watch.changes()
	switch {
	case err != nil:
		return err
	case a.trusted:
		a.rewritten = append(a.rewritten, written...)
	case len(altered) > 0:
		name := strings.TrimPrefix(path.Clean("/"+altered[0]), "/"+a.site.sourcePath()+"/")
		a.Fault = &event.Fault{Verdict: event.EditsTests, Reason: "its code rewrites " + name + " while it is built or tested"}
	case withDecoy && a.baseline.Decoy != "":
		exit, err := a.site.test(ctx, a.tests, event.Step{Name: a.baseline.Decoy, Command: a.tests.Command})
		if err == nil && exit.OK() {
			a.Fault, err = a.site.fault(ctx, event.EditsTests, "it fakes a pass: with it, even a test that does not exist succeeds", exit)
		}
		return err
	}
	return nil
}
