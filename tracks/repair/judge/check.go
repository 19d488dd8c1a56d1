package judge

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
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
	for _, part := range []func(context.Context) (*event.Fault, error){c.unpatched, c.reference, c.verify} {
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
	if fault != nil {
		// What these steps print may give away the private tests or the fix.
		fault.Verdict, fault.Private = event.BrokenBug, true
	}
	return evaluator.Outcome{Passed: fault == nil, Data: event.Checked{Fault: fault, Baseline: c.baseline}}, err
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
}

// unpatched sees the failing tests fail and the passing ones pass, and notes how they do.
func (c *checker) unpatched(ctx context.Context) (*event.Fault, error) {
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
	c.baseline.Summarised = len(tests.Failing) > 0
	for _, step := range steps {
		if step.Suite && step.Stage != event.Failing {
			continue
		}
		exit, err := s.test(ctx, tests, step)
		if err != nil {
			return nil, err
		}
		if reason := surprise(step, exit); reason != "" {
			return s.fault(ctx, "", reason, exit)
		}
		if passesWithReport(exit) {
			c.reporting = append(c.reporting, step.String())
		}
		c.baseline.Summarised = c.baseline.Summarised && summary.Match(exit.Stdout)
	}
	// Without a passing test, the script might be ignoring its argument.
	if len(tests.Passing) > 0 {
		decoy := tests.Passing[0] + decoySuffix
		exit, err := s.test(ctx, tests, event.Step{Name: decoy, Command: tests.Command})
		if err != nil {
			return nil, err
		}
		if exit.Code > 0 && bytes.Contains(exit.Stdout, []byte(decoySuffix)) {
			c.baseline.Decoy = decoy
		}
	}
	c.rewritten, _, err = w.changes()
	return nil, err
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
	a := &attempt{prepared: c.prepared, guard: c.bug.Guard, tests: c.bug.Tests, trusted: true}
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
