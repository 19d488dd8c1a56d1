package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

const decoySuffix = "_no_such_case"

// A script that cannot find a test fails too, which must not pass for the bug.
var (
	setUpCodes     = []int{123, 126, 127, 255}
	setUpComplaint = regexp.MustCompile(`(?i)(no such|unknown|invalid|missing) test|command not found`)
	loadComplaint  = regexp.MustCompile(`'\w+' has no attribute 'test\w*'|no tests ran|No module named pytest`)
)

func check(ctx context.Context, work *evaluator.Work, spec event.Check) (evaluator.Outcome, error) {
	p, err := prepare(ctx, work, spec.Bug.Program)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	c := &checker{prepared: p, bug: spec.Bug}
	fault := p.Fault
	for _, part := range []func(context.Context) (*event.Fault, error){c.calibrate, c.verify} {
		if fault == nil && err == nil {
			fault, err = part(ctx)
		}
	}
	if err == nil {
		fault, err = c.blameDownloads(ctx, fault)
	}
	if err == nil && fault == nil {
		c.baseline.Rewritten, err = putList(ctx, work, c.rewritten)
	}
	if err == nil && fault == nil {
		c.baseline.Reporting, err = putList(ctx, work, c.reporting)
	}
	if err == nil && fault == nil {
		c.baseline.Witnessed, err = c.expected.put(ctx, work)
	}
	builds := p.way.String() //nolint:staticcheck // it is the way that is described
	if fault != nil {
		c.unguarded, builds = nil, ""
		// What these steps print may give away the private tests or the fix.
		fault.Verdict, fault.Private = event.BrokenBug, true
	}
	return evaluator.Outcome{Passed: fault == nil, Data: event.Checked{Fault: fault, Baseline: c.baseline, Unguarded: c.unguarded, Builds: builds}}, err
}

// putList stores a set of names as a blob. An empty one needs none.
func putList(ctx context.Context, work *evaluator.Work, names []string) (string, error) {
	if len(names) == 0 {
		return "", nil
	}
	slices.Sort(names)
	return work.Blobs.PutBytes(ctx, []byte(strings.Join(slices.Compact(names), "\x00")))
}

func getList(ctx context.Context, work *evaluator.Work, blob string) ([]string, error) {
	if blob == "" {
		return nil, nil
	}
	list, err := work.Blobs.Bytes(ctx, blob)
	return strings.Split(string(list), "\x00"), err
}

type checker struct {
	*prepared
	bug                  event.Bug
	baseline             event.Baseline
	rewritten, reporting []string
	expected             *expectations
	witness              *witness.Witness
	unguarded            []string
}

// errUnlike means that a test does otherwise in a batch than by its script.
var errUnlike = errors.New("the tests cannot run in one process")

// calibrate runs the benchmark's own programs. It gives up batches, and then the witness, if they change an outcome.
func (c *checker) calibrate(ctx context.Context) (fault *event.Fault, err error) {
	found := c.findDrivers(c.bug.Guard)
	if c.witness, err = c.newWitness(ctx, c.bug.Guard, found); err != nil {
		return nil, err
	}
	try := func(batches bool) (*event.Fault, error) {
		c.baseline, c.rewritten, c.reporting = event.Baseline{}, nil, nil
		c.expected = &expectations{Steps: map[string]*expectation{}, Drivers: found}
		if fault, err := c.unpatched(ctx, batches); fault != nil || err != nil {
			return fault, err
		}
		return c.reference(ctx)
	}
	if fault, err = try(true); errors.Is(err, errUnlike) {
		fault, err = try(false)
	}
	if fault != nil && err == nil && c.witness != nil {
		c.witness, c.unguarded = nil, []string{"the tests fail when they are watched from inside"}
		fault, err = try(false)
	}
	if fault != nil || err != nil {
		return fault, err
	}
	c.expected.settle()
	if gap := c.expected.unproven(c.bug.Tests.Steps()); gap != "" {
		c.unguarded = append(c.unguarded, gap)
	}
	return nil, nil
}

// unpatched sees the failing tests fail and the passing ones pass, and notes how they do.
func (c *checker) unpatched(ctx context.Context, batches bool) (*event.Fault, error) {
	tests := c.bug.Tests
	steps := tests.Steps()
	if len(steps) == 0 || steps[0].Stage != event.Failing {
		return &event.Fault{Reason: "no test shows the bug"}, nil
	}
	s, err := c.built.fork()
	if err != nil {
		return nil, err
	}
	// Watching from the tree that patches start from takes in what the build writes.
	w, err := c.watch(c.start(), c.bug.Guard, nil)
	if err != nil {
		return nil, err
	}
	w.site = s
	if !c.FromScratch {
		if fault, err := s.perform(ctx, "", false, phase{"build", c.bug.Program.Build}); fault != nil || err != nil {
			return fault, err
		}
	}
	r := c.expected.testRun(s, tests, c.witness)
	r.expectsFailures = true
	if fault, err := c.listed(ctx, r, batches); fault != nil || err != nil {
		return fault, err
	}
	if err := c.findDecoy(ctx, s); err != nil {
		return nil, err
	}
	if c.rewritten, _, err = w.changes(); err != nil {
		return nil, err
	}
	return nil, c.suites(ctx, r)
}

