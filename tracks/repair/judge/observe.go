package judge

import (
	"context"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// observation is how a step's script ended, and what the witness saw meanwhile.
type observation struct {
	exit   sandbox.Exit
	record witness.Record
}

// testRun runs a bug's tests in one site.
type testRun struct {
	site  site
	tests event.Tests
	// witness is nil where none is used.
	witness *witness.Witness
	drivers drivers

	batch *batchPlan
	// expectsFailures lets a batch go on after a test that fails.
	expectsFailures bool
	// ahead has, by a test's id, what the batches have shown.
	ahead   map[string]observation
	batches int
}

// newWitness returns nil for a program in a language that the witness does not know.
func (p *prepared) newWitness(ctx context.Context, guard event.Guard, d drivers) (*witness.Witness, error) {
	kits, err := p.kits(ctx, guard, d)
	if err != nil || len(kits) == 0 {
		return nil, err
	}
	return witness.New(p.built.work, kits...)
}

func (e *expectations) testRun(s site, tests event.Tests, w *witness.Witness) *testRun {
	return &testRun{site: s, tests: tests, witness: w, drivers: e.Drivers, batch: e.Batch, ahead: map[string]observation{}}
}

// alone runs a step by its script.
func (r *testRun) alone(ctx context.Context, step event.Step, orders witness.Orders) (observation, error) {
	if r.witness == nil || step.Command == "" {
		exit, err := r.site.test(ctx, r.tests, step)
		return observation{exit: exit}, err
	}
	seen, err := r.observe(ctx, step.Command, []string{argumentOf(step)}, timeFor(r.tests, step.Suite), orders)
	if err == nil && r.site.program.Fetch != "" && starvedMaven(seen) {
		err = errStarvedMaven
	}
	return seen, err
}

func (r *testRun) observe(ctx context.Context, command string, arguments []string, limit time.Duration, orders witness.Orders) (observation, error) {
	result, record, err := r.witness.Run(ctx, r.site.spec(command, arguments, limit, false), orders)
	if err != nil {
		return observation{}, err
	}
	return observation{result.Exits[0], r.drivers.interpret(record)}, nil
}
