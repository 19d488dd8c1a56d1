package evaluator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// memory shares out what the worker has among its runs.
type memory struct {
	// total is for all runs together, and share for each worker's.
	total, share int64
	free         *fair.Semaphore
}

func newMemory(machine int64, workers int) *memory {
	// An eighth stays for ourselves and the system.
	total := machine - machine/8
	return &memory{total: total, share: total / int64(max(workers, 1)), free: fair.NewSemaphore(total)}
}

type runFunc func(context.Context, sandbox.Spec) (sandbox.Result, error)

// run starts a spec once its memory is free. Few runs need all of a high limit, so one that can
// be repeated gets a part at first, and waits for the whole only if that proves too little.
func (m *memory) run(ctx context.Context, asker fair.Asker, spec sandbox.Spec, run runFunc) (sandbox.Result, error) {
	const leastPart = 512 << 20
	limit := cmp.Or(spec.Limits.MemoryBytes, sandbox.DefaultMemoryBytes)
	most := min(limit, m.total)
	if part := max(m.share, leastPart, min(limit/4, m.total/2)); part < most && repeatable(spec) {
		result, err := m.runWithin(ctx, asker, spec, part, run)
		if err != nil || !outOfMemory(result) {
			return result, err
		}
		if spec.Reset != nil {
			if err := spec.Reset(); err != nil {
				return sandbox.Result{}, fmt.Errorf("reset before a re-run: %w", err)
			}
		}
	}
	result, err := m.runWithin(ctx, asker, spec, most, run)
	if err == nil && most < limit && outOfMemory(result) {
		return sandbox.Result{}, Lasting(fmt.Errorf("a program may take %s of memory, and needs more than the %s that this worker can give it",
			humanize.IBytes(uint64(limit)), humanize.IBytes(uint64(most))))
	}
	return result, err
}

func (m *memory) runWithin(ctx context.Context, asker fair.Asker, spec sandbox.Spec, bytes int64, run runFunc) (sandbox.Result, error) {
	spec.Limits.MemoryBytes = bytes
	if !spec.Piped() {
		turn, err := m.free.Acquire(ctx, asker, bytes, false)
		if err != nil {
			return sandbox.Result{}, err
		}
		defer turn.Release()
	} else if turn := m.free.TryAcquire(asker, bytes); turn != nil { // its peer may be running already, so it cannot wait
		defer turn.Release()
	}
	return run(ctx, spec)
}

func repeatable(spec sandbox.Spec) bool {
	return !spec.Piped() && (spec.Reset != nil || !slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Writable }))
}

func outOfMemory(result sandbox.Result) bool {
	return slices.ContainsFunc(result.Exits, func(e sandbox.Exit) bool { return e.Exceeded == sandbox.MemoryLimit })
}
