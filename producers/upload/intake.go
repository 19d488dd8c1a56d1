// Package upload takes one submission for a contest of any track.
package upload

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
	labread "github.com/scoreline/scoreline/tracks/lab/read"
	predictionsevent "github.com/scoreline/scoreline/tracks/predictions/event"
	predictionsread "github.com/scoreline/scoreline/tracks/predictions/read"
	repairevent "github.com/scoreline/scoreline/tracks/repair/event"
	repairread "github.com/scoreline/scoreline/tracks/repair/read"
)

// Submission is what an entrant hands in.
type Submission struct {
	Entrant string
	// Task may be left out of a contest that has only one.
	Task string
	// Path is a file under the name that it was handed in by, or a lab's folder.
	Path string

	// Split and About are for predictions.
	Split string
	About predictionsevent.About

	// Replace puts a repair patch in place of the entrant's patch of the same name.
	Replace bool

	// Kind, Harness and Sanitizer are for a round. Kind is pov, patch or audit,
	// and is guessed from the file's name if empty.
	Kind, Harness, Sanitizer string
	// Organiser allows a file of audit lines, which can speak for any team.
	Organiser bool
}

// Receipt says where a submission's results will be.
type Receipt struct {
	Contest    string `json:"contest"`
	Task       string `json:"task"`
	Entrant    string `json:"entrant"`
	Submission string `json:"submission"`
	Split      string `json:"split,omitempty"`
	// Lines and Unusable count audit lines, which have no task, entrant or submission.
	Lines    int `json:"lines,omitempty"`
	Unusable int `json:"unusable,omitempty"`
}

// Take publishes a submission, and returns once it is durable. An
// inputs.RefusedError is the submitter's fault. Calls for one contest must not overlap.
// Handing the same thing in again retries the task's errored jobs.
func Take(ctx context.Context, log publish.Log, contest *publish.Contest, blobs *blob.Store, s Submission) (Receipt, error) {
	r, err := take(ctx, log, contest, blobs, s)
	if err != nil || contest.Changed() {
		return r, err
	}
	return r, contest.Retry(ctx, r.Task)
}

func take(ctx context.Context, log publish.Log, contest *publish.Contest, blobs *blob.Store, s Submission) (r Receipt, err error) {
	if contest.Track() == aixccevent.Track && s.kind() == kindAudit {
		return takeAuditLines(ctx, log, contest.Name(), s)
	}
	if err := schemas.CheckName(s.Entrant); err != nil {
		return r, publish.Refusef("the entrant %w", err)
	}
	r = Receipt{Contest: contest.Name(), Entrant: s.Entrant}
	switch contest.Track() {
	case aixccevent.Track:
		return takeForRound(ctx, log, contest, blobs, s)
	case labevent.Track:
		if r.Task, err = pickTask(contest.Name(), contest.Tasks(labevent.KindAssignment), s.Task); err == nil {
			r.Entrant, r.Submission, err = takeWork(ctx, contest, blobs, r.Task, s)
		}
	case predictionsevent.Track:
		if r.Task, err = pickTask(contest.Name(), contest.Tasks(predictionsevent.KindLabels), s.Task); err == nil {
			r.Split, r.Submission, err = takePredictions(ctx, contest, blobs, r.Task, s)
		}
	case repairevent.Track:
		if r.Task, err = pickTask(contest.Name(), contest.Tasks(repairevent.KindBug), s.Task); err == nil {
			r.Submission, err = takePatch(ctx, contest, blobs, r.Task, s)
		}
	default:
		err = publish.Refusef("a contest of the %s track takes no submissions", contest.Track())
	}
	return r, err
}

// takeWork returns the student and version that the roster puts the work under.
func takeWork(ctx context.Context, contest *publish.Contest, blobs *blob.Store, task string, s Submission) (student, version string, err error) {
	members, err := labread.MembersOf(contest, nil)
	switch {
	case err != nil:
		return "", "", err
	case s.Organiser && !members.Has(s.Entrant):
		return "", "", members.Check(s.Entrant)
	case !members.Has(s.Entrant): // who is not to learn a classmate's name
		return "", "", publish.Refusef("%q is not on the roster; ask the instructor", s.Entrant)
	}
	taken, err := labread.Submit(ctx, contest, blobs, task, s.Entrant, s.Path)
	return taken.Entrant, taken.ID, err
}

func takePredictions(ctx context.Context, contest *publish.Contest, blobs *blob.Store, task string, s Submission) (split, id string, err error) {
	file := predictionsread.File{Task: task, Split: strings.ToLower(s.Split), Entrant: s.Entrant, Path: s.Path, About: s.About}
	receipt, err := predictionsread.Submit(ctx, contest, blobs, file)
	return receipt.Split, receipt.ID, err
}

func takePatch(ctx context.Context, contest *publish.Contest, blobs *blob.Store, task string, s Submission) (name string, err error) {
	file, err := os.Open(s.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, repairread.MaxPatchBytes+1)) // Submit refuses the byte too many
	if err != nil {
		return "", err
	}
	return repairread.Submit(ctx, contest, blobs, repairread.HandIn{Task: task, Tool: s.Entrant, Name: filepath.Base(s.Path), Content: content, Replace: s.Replace})
}

// pickTask finds the task that a submitter means among a contest's.
func pickTask(contest string, tasks []string, wanted string) (string, error) {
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
