package view

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// TaskJob is one task's interest in a job. A task sees only the answers that
// were sent to it, so its grade never depends on what another has asked for.
type TaskJob struct{ Task, Key string }

func (v *View) addAnswer(fact schemas.Fact) error {
	var offered grading.Slot[schemas.Answer]
	if err := offered.Offer(fact); err != nil {
		return err
	}
	if offered.Value.Key == "" || fact.Task == "" {
		return errors.New("an answer needs a task and a job's key")
	}
	at := TaskJob{fact.Task, offered.Value.Key}
	if held := v.answers[at]; held == nil || stands(&offered, held) {
		v.answers[at] = &offered
	}
	return nil
}

// stands reports whether a counts in place of b: the first verdict that is not
// errored, or else the last attempt.
func stands(a, b *grading.Slot[schemas.Answer]) bool {
	errored := a.Value.Status == schemas.Errored
	if errored != (b.Value.Status == schemas.Errored) {
		return !errored
	}
	return cmp.Or(cmp.Compare(a.Value.Attempt, b.Value.Attempt),
		cmp.Compare(b.Fact.Time, a.Fact.Time), cmp.Compare(a.Fact.ID, b.Fact.ID)) > 0
}

// Attempt counts how often all errored jobs have been asked for again.
func (v *View) Attempt() int { return v.redo.Value.Attempt + v.retry.Value.Attempt }

// Answered reports whether an attempt at a job has ended.
func (v *View) Answered(job TaskJob, attempt int) bool {
	held := v.answers[job]
	return held != nil && (held.Value.Status != schemas.Errored || held.Value.Attempt >= attempt)
}

// Jobs is the tracks.Jobs of one grading of one task.
type Jobs struct {
	view *View
	task string
	plan Plan
	// consulted has the key of every answer that was looked for.
	consulted []string

	Tally
	// Stuck has the blocked and errored jobs.
	Stuck []Unfinished
}

// Unfinished is a job that a score waits for.
type Unfinished struct {
	schemas.Job
	State grading.State
	// Problem says why it is blocked or errored.
	Problem string
}

// Tally is what a grading has asked for.
type Tally struct {
	// Open has those that were asked for and lack an answer.
	Open   []schemas.Job
	Counts schemas.JobCounts
	// Needs has each job's part in Counts, by key.
	Needs map[string]schemas.JobCounts
	// Problems has the first Problem of a blocked and of an errored job.
	Problems map[grading.State]string
}

// Jobs answers a track from the verdicts that the contest has.
func (v *View) Jobs(task string, plan Plan) *Jobs {
	return &Jobs{view: v, task: task, plan: plan, Tally: Tally{Needs: map[string]schemas.JobCounts{}, Problems: map[grading.State]string{}}}
}

func (j *Jobs) job(request grading.Request) schemas.Job {
	spec, err := schemas.Marshal(request.Spec)
	if err != nil {
		panic(fmt.Errorf("encode a job of kind %s: %w", request.Kind, err))
	}
	redo := j.view.redo.Value
	job := schemas.Job{
		Kind: request.Kind, Spec: spec, Salt: redo.Salt + redo.Salts[j.task],
		Contest: j.view.name, Track: j.view.track.Name, Task: j.task, Attempt: j.view.Attempt(), Label: request.Label,
		Build: request.Build,
	}
	if len(request.Entrants) > 0 {
		job.Entrant = request.Entrants[0]
	}
	for _, id := range request.Submissions {
		job.Salt += redo.Salts[id]
	}
	job.Seal()
	j.consulted = append(j.consulted, job.Key)
	held := j.view.answers[TaskJob{j.task, job.Key}]
	if held != nil && !request.Moot && held.Fact.Time <= j.plan.asked && j.plan.Rescore.Picks(held.Value.Status, j.task, request.Entrants...) {
		job.Salt += j.plan.salt
		job.Seal()
		j.consulted = append(j.consulted, job.Key)
	}
	job.Attempt += j.view.retry.Value.Attempts[job.Key]
	return job
}

func (j *Jobs) answer(job schemas.Job, blocked string) (answer grading.Answer, cached bool) {
	held := j.view.answers[TaskJob{j.task, job.Key}]
	switch {
	case held != nil && held.Value.Status != schemas.Errored:
		return grading.Answer{State: grading.Done, Key: job.Key, Passed: held.Value.Status == schemas.Passed, Outcome: held.Value.Outcome}, held.Value.Cached
	case blocked != "":
		return grading.Answer{State: grading.Blocked, Problem: blocked}, false
	case held != nil && held.Value.Attempt >= job.Attempt:
		return grading.Answer{State: grading.Errored, Problem: held.Value.Error}, false
	}
	return grading.Answer{State: grading.Open}, false
}

// Peek returns the answer so far.
func (j *Jobs) Peek(request grading.Request) grading.Answer {
	answer, _ := j.answer(j.job(request), request.Blocked)
	return answer
}

// Ask is Peek, and notes that the job is needed.
func (j *Jobs) Ask(request grading.Request) grading.Answer {
	job := j.job(request)
	answer, cached := j.answer(job, request.Blocked)
	need, repeat := j.Needs[job.Key]
	var more schemas.JobCounts
	if answer.State == grading.Done && (repeat || cached) {
		more.Reused = 1
	}
	if !repeat {
		switch answer.State {
		case grading.Done:
			more.Done = 1
		case grading.Open:
			more.Open = 1
			j.Open = append(j.Open, job)
		case grading.Blocked:
			more.Blocked = 1
			j.Stuck = append(j.Stuck, Unfinished{job, answer.State, answer.Problem})
		case grading.Errored:
			more.Errored = 1
			j.Stuck = append(j.Stuck, Unfinished{job, answer.State, answer.Problem})
		}
		j.Problems[answer.State] = cmp.Or(j.Problems[answer.State], answer.Problem)
	}
	need.Add(more)
	j.Counts.Add(more)
	j.Needs[job.Key] = need
	return answer
}
