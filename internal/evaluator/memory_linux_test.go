package evaluator

import (
	"context"
	"slices"
	"testing"

	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func TestRunsGetAPartOfTheMemoryAndThenWhatThereIs(t *testing.T) {
	testenv.Require(t, "bwrap")
	box, err := sandbox.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// The programs run with a 64th of each grant, to spare the test's machine.
	const scale, gib = 64, 1 << 30
	for _, c := range []struct {
		name, mebibytes string
		limit           int64
		grants          []int64
		ends            string
	}{
		{"a compiler leaves room for others", "1", 0, []int64{7 * gib / 4}, "exit status 0"},
		{"so does a build", "1", 16 * gib, []int64{7 * gib / 2}, "exit status 0"},
		{"a large build runs again", "70", 16 * gib, []int64{7 * gib / 2, 7 * gib}, "exit status 0"},
		{"its own limit is a verdict", "70", 4 * gib, []int64{7 * gib / 4, 4 * gib}, "over the memory limit"},
		{"the worker's limit is not", "150", 16 * gib, []int64{7 * gib / 2, 7 * gib}, "errored"},
	} {
		m := newMemory(8*gib, 4)
		var grants []int64
		result, err := m.run(t.Context(), fair.Asker{}, sandbox.Spec{
			Limits:    sandbox.Limits{MemoryBytes: c.limit},
			Processes: []sandbox.Process{{Args: []string{"dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=" + c.mebibytes + "M"}}},
		}, func(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
			if m.free.TryAcquire(fair.Asker{}, m.total-spec.Limits.MemoryBytes+1) != nil {
				t.Fatalf("%s: the run's memory is not held for it", c.name)
			}
			grants = append(grants, spec.Limits.MemoryBytes)
			spec.Limits.MemoryBytes /= scale
			return box.Run(ctx, spec)
		})
		ends := "errored"
		if err == nil {
			ends = result.Exits[0].String()
		}
		if ends != c.ends || !slices.Equal(grants, c.grants) || m.free.TryAcquire(fair.Asker{}, m.total) == nil {
			t.Errorf("%s: %s (%v) with %v, want %s with %v", c.name, ends, err, grants, c.ends, c.grants)
		}
	}
}
