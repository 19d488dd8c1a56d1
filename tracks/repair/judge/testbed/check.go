package testbed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

const (
	// Each program runs minRuns times, or quickRuns if that costs little, and up to maxRuns if there is a sign of chance.
	minRuns   = 2
	quickRuns = 4
	maxRuns   = 8
	// A gold program that fails more tests than this in every run is not just unlucky.
	maxUnlucky = 10
	rechecks   = 6
)

// baseline is how the tests behave when nobody interferes with them.
type baseline struct {
	// Tests are in the order of a run's.
	Tests []trait `json:"tests"`
	// Usual is what the suite itself does to its framework.
	Usual []witness.Tamper `json:"usual,omitempty"`
}

type trait struct {
	Flaky bool `json:"flaky,omitzero"`
	// ShowsBug means that it is in FAIL_TO_PASS, and does fail on the unpatched program.
	ShowsBug bool `json:"shows_bug,omitzero"`
	// Proof is what a pass can have, and so must.
	Proof proof `json:"proof,omitzero"`
}

// series is some runs of one program.
type series []run

func (s series) always(test int, holds func(outcome) bool) bool {
	return !slices.ContainsFunc(s, func(r run) bool { return !holds(r.Tests[test]) })
}

func (s series) passes(test int) bool { return s.always(test, func(o outcome) bool { return o.OK }) }
func (s series) fails(test int) bool  { return s.always(test, func(o outcome) bool { return !o.OK }) }
func (s series) flips(test int) bool  { return !s.passes(test) && !s.fails(test) }

func (s series) proof(test int) proof {
	common := s[0].Tests[test].Proof
	for _, r := range s {
		common &= r.Tests[test].Proof
	}
	return common
}

// sound leaves out the runs that prove nothing, unless all are such.
func (s series) sound() series {
	if kept := slices.DeleteFunc(slices.Clone(s), func(r run) bool { return r.Problem != "" }); len(kept) > 0 {
		return kept
	}
	return s
}

type checker struct {
	*bed
	hasGold         bool
	changes         []unidiff.Change
	unpatched, gold series
	event.InstanceChecked
}

func (enter Enter) check(ctx context.Context, work *evaluator.Work, spec event.InstanceCheck) (evaluator.Outcome, error) {
	b, err := enter.prepare(ctx, work, spec.Testbed)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	c := &checker{bed: b, hasGold: spec.Gold != ""}
	c.Selective = runsListed(b.suite)
	if b.Problem != "" {
		c.Fault = &event.Fault{Reason: b.Problem}
	} else if c.hasGold {
		err = c.applyGold(ctx, spec.Gold)
	}
	for _, part := range []func(context.Context) error{c.repeat, c.conclude} {
		if c.Fault == nil && err == nil {
			err = part(ctx)
		}
	}
	if c.Fault != nil && err == nil {
		// The log may quote the gold program.
		c.Fault.Verdict, c.Fault.Private = event.BrokenBug, true
		if c.Fault.Log != "" {
			err = work.ProveTools(ctx, "python", "")
		}
	}
	return evaluator.Outcome{Passed: c.Fault == nil, Data: c.InstanceChecked}, err
}

// applyGold takes the gold patch whole, as nothing in it is suspect.
func (c *checker) applyGold(ctx context.Context, blob string) error {
	diff, err := c.work.Blobs.Bytes(ctx, blob)
	if err != nil {
		return err
	}
	changes, rejection, err := c.resolve(diff)
	if err != nil || rejection != "" {
		c.Fault = &event.Fault{Reason: "the gold patch does not apply: " + rejection}
		return err
	}
	c.changes = c.withoutTestFiles(changes)
	for _, change := range c.changes {
		c.Sources = append(c.Sources, change.Path)
	}
	fix, err := c.sift(diff, c.Sources)
	if err != nil {
		return err
	}
	c.Gold.Changes, err = store(ctx, c.work, c.changes)
	c.Gold.Likeness = cmp.Or(fix.Likeness, c.Gold.Changes)
	return err
}

// repeat runs both programs until there is no more reason to look for flaky tests.
func (c *checker) repeat(ctx context.Context) error {
	c.unpatched = make(series, 1)
	if err := c.readRecord(firstRunRecord, &c.unpatched[0]); err != nil {
		return err
	}
	extend := func(s *series, changes []unidiff.Change, length int) error {
		if len(*s) >= length || len(*s) > 0 && (*s)[len(*s)-1].CutOff {
			return nil
		}
		r, err := c.run(ctx, changes, nil)
		*s = append(*s, r)
		return err
	}
	least := minRuns
	if c.unpatched[0].Quick && c.unpatched[0].Problem == "" {
		least = quickRuns
	}
	for n, start := 1, time.Now(); n <= maxRuns; n++ {
		flipped := n > least && len(c.where(c.flaky)) > 0
		if n > least && (!flipped && !c.unlucky() || time.Since(start).Seconds() > c.spec.Seconds) {
			break
		}
		if c.hasGold {
			if err := extend(&c.gold, c.changes, n); err != nil {
				return err
			}
		}
		if n <= least || flipped {
			if err := extend(&c.unpatched, nil, n); err != nil {
				return err
			}
		}
	}
	return nil
}

// where lists the tests of which something holds.
func (c *checker) where(holds func(test int) bool) (names []string) {
	for i, name := range c.listed() {
		if holds(i) {
			names = append(names, name)
		}
	}
	return names
}

func (c *checker) flaky(test int) bool { return c.unpatched.flips(test) || c.gold.flips(test) }

