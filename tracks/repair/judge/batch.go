package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

const (
	// Fewer tests than this gain nothing from a batch.
	minBatch = 3
	// Batches are given up after this many have stopped early.
	maxBatches = 8
)

// batchPlan says how a bug's listed tests run in one process.
type batchPlan struct {
	Framework string `json:"framework"`
	// Targets has, by a test's id, what the framework calls it.
	Targets map[string]string `json:"targets"`
}

// batcher is one framework's way to run many tests at once. The bug's check tries it out.
type batcher struct {
	// survey returns a target for each id, or nil unless the script merely hands them to the framework.
	survey func(ctx context.Context, r *testRun, ids []string) ([]string, error)
	// run runs orders.Targets in order, the first of which stands for the id. The record
	// has one runner, whose tests each have their Target.
	run func(ctx context.Context, r *testRun, id string, orders witness.Orders) (observation, error)
}

// batchers are by the witness's name for the framework.
var batchers = map[string]batcher{
	"junit":    {surveyMaven, runMaven},
	"pytest":   {surveyPython, runPython},
	"unittest": {surveyPython, runPython},
}

// surveyPython runs the script for every id, but stops Python before it loads the framework.
// The calls must differ in one argument and nothing else.
func surveyPython(ctx context.Context, r *testRun, ids []string) ([]string, error) {
	loop := "one() (\n" + r.tests.Command + "\n)\nfor id; do one \"$id\" || exit; done"
	seen, err := r.observe(ctx, loop, ids, timeFor(r.tests, true), witness.Orders{Survey: true})
	calls := seen.record.Runners
	if err != nil || !seen.exit.OK() || len(calls) != len(ids) || seen.record.Processes != len(ids) {
		return nil, err
	}
	for at := range calls[0].Args {
		var targets []string
		for _, call := range calls {
			first := calls[0].Args
			if call.Setting == calls[0].Setting && len(call.Args) == len(first) && slices.Equal(call.Args[:at], first[:at]) &&
				slices.Equal(call.Args[at+1:], first[at+1:]) && !strings.Contains(call.Args[at], "\n") {
				targets = append(targets, call.Args[at])
			}
		}
		if len(slices.Compact(slices.Sorted(slices.Values(targets)))) == len(ids) {
			return targets, nil
		}
	}
	return nil, nil
}

// runPython runs the script for one test, and has the witness add the others. So all that the script sets up holds.
func runPython(ctx context.Context, r *testRun, id string, orders witness.Orders) (observation, error) {
	return r.observe(ctx, r.tests.Command, []string{id}, timeFor(r.tests, true), orders)
}

// plan returns how the tests might run at once, given how one of them ran alone.
func (r *testRun) plan(ctx context.Context, sample witness.Record) (*batchPlan, error) {
	ids := slices.Concat(r.tests.Failing, r.tests.Passing)
	if len(ids) <= minBatch || len(sample.Runners) != 1 {
		return nil, nil
	}
	plan := &batchPlan{Framework: sample.Runners[0].Framework, Targets: map[string]string{}}
	way, known := batchers[plan.Framework]
	if !known {
		return nil, nil
	}
	targets, err := way.survey(ctx, r, ids)
	if targets == nil || err != nil {
		return nil, err
	}
	for i, id := range ids {
		plan.Targets[id] = targets[i]
	}
	return plan, nil
}

// batched returns what a batch shows of the first of the steps, if anything. Unless an earlier
// batch came to that step, it starts one with the listed tests among them.
func (r *testRun) batched(ctx context.Context, steps []event.Step) (seen observation, ok bool, err error) {
	if r.batch == nil || steps[0].Suite {
		return seen, false, nil
	}
	if _, reached := r.ahead[steps[0].Name]; !reached && r.batches < maxBatches {
		r.batches++
		if err := r.runBatch(ctx, slices.DeleteFunc(slices.Clone(steps), func(s event.Step) bool { return s.Suite })); err != nil {
			return seen, false, err
		}
	}
	seen = r.ahead[steps[0].Name]
	return seen, len(seen.record.Runners) > 0, nil
}

func (r *testRun) runBatch(ctx context.Context, steps []event.Step) error {
	if len(steps) < minBatch {
		return nil
	}
	orders := witness.Orders{FailFast: !r.expectsFailures, Patience: timeFor(r.tests, false)}
	for _, step := range steps {
		orders.Targets = append(orders.Targets, r.batch.Targets[step.Name])
	}
	whole, err := batchers[r.batch.Framework].run(ctx, r, steps[0].Name, orders)
	if err != nil {
		return err
	}
	parts := split(whole)
	if len(parts) == 0 {
		r.batches = maxBatches
	}
	for i, step := range steps {
		if part, ok := parts[orders.Targets[i]]; ok {
			r.ahead[step.Name] = part
		}
	}
	return nil
}

// split makes each target's part of a batch look like a run of its own. It gives none of a batch that went wrong as a whole.
func split(whole observation) map[string]observation {
	if len(whole.record.Runners) != 1 || sanitizerguard.Reported(whole.exit.Stdout) != "" {
		return nil
	}
	runner := whole.record.Runners[0]
	tests, fails := map[string][]witness.Test{}, map[string]bool{}
	for _, test := range runner.Tests {
		if tests[test.Target] = append(tests[test.Target], test); test.Status.Failed() {
			fails[test.Target] = true
		}
	}
	if tests[""] != nil || len(fails) == 0 && (!whole.exit.OK() || !runner.Finished || !runner.Exited) {
		return nil
	}
	parts := map[string]observation{}
	for target := range tests {
		part, exit := runner, sandbox.Exit{}
		part.Tests, part.Finished, part.Exited = tests[target], true, true
		if fails[target] {
			exit.Code = 1
		}
		parts[target] = observation{exit, witness.Record{Runners: []witness.Runner{part}}}
	}
	return parts
}
