package live

import (
	"fmt"

	"github.com/scoreline/scoreline/schemas"
)

// ContestJobs counts the jobs of all a contest's boards, for organisers.
type ContestJobs struct {
	Contest string            `json:"contest"`
	Jobs    schemas.JobCounts `json:"jobs"`
	// Offset is that of the last fact that was graded.
	Offset int64 `json:"offset"`
}

// Settled reports that no score waits for a job.
func (c ContestJobs) Settled() bool { return c.Jobs.Open+c.Jobs.Blocked+c.Jobs.Errored == 0 }

// JobsOf counts one contest's jobs.
func (h *Hub) JobsOf(name string) (ContestJobs, error) {
	boards, _ := h.boards(name)
	main := boards[schemas.MainRun]
	if main == nil || main.standings.Retired {
		return ContestJobs{}, fmt.Errorf("the contest %q was %w", name, ErrNotFound)
	}
	return ContestJobs{Contest: name, Jobs: main.standings.AllJobs, Offset: main.standings.Offset}, nil
}

// Unfinished lists the contests that are not settled.
func (h *Hub) Unfinished() []ContestJobs {
	var all []ContestJobs
	for _, name := range h.names() {
		if jobs, err := h.JobsOf(name); err == nil && !jobs.Settled() {
			all = append(all, jobs)
		}
	}
	return all
}
