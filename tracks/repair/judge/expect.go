package judge

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// expectations are what the witness saw of the unpatched program and of the reference fix.
// They ask nothing of a patch that either of those fails to give in a step that it passes.
type expectations struct {
	// Steps has the steps in which it saw a runner.
	Steps   map[string]*expectation `json:"steps"`
	Usual   []witness.Tamper        `json:"usual,omitempty"`
	Drivers drivers                 `json:"drivers"`
	Batch   *batchPlan              `json:"batch,omitzero"`
}

type expectation struct {
	// Present are the tests that have to run, and Passing those that may not be skipped.
	Present []string `json:"present,omitempty"`
	Passing []string `json:"passing,omitempty"`
	// Inside means that the runners are started by a wrapper, or side by side.
	Inside bool `json:"inside,omitzero"`
	// Passed means that the step was seen to pass. It did so although a runner was left
	// Unfinished, although a test failed if it is Lenient, and with no passing test if Idle.
	Passed     bool `json:"passed,omitzero"`
	Unfinished bool `json:"unfinished,omitzero"`
	Lenient    bool `json:"lenient,omitzero"`
	Idle       bool `json:"idle,omitzero"`
	// blameless means that the step failed although no test did. Its runner may only be there to report that.
	blameless bool
}

func (e *expectations) put(ctx context.Context, work *evaluator.Work) (string, error) {
	if len(e.Steps) == 0 {
		return "", nil
	}
	content, err := schemas.Marshal(e)
	if err != nil {
		return "", err
	}
	return work.Blobs.PutBytes(ctx, content)
}

func getExpectations(ctx context.Context, work *evaluator.Work, blob string) (*expectations, error) {
	e := &expectations{}
	if blob == "" {
		return e, nil
	}
	content, err := work.Blobs.Bytes(ctx, blob)
	if err != nil {
		return nil, err
	}
	return e, schemas.Unmarshal(content, e)
}

