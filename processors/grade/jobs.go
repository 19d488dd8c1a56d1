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
func jobWarnings(task string, asked view.Tally) []string {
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

// otherJobs are those of one task that main does not need, and another board does.
type otherJobs struct {
	needs  map[string]schemas.JobCounts // by key
	counts schemas.JobCounts
}

// countJobs counts main's jobs, and those that only other boards need.
func (c *contest) countJobs(plans []plan, boards map[string]*board) (counts schemas.JobCounts) {
	main, others := boards[schemas.MainRun].tasks, map[string][]*gradedTask{}
	for _, task := range main {
		counts.Add(task.jobs.Counts)
	}
	for _, p := range plans {
		if p.name == schemas.MainRun {
			continue
		}
		for id, task := range boards[p.name].tasks {
			others[id] = append(others[id], task)
		}
	}
	held := c.otherJobs
	c.otherJobs = map[string]*otherJobs{}
	for id, tasks := range others {
		c.otherJobs[id] = recount(held[id], cmp.Or(main[id], &gradedTask{}), tasks)
		counts.Add(c.otherJobs[id].counts)
	}
	return counts
}

// recount brings o, which may be nil, up to date with the last grading.
func recount(o *otherJobs, main *gradedTask, others []*gradedTask) *otherJobs {
	keys := slices.Clone(main.touched)
	whole := o == nil || main.whole || slices.ContainsFunc(others, func(t *gradedTask) bool { return t.whole })
	if whole {
		o = &otherJobs{needs: map[string]schemas.JobCounts{}}
	}
	for _, task := range others {
		if keys = append(keys, task.touched...); whole {
			keys = slices.AppendSeq(keys, maps.Keys(task.jobs.Needs))
		}
	}
	for _, key := range keys {
		o.counts.Add(o.needs[key].Negated())
		delete(o.needs, key)
		needs := func(t *gradedTask) bool { _, ok := t.jobs.Needs[key]; return ok }
		if first := slices.IndexFunc(others, needs); first >= 0 && !needs(main) {
			o.needs[key] = others[first].jobs.Needs[key]
			o.counts.Add(o.needs[key])
		}
	}
	return o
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
			for _, job := range boards[p.name].tasks[id].jobs.Open {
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
