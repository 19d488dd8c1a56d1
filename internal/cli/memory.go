package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastHeadroom is how much garbage may gather beside a small heap.
	leastHeadroom = 64 << 20
	// leastPercent is the same for a large heap, as a share of it.
	leastPercent = 30
	// mostPercent gives leastHeadroom from the start, since Go scales its least heap of 4 MiB by it.
	mostPercent = 100 * leastHeadroom / (4 << 20)
)

// paceCollector suits the garbage collector to a stream, unless GOGC is set. By
// default it would run for every batch while the heap is small, and double the
// memory of a grader that holds a large contest.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * leastHeadroom / max(1, live[0].Value.Uint64())
	debug.SetGCPercent(int(min(max(percent, leastPercent), mostPercent))) //nolint:gosec // it is bounded
	// Again after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
