package grading

import (
	"encoding/json"
	"fmt"

	"github.com/scoreline/scoreline/schemas"
)

// Jobs is how a track gets what takes evaluating. An answer that is not there
// yet comes as a new fact, and the task is then graded again, so a track asks in
// waves simply by asking for what the answers so far make necessary.
type Jobs interface {
	// Ask returns the answer so far, and has the job run if there is none.
	Ask(Request) Answer
	// Peek returns the answer so far, and has nothing run.
	Peek(Request) Answer
}

// Recall is Jobs.Peek for a job that no score rests on.
func (r Run) Recall(request Request) Answer {
	request.Moot = true
	return r.Jobs.Peek(request)
}

// Request describes a job.
type Request struct {
	// Kind names the evaluator. Spec, as JSON, must hold all that decides the
	// outcome and nothing else: equal requests share one evaluation.
	Kind string
	Spec any
	// Label describes the job to people.
	Label string
	// Entrants and Submissions are those that the job concerns, by id, so that an
	// organiser can pick jobs to run again. The first entrant is charged its time.
	Entrants, Submissions []string
	// Build is a hash in Spec that jobs which use one build have in common, if there is any.
	Build string
	// Moot means that no score rests on the answer, so no run needs it evaluated again.
	Moot bool
	// Blocked says why the job cannot run, if so. It is then not published.
	Blocked string
}

// State says how far a job has come.
type State int

// The states.
const (
	Open State = iota
	Blocked
	Errored
	Done
)

// Answer is what is known of a job.
type Answer struct {
	State State
	// Key is the job's, once it is Done.
	Key string
	// Passed and Outcome are set once it is Done.
	Passed  bool
	Outcome json.RawMessage
	// Problem says why it is Blocked or Errored.
	Problem string
}

// Decode reads the outcome of a job that is Done. It panics on one that does
// not fit, which the grader reports as a fault of ours.
func Decode[T any](answer Answer) T {
	var outcome T
	if err := schemas.Unmarshal(answer.Outcome, &outcome); err != nil {
		panic(fmt.Errorf("a job's outcome: %w", err))
	}
	return outcome
}

// Unfinished gives the verdict and reason for a submission that waits for this
// job, which what names: "its build", say.
func (a Answer) Unfinished(what string) (verdict, reason string) {
	switch a.State {
	case Errored:
		return schemas.VerdictErrored, fmt.Sprintf("%s could not be evaluated, through no fault of the entrant's: %s", what, a.Problem)
	case Blocked:
		return schemas.VerdictPending, fmt.Sprintf("%s cannot be evaluated yet: %s", what, a.Problem)
	default:
		return schemas.VerdictPending, what + " is waiting to be evaluated"
	}
}