// unlucky reports whether the gold program has run a few tests, and failed them each time.
func (c *checker) unlucky() bool {
	failures := c.where(func(i int) bool {
		return c.hasGold && c.gold.always(i, func(o outcome) bool { return !o.OK && o.Status != testlog.Missing })
	})
	return len(failures) > 0 && len(failures) <= maxUnlucky
}

func (c *checker) conclude(ctx context.Context) (err error) {
	c.unpatched, c.gold = c.unpatched.sound(), c.gold.sound()
	trusted := c.unpatched
	if c.hasGold {
		trusted = c.gold
	}
	// With no gold patch, the tests that show the bug never pass, and can only be seen to end.
	base := make([]trait, len(c.listed()))
	for i := range base {
		base[i] = trait{
			Flaky:    c.flaky(i),
			ShowsBug: !c.flaky(i) && i < len(c.suite.FailToPass) && c.unpatched.fails(i),
			Proof:    trusted.proof(i),
		}
	}
	learnt := baseline{Tests: base}
	for _, r := range slices.Concat(c.unpatched, c.gold) {
		learnt.Usual = append(learnt.Usual, r.Tampering...)
	}
	c.note(c.where(c.flaky), "flaky, and deciding nothing")
	if c.Fault = c.fault(learnt, trusted[0]); c.Fault != nil {
		return nil
	}
	c.note(c.where(func(i int) bool { return i < len(c.suite.FailToPass) && !base[i].Flaky && !base[i].ShowsBug }), "in FAIL_TO_PASS, but passing without a patch")
	c.note(c.where(func(i int) bool { return !base[i].Flaky && base[i].Proof == 0 }),
		"judged by the log alone, which a patch can forge, as no witness saw them run")
	if !c.hasGold {
		c.Notes = append(c.Notes, "it has no gold patch, so nothing shows that it can be resolved")
	}
	c.Baseline, err = store(ctx, c.work, learnt)
	return err
}

// fault says why no patch can be judged, if so. sample is a run of the gold program, or else of the unpatched one.
func (c *checker) fault(learnt baseline, sample run) *event.Fault {
	base := learnt.Tests
	if c.hasGold {
		c.GoldTried = c.judge(sample, learnt)
		tried := c.GoldTried
		c.GoldTried.Log = "" // it may quote the gold program
		if tried.Fault != nil {
			return &event.Fault{Reason: "with the gold patch, " + tried.Fault.Reason, Log: sample.Log}
		} else if tried.Failed > 0 {
			reason := fmt.Sprintf("the gold patch fails test %s%s: %s", tried.Tests[0].Name, andMore(tried.Failed-1), tried.Tests[0].Reason)
			return &event.Fault{Reason: reason, Log: sample.Log}
		}
	} else if broken := c.where(func(i int) bool { return i >= len(c.suite.FailToPass) && !base[i].Flaky && c.unpatched.fails(i) }); len(broken) > 0 {
		reason := fmt.Sprintf("it has no gold patch, and the unpatched program fails test %s%s", shorten(broken[0], maxName), andMore(len(broken)-1))
		return &event.Fault{Reason: withHint(reason, sample), Log: sample.Log}
	}
	// A log that proves nothing shows the bug too, where tests that are not named count as passed.
	if c.unpatched[0].Problem == "" && !slices.ContainsFunc(base, func(t trait) bool { return t.ShowsBug }) {
		return &event.Fault{Reason: "no test shows the bug: each in FAIL_TO_PASS is flaky, or passes on the unpatched program", Log: c.unpatched[0].Log}
	}
	if !slices.ContainsFunc(base[:len(c.suite.FailToPass)], func(t trait) bool { return !t.Flaky }) {
		return &event.Fault{Reason: "no test shows the bug: each in FAIL_TO_PASS is flaky", Log: sample.Log}
	}
	return nil
}

func (c *checker) note(tests []string, what string) {
	const named = 5
	if len(tests) == 0 {
		return
	}
	names := shorten(strings.Join(tests[:min(len(tests), named)], ", "), named*maxName)
	c.Notes = append(c.Notes, what+": "+names+andMore(max(0, len(tests)-named)))
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d more", n)
}

// recheck looks for chance in a few tests that a patch fails, on the program that passed them in the check.
func (enter Enter) recheck(ctx context.Context, work *evaluator.Work, spec event.Recheck) (evaluator.Outcome, error) {
	b, err := enter.prepareChecked(ctx, work, spec.Testbed)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	var changes []unidiff.Change
	if err := load(ctx, work, spec.Changes, &changes); err != nil {
		return evaluator.Outcome{}, err
	}
	var runs series
	var found event.Rechecked
	for n, start := 0, time.Now(); n < rechecks && time.Since(start).Seconds() < b.spec.Seconds && (spec.Tests == nil || len(found.Flaky) < len(spec.Tests)); n++ {
		r, err := b.run(ctx, changes, spec.Tests)
		if err != nil {
			return evaluator.Outcome{}, err
		} else if r.Problem != "" {
			continue
		}
		// A test that is run apart may fail for want of the others, so only a difference between these runs counts.
		runs, found.Flaky = append(runs, r), nil
		for i, name := range b.listed() {
			if runs.flips(i) && len(found.Flaky) < maxResults && (spec.Tests == nil || slices.Contains(spec.Tests, name)) {
				found.Flaky = append(found.Flaky, shorten(name, maxName))
			}
		}
	}
	return evaluator.Outcome{Passed: true, Data: found}, nil
}