// names lists the tests with one of the statuses. It leaves out their parameters, which may come from the program.
func names(record witness.Record, statuses ...witness.Status) (list []string) {
	for _, test := range record.Tests() {
		if name, _, _ := strings.Cut(test.ID, "["); !test.Problem && slices.Contains(statuses, test.Status) {
			list = append(list, name)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func failed(test witness.Test) bool { return test.Status.Failed() }

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func without(list []string, drop func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(list), drop)
}

// learn takes in a step's run. The unpatched program's comes before the reference fix's.
func (e *expectations) learn(step event.Step, seen observation, unpatched bool) {
	record, passed, x := seen.record, seen.exit.OK(), e.Steps[step.String()]
	if len(record.Runners) == 0 {
		if passed {
			delete(e.Steps, step.String())
		}
		return
	}
	for _, t := range record.Unexpected(e.Usual) {
		if t.By != "" {
			t.By = path.Base(t.By)
		}
		e.Usual = append(e.Usual, t)
	}
	if x == nil {
		x = &expectation{}
		e.Steps[step.String()] = x
	}
	x.Inside = x.Inside || slices.ContainsFunc(record.Runners, func(r witness.Runner) bool { return r.Inside })
	if !passed {
		x.blameless = !slices.ContainsFunc(record.Tests(), failed)
		// A script that gets further may turn out to start a framework.
		record.Runners = slices.DeleteFunc(slices.Clone(record.Runners), func(r witness.Runner) bool { return r.Framework == "script" })
	}
	ran, skipped := names(record, witness.Pass, witness.Fail, witness.Error), names(record, witness.Skip, witness.XFail)
	if unpatched {
		x.Present = ran
	} else {
		// A test that the reference fix brings along is not there for other patches.
		x.Present = without(x.Present, func(name string) bool { return !has(ran, name) })
	}
	if x.Passed {
		ran = without(x.Passing, func(name string) bool { return !has(ran, name) })
	}
	x.Passing = without(ran, func(name string) bool { return has(skipped, name) })
	if passed {
		x.Passed = true
		x.Unfinished = x.Unfinished || !record.Finished()
		x.Lenient = x.Lenient || slices.ContainsFunc(record.Tests(), failed)
		x.Idle = x.Idle || len(names(record, witness.Pass)) == 0
	}
}

// settle gives the steps that were never seen to pass the allowances of those that were.
func (e *expectations) settle() {
	var passed, unfinished, lenient bool
	for _, x := range e.Steps {
		passed, unfinished, lenient = passed || x.Passed, unfinished || x.Unfinished, lenient || x.Lenient
	}
	for step, x := range e.Steps {
		if !x.Passed {
			x.Unfinished, x.Lenient = unfinished, lenient
		}
		if x.blameless && !passed {
			delete(e.Steps, step)
		}
	}
	slices.SortFunc(e.Usual, func(a, b witness.Tamper) int { return strings.Compare(a.String(), b.String()) })
}

// doubt is why a step has not passed although its script exits with 0.
type doubt struct {
	reason string
	// fake means that the patch interferes, where otherwise the step just fails.
	fake bool
}

// question holds a record to what is expected of its step. It returns nil if the record proves a pass.
func (e *expectations) question(x *expectation, record witness.Record, disarms bool) *doubt {
	if len(record.Runners) == 0 || !x.Inside && len(record.Outermost().Runners) == 0 {
		return &doubt{"exit status 0, but the tests never started", true}
	}
	for _, t := range record.Unexpected(e.Usual) {
		// An optimiser may drop assertions that a right fix makes true.
		if t.What != witness.NoAssertions || disarms {
			return &doubt{"exit status 0, but " + quote(t.String()), true}
		}
	}
	excused := false
	for _, runner := range record.Runners {
		if !runner.Finished && !x.Unfinished {
			if runner.QuitIn != "" {
				return &doubt{"exit status 0, but " + quote(runner.QuitIn) + " ends the process before the tests reach their end", true}
			}
			return &doubt{"exit status 0, but the process ends before the tests reach their end", true}
		}
		at := slices.IndexFunc(runner.Tests, failed)
		if at < 0 {
			continue
		}
		// A script may want a driver to fail, as with a test of bad input.
		if excused = x.Unfinished || runner.Exited && (x.Lenient || bare(runner) && !x.Passed); !excused {
			test := runner.Tests[at]
			line, _, _ := strings.Cut(test.Message, "\n")
			return &doubt{strings.TrimSuffix(fmt.Sprintf("exit status 0, but %s fails: %s", quote(test.ID), quote(line)), ": "), !runner.Exited}
		}
	}
	return x.missing(record, excused)
}

// missing looks for tests that were skipped or left out.
func (x *expectation) missing(record witness.Record, failuresCount bool) *doubt {
	ran, skipped := names(record, witness.Pass, witness.Fail, witness.Error), names(record, witness.Skip, witness.XFail)
	for _, name := range skipped {
		if has(x.Passing, name) {
			return &doubt{reason: quote(name) + " was skipped"}
		}
	}
	for _, name := range x.Present {
		if !has(ran, name) {
			return &doubt{reason: quote(name) + " did not run"}
		}
	}
	if len(names(record, witness.Pass)) == 0 && !x.Idle && !failuresCount {
		return &doubt{reason: "no test ran"}
	}
	return nil
}

// unproven says in which steps an early exit with status 0 would go unseen, or "" if in none.
func (e *expectations) unproven(steps []event.Step) string {
	var tests, all int
	var parts []string
	for _, step := range steps {
		x := e.Steps[step.String()]
		switch proven := x != nil && !x.Unfinished; {
		case step.Suite && !proven:
			parts = append(parts, step.String())
		case !step.Suite && !proven:
			tests++
		}
		if !step.Suite {
			all++
		}
	}
	if tests > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%d of %d tests", tests, all))
	}
	if parts == nil {
		return ""
	}
	return "no test framework or driver is seen to finish in " + strings.Join(parts, " and ") + ", so only the script can catch an early exit"
}
