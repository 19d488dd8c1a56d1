package judge

import (
	"context"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// judgePasses runs the program afresh for as long as its validator writes a next input.
// The outcome is that of the last pass, with the time of the slowest.
func (t *trial) judgePasses(ctx context.Context) (event.Outcome, error) {
	var slowest int64
	for pass := 1; ; pass++ {
		t.ruled = nil
		outcome, err := t.judge(ctx)
		if err != nil || len(outcome.Runs) != 1 {
			return outcome, err
		}
		slowest = max(slowest, outcome.Runs[0].CPUMillis)
		outcome.Runs[0].CPUMillis = slowest
		if outcome.Verdict != event.Pass && pass > 1 {
			outcome.Reason = fmt.Sprintf("pass %d: %s", pass, outcome.Reason)
		}
		if outcome.Verdict != event.Pass || t.ruled == nil || !t.ruled.again {
			return outcome, nil
		}
		if most := t.Processes[0].Match.Validator.Passes; pass >= most {
			return outcome, evaluator.Lasting(fmt.Errorf("the validator asks for pass %d, but the problem's type and validation_passes allow %d", pass+1, most))
		}
		t.Processes, t.feedback = slices.Clone(t.Processes), t.ruled.feedback
		if t.Processes[0].Stdin, err = keep(ctx, t.work, t.ruled.nextInput); err != nil {
			return outcome, err
		}
	}
}
