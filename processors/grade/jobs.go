package grade

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// taskKey is one task's interest in a job. A task sees only the answers that
// were sent to it, so its grade never depends on what another has asked for.
type taskKey struct{ task, key string }

func (c *contest) addAnswer(fact schemas.Fact) error {
	var offered tracks.Slot[schemas.Answer]
	if err := offered.Offer(fact); err != nil {
		return err
	}
	if offered.Value.Key == "" || fact.Task == "" {
		return errors.New("an answer needs a task and a job's key")
	}
	at := taskKey{fact.Task, offered.Value.Key}
	if held := c.answers[at]; held == nil || stands(&offered, held) {
		c.answers[at] = &offered
	}
	c.invalidate(fact.Task)
	return nil
}

// stands reports whether a counts in place of b: the first verdict that is not
// errored, or else the last attempt.
func stands(a, b *tracks.Slot[schemas.Answer]) bool {
	errored := a.Value.Status == schemas.Errored
	if errored != (b.Value.Status == schemas.Errored) {
		return !errored
	}
	return cmp.Or(cmp.Compare(a.Value.Attempt, b.Value.Attempt),
		cmp.Compare(b.Fact.Time, a.Fact.Time), cmp.Compare(a.Fact.ID, b.Fact.ID)) > 0
}

// desk is the tracks.Jobs of one grading of one task.
type desk struct {
	*contest
	task    string
	rescore rescore

	asked  map[string]bool
	open   []schemas.Job
	counts schemas.JobCounts
	// problems has the first Problem of a blocked and of an errored job.
	problems map[tracks.State]string
}

func (c *contest) newDesk(task string, rescore rescore) *desk {
	return &desk{contest: c, task: task, rescore: rescore, asked: map[string]bool{}, problems: map[tracks.State]string{}}
}

func (d *desk) job(request tracks.Request) schemas.Job {
	spec, err := schemas.Marshal(request.Spec)
	if err != nil {
		panic(fmt.Errorf("encode a job of kind %s: %w", request.Kind, err))
	}
	redo := d.redo.Value
	job := schemas.Job{
		Kind: request.Kind, Spec: spec, Salt: redo.Salt + redo.Salts[d.task],
		Contest: d.name, Track: d.track.Name, Task: d.task, Attempt: redo.Attempt, Label: request.Label,
	}
	for _, id := range request.Submissions {
		job.Salt += redo.Salts[id]
	}
	job.Seal()
	held := d.answers[taskKey{d.task, job.Key}]
	if held != nil && !request.Moot && held.Fact.Time <= d.rescore.before && d.rescore.Picks(held.Value.Status, d.task, request.Entrants...) {
		job.Salt += d.rescore.salt
		job.Seal()
	}
	return job
}

func (d *desk) answer(job schemas.Job, blocked string) (answer tracks.Answer, cached bool) {
	held := d.answers[taskKey{d.task, job.Key}]
	switch {
	case held != nil && held.Value.Status != schemas.Errored:
		return tracks.Answer{State: tracks.Done, Key: job.Key, Passed: held.Value.Status == schemas.Passed, Outcome: held.Value.Outcome}, held.Value.Cached
	case blocked != "":
		return tracks.Answer{State: tracks.Blocked, Problem: blocked}, false
	case held != nil && held.Value.Attempt >= job.Attempt:
		return tracks.Answer{State: tracks.Errored, Problem: held.Value.Error}, false
	}
	return tracks.Answer{State: tracks.Open}, false
}

func (d *desk) Peek(request tracks.Request) tracks.Answer {
	answer, _ := d.answer(d.job(request), request.Blocked)
	return answer
}

func (d *desk) Ask(request tracks.Request) tracks.Answer {
	job := d.job(request)
	answer, cached := d.answer(job, request.Blocked)
	repeat := d.asked[job.Key]
	d.asked[job.Key] = true
	if answer.State == tracks.Done && (repeat || cached) {
		d.counts.Reused++
	}
	if repeat {
		return answer
	}
	switch answer.State {
	case tracks.Done:
		d.counts.Done++
	case tracks.Open:
		d.counts.Open++
		d.open = append(d.open, job)
	case tracks.Blocked:
		d.counts.Blocked++
	case tracks.Errored:
		d.counts.Errored++
	}
	d.problems[answer.State] = cmp.Or(d.problems[answer.State], answer.Problem)
	return answer
}

// warnings tell the organiser of the jobs that will not finish by themselves.
func (d *desk) warnings() []string {
	var warnings []string
	if n := d.counts.Blocked; n > 0 {
		warnings = append(warnings, fmt.Sprintf("task %s: %s cannot run: %s", d.task, jobs(n), indented(d.problems[tracks.Blocked])))
	}
	if n := d.counts.Errored; n > 0 {
		warnings = append(warnings, fmt.Sprintf("task %s: %s errored, which the same command again retries: %s", d.task, jobs(n), indented(d.problems[tracks.Errored])))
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

// request returns the records of the boards' open jobs that are not yet
// published, and notes that they now are.
func (c *contest) request(plans []plan, boards map[string]*board) ([]stream.Record, error) {
	var records []stream.Record
	requested := map[taskKey]int{}
	for _, p := range plans {
		for _, id := range slices.Sorted(maps.Keys(boards[p.name].tasks)) {
			for _, job := range boards[p.name].tasks[id].open {
				at := taskKey{id, job.Key}
				_, repeat := requested[at]
				if attempt, ok := c.requested[at]; repeat || ok && attempt == job.Attempt {
					continue
				}
				record, err := stream.Event(schemas.TopicJobs, job.Key, job.Key, &job)
				if err != nil {
					return nil, fmt.Errorf("task %s: job %q: %w", id, job.Label, err)
				}
				records, requested[at] = append(records, record), job.Attempt
			}
		}
	}
	maps.Copy(c.requested, requested)
	return records, nil
}