// listed runs the steps whose outcome the metadata states. The first of each stage
// runs by its script in any case, and shows whether a batch can stand in for that.
func (c *checker) listed(ctx context.Context, r *testRun, batches bool) (*event.Fault, error) {
	steps := slices.DeleteFunc(r.tests.Steps(), func(s event.Step) bool { return s.Suite && s.Stage != event.Failing })
	c.baseline.Summarised = len(r.tests.Failing) > 0
	for i, step := range steps {
		seen, batched, err := r.batched(ctx, steps[i:])
		if err != nil {
			return nil, err
		}
		if batched && steps[i-1].Stage == step.Stage && surprise(step, seen.exit) == "" {
			c.expected.learn(step, seen, true)
			continue
		}
		alone, err := r.alone(ctx, step, witness.Orders{})
		if err != nil {
			return nil, err
		}
		if reason := surprise(step, alone.exit); reason != "" {
			return r.site.fault(ctx, "", reason, alone.exit)
		}
		if batched && !alike(seen, alone) {
			return nil, errUnlike
		}
		if passesWithReport(alone.exit) {
			c.reporting = append(c.reporting, step.String())
		}
		c.baseline.Summarised = c.baseline.Summarised && summary.Match(alone.exit.Stdout)
		c.expected.learn(step, alone, true)
		if i == 0 && batches && !step.Suite {
			if r.batch, err = r.plan(ctx, alone.record); err != nil {
				return nil, err
			}
		}
	}
	if len(r.ahead) > 0 {
		c.expected.Batch = r.batch
	}
	return nil, nil
}

func alike(a, b observation) bool {
	all := []witness.Status{witness.Pass, witness.Fail, witness.Error, witness.Skip, witness.XFail}
	return a.exit.OK() == b.exit.OK() && slices.Equal(names(a.record, all...), names(b.record, all...))
}

// findDecoy looks for a guard that needs no witness.
func (c *checker) findDecoy(ctx context.Context, s site) error {
	tests := c.bug.Tests
	// Without a passing test, the script might be ignoring its argument.
	if len(tests.Passing) == 0 || c.expected.unproven([]event.Step{{Name: tests.Passing[0]}}) == "" {
		return nil
	}
	decoy := tests.Passing[0] + decoySuffix
	exit, err := s.test(ctx, tests, event.Step{Name: decoy, Command: tests.Command})
	if exit.Code > 0 && bytes.Contains(exit.Stdout, []byte(decoySuffix)) {
		c.baseline.Decoy = decoy
	}
	return err
}

// suites shows the witness what the other suites hold. They may well fail, and one that hangs is cut short.
func (c *checker) suites(ctx context.Context, r *testRun) error {
	for _, step := range r.tests.Steps() {
		if r.witness == nil || !step.Suite || step.Stage == event.Failing {
			continue
		}
		if step.Hidden() {
			if err := c.reveal(r.site); errors.Is(err, errObstructed) {
				return nil
			} else if err != nil {
				return err
			}
		}
		seen, err := r.alone(ctx, step, witness.Orders{Patience: 2 * timeFor(r.tests, false)})
		if err != nil {
			return err
		}
		c.expected.learn(step, seen, true)
	}
	return nil
}

// surprise says what is wrong with how a test of the unpatched program ended.
func surprise(step event.Step, exit sandbox.Exit) string {
	switch {
	case step.Stage == event.Passing && !exit.OK():
		return fmt.Sprintf("%s should pass on the unpatched program, but fails: %s", step, describe(exit))
	case step.Stage == event.Passing:
		return ""
	case exit.OK():
		return fmt.Sprintf("%s should fail on the unpatched program, but passes", step)
	case slices.Contains(setUpCodes, exit.Code) && setUpComplaint.Match(exit.Stdout) || loadComplaint.Match(exit.Stdout):
		return fmt.Sprintf("%s does not run: %s", step, describe(exit))
	}
	return ""
}

// reference holds the benchmark's own fix to the standard of any other patch.
func (c *checker) reference(ctx context.Context) (*event.Fault, error) {
	if c.bug.Reference == "" {
		return nil, nil
	}
	result, fault, err := c.resolve(ctx, c.bug.Reference)
	if err != nil {
		return nil, err
	}
	if fault != nil {
		return &event.Fault{Reason: "the reference fix does not apply: " + fault.Reason}, nil
	}
	a := &attempt{prepared: c.prepared, guard: c.bug.Guard, tests: c.bug.Tests, expected: c.expected, witness: c.witness, trusted: true}
	a.tests.Adversarial = ""
	if err := a.make(ctx, result.Changes); err != nil {
		return nil, err
	}
	if a.Fault != nil {
		a.Fault.Reason = "the reference fix does not cure it: " + a.Fault.Reason
	}
	c.rewritten, c.reporting = append(c.rewritten, a.rewritten...), append(c.reporting, a.reporting...)
	return a.Fault, nil
}

func (c *checker) verify(ctx context.Context) (*event.Fault, error) {
	if c.bug.Verify == "" {
		return nil, nil
	}
	s, err := c.built.fork()
	if err == nil {
		err = c.reveal(s)
	}
	if err != nil {
		return nil, err
	}
	exit, err := s.run(ctx, c.bug.Verify, "", buildTime, false)
	if err != nil || exit.OK() {
		return nil, err
	}
	return s.fault(ctx, "", "the verify step fails: "+exit.String(), exit)
}
