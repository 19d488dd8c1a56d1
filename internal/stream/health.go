package stream

import (
	"fmt"
	"slices"
	"time"
)

// failureMemory is how long a failure counts when no commit follows it. It is
// above the longest pause between retries, so a lasting fault never lapses.
const failureMemory = 20 * time.Second

// post is one stage's work on one partition.
type post struct {
	stage     string
	partition Partition
}

type failure struct {
	at    time.Time
	cause error
}

// noteHealth records a failure, or with nil that the post works again.
func (r *Runner) noteHealth(at post, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.failures, at); cause != nil {
		r.failures[at] = failure{time.Now(), cause}
	}
}

// Failures describes the stages that are being retried.
func (r *Runner) Failures() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var failures []string
	for at, f := range r.failures {
		if time.Since(f.at) < failureMemory {
			failures = append(failures, fmt.Sprintf("stage %s: %v", at.stage, f.cause))
		}
	}
	slices.Sort(failures)
	return slices.Compact(failures)
}
