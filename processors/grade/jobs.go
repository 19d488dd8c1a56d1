package grade

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

// jobWarnings tell the organiser of the jobs that will not finish by themselves.
func jobWarnings(task string, asked *view.Jobs) []string {
	var warnings []string
	if n := asked.Counts.Blocked; n > 0 {
		warnings = append(warnings, fmt.Sprintf("task %s: %s cannot run: %s", task, jobs(n), indented(asked.Problems[grading.Blocked])))
	}
	if n := asked.Counts.Errored; n > 0 {
		warnings = append(warnings, fmt.Sprintf("task %s: %s errored, which the same command again retries: %s", task, jobs(n), indented(asked.Problems[grading.Errored])))
	}
	return warnings
}

// maxProblemBytes bounds a problem's first line, and what follows it.
const maxProblemBytes = 16 << 10

// indented sets a problem's later lines apart, so that none can pass for a
// warning. They are a log, so of too many it keeps the last.
func indented(problem string) string {
	summary, log, _ := strings.Cut(strings.TrimSpace(problem), "\n")
	if len(summary) > maxProblemBytes {
		summary = summary[:maxProblemBytes] + "..."
	}
	if len(log) > maxProblemBytes {
		log = "..." + log[len(log)-maxProblemBytes:]
	}
	return strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(summary+"\n"+log), "\n", "\n    "), "")
}

func jobs(n int) string {
	if n == 1 {
		return "1 job"
	}
	return fmt.Sprintf("%d jobs", n)
}

// countJobs counts main's jobs, and those that only other boards need.
func countJobs(plans []plan, boards map[string]*board) (counts schemas.JobCounts) {
	main, seen := boards[schemas.MainRun].tasks, map[view.TaskJob]bool{}
	for _, task := range main {
		counts.Add(task.jobs)
	}
	for _, p := range plans {
		if p.name == schemas.MainRun {
			continue
		}
		for id, task := range boards[p.name].tasks {
			shared := cmp.Or(main[id], &gradedTask{}).needs
			for key, need := range task.needs {
				at := view.TaskJob{Task: id, Key: key}
				if _, counted := shared[key]; !counted && !seen[at] {
					seen[at] = true
					counts.Add(need)
				}
			}
		}
	}
	return counts
}

// unknownAttempt marks a job that an earlier process asked for. It is asked for once more.
const unknownAttempt = -1

// request is what is remembered of a published job.
type request struct {
	attempt int
	build   string
}

// request returns the records of the boards' open jobs that are not yet published,
// after the withdrawals of those that no board waits for any more.
func (c *contest) request(plans []plan, boards map[string]*board) ([]stream.Record, error) {
	var fresh []schemas.Job
	requested := map[view.TaskJob]request{}
	for _, p := range plans {
		for _, id := range slices.Sorted(maps.Keys(boards[p.name].tasks)) {
			for _, job := range boards[p.name].tasks[id].open {
				at := view.TaskJob{Task: id, Key: job.Key}
				_, repeat := requested[at]
				if asked, ok := c.requested[at]; !repeat && (!ok || asked.attempt != job.Attempt) {
					fresh = append(fresh, job)
				}
				requested[at] = request{job.Attempt, job.Build}
			}
		}
	}
	var records []stream.Record
	for _, job := range append(c.withdrawals(requested), fresh...) {
		record, err := stream.Event(schemas.TopicJobs, job.Route(), job.Key, &job)
		if err != nil {
			return nil, fmt.Errorf("task %s: job %q: %w", job.Task, job.Label, err)
		}
		records = append(records, record)
	}
	c.requested = requested
	return records, nil
}

func (c *contest) withdrawals(open map[view.TaskJob]request) (jobs []schemas.Job) {
	for at, asked := range c.requested {
		if _, needed := open[at]; !needed && !c.Answered(at, asked.attempt) {
			jobs = append(jobs, schemas.Job{
				V: schemas.FormatVersion, Key: at.Key, Contest: c.name, Track: c.Track().Name, Task: at.Task, Build: asked.build, Withdrawn: true,
			})
		}
	}
	slices.SortFunc(jobs, func(a, b schemas.Job) int { return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Key, b.Key)) })
	return jobs
}
