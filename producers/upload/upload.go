// Package upload takes one submission for a contest of any track.
package upload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Submission is what an entrant hands in.
type Submission struct {
	Entrant string
	// Task may be left out of a contest that has only one.
	Task string
	// Path is a file under the name that it was handed in by, or a lab's folder.
	Path string

	// Fields has the values of the track's own, by name.
	Fields map[string]string
	// Organiser allows a file of audit lines, which can speak for any team.
	Organiser bool
}

// Field is a flag of `submit`, and a field of the API's form.
type Field struct {
	Name, Usage string
	// Switch makes its value "true" or "". Choices, if any, are all the values that it may have.
	Switch  bool
	Choices []string
}

// Parse checks a value, and spells it in one way.
func (f Field) Parse(text string) (string, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case f.Switch && slices.Contains([]string{"true", "t", "1", "yes", "on"}, word):
		return "true", nil
	case f.Switch && slices.Contains([]string{"false", "f", "0", "no", "off"}, word), word == "":
		return "", nil
	case f.Switch:
		return "", errors.New("choose true or false")
	case f.Choices == nil:
		return text, nil
	case !slices.Contains(f.Choices, word):
		return "", fmt.Errorf("choose from %s", strings.Join(f.Choices, ", "))
	}
	return word, nil
}

// Target is where a submission goes.
type Target struct {
	Log     publish.Log
	Contest *publish.Contest
	Blobs   *blob.Store
}

// Receipt checks the entrant, and picks the task among those that have a slot of a kind. The track adds the rest.
func (t Target) Receipt(s Submission, taskKind string) (r Receipt, err error) {
	if err := schemas.CheckName(s.Entrant); err != nil {
		return r, publish.Refusef("the entrant %w", err)
	}
	r = Receipt{Contest: t.Contest.Name(), Entrant: s.Entrant}
	r.Task, err = PickTask(r.Contest, t.Contest.Tasks(taskKind), s.Task)
	return r, err
}

// Taker is how a track takes submissions. The zero value takes none.
type Taker struct {
	Fields []Field
	Take   func(context.Context, Target, Submission) (Receipt, error)
	// Terms may be left out. Every task is then offered, with no deadline or quota.
	Terms func(context.Context, Target, Enquiry) ([]Terms, error)
}

// Receive publishes a submission, and returns once it is durable. A publish.RefusedError is the
// submitter's fault. Calls for one contest must not overlap. A repeat retries the task's errored jobs.
func (t Taker) Receive(ctx context.Context, to Target, s Submission) (Receipt, error) {
	if t.Take == nil {
		return Receipt{}, publish.Refusef("a contest of the %s track takes no submissions", to.Contest.Track())
	}
	r, err := t.Take(ctx, to, s)
	if err != nil || to.Contest.Changed() {
		return r, err
	}
	r.Repeat = r.Submission != ""
	return r, to.Contest.Retry(ctx, r.Task)
}

// Receipt says where a submission's results will be.
type Receipt struct {
	Contest    string `json:"contest"`
	Task       string `json:"task"`
	Entrant    string `json:"entrant"`
	Submission string `json:"submission"`
	Split      string `json:"split,omitempty"`
	// Repeat means that it was there already. The API says so in a header, so that a retry gets the same body.
	Repeat bool `json:"-"`
	// Lines and Unusable count audit lines, which have no task, entrant or submission.
	Lines    int `json:"lines,omitempty"`
	Unusable int `json:"unusable,omitempty"`
}

// PickTask finds the task that a submitter means among a contest's.
func PickTask(contest string, tasks []string, wanted string) (string, error) {
	choices := strings.Join(tasks[:min(len(tasks), 12)], ", ")
	switch alike := slices.IndexFunc(tasks, func(task string) bool { return strings.EqualFold(task, wanted) }); {
	case slices.Contains(tasks, wanted):
		return wanted, nil
	case alike >= 0:
		return tasks[alike], nil
	case wanted == "" && len(tasks) == 1:
		return tasks[0], nil
	case wanted == "":
		return "", publish.Refusef("name a task of %s, such as: %s", contest, choices)
	}
	return "", publish.Refusef("%s has no task %q; it has: %s", contest, wanted, choices)
}
