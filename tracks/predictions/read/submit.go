package read

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
	"github.com/scoreline/scoreline/tracks/predictions/rules"
)

// File is a prediction file on its way to being an entry.
type File struct {
	// An empty Split means dev, or test if the task has only that.
	Task, Split, Entrant, Path string
	About                      event.About
	// Listed means that the organiser named it, beside the labels.
	Listed bool
}

// Receipt names the entry that holds a File.
type Receipt struct {
	Split, ID string
	// Superseded means that the entrant has handed in others since.
	Superseded bool
}

// Submit publishes an entrant's next entry, unless the file is a repeat.
func Submit(ctx context.Context, contest *publish.Contest, blobs *blob.Store, f File) (Receipt, error) {
	defined := func(split string) bool { _, ok := contest.Current(event.LabelsSlot(f.Task, split)); return ok }
	if f.Split == "" {
		f.Split = map[bool]string{true: event.Dev, false: event.Test}[defined(event.Dev)]
	}
	if !defined(f.Split) {
		return Receipt{}, publish.Refusef("the task %s has no %s split", f.Task, f.Split)
	}
	if err := Check(f.Path, f.About); err != nil {
		return Receipt{}, err
	}
	hash, err := blobs.PutFile(ctx, f.Path)
	if err != nil {
		return Receipt{}, fmt.Errorf("store %s: %w", f.Path, err)
	}
	entry := event.Entry{Split: f.Split, Blob: hash, File: filepath.Base(f.Path), About: f.About, Listed: f.Listed, JobVersion: event.CacheVersion}
	held := rules.Entries(contest.View.Facts(), f.Task, f.Split, f.Entrant)
	if at := repeated(held, entry); at >= 0 {
		r := Receipt{Split: f.Split, ID: strconv.Itoa(at + 1), Superseded: at+1 < len(held)}
		if r.Superseded {
			return r, nil
		} else if refused, err := mayResend(ctx, contest, f, held[at]); err != nil || !refused {
			return r, err
		}
	}
	fact := schemas.Fact{Kind: event.KindEntry, Task: f.Task, Entrant: f.Entrant, Slot: event.EntrySlot(f.Task, f.Split, f.Entrant)}
	entry.Number = len(held) + 1
	return Receipt{Split: f.Split, ID: strconv.Itoa(entry.Number)}, contest.Put(ctx, fact, entry)
}

// repeated returns the index of the entry that another one repeats, or -1. That is the last
// one or, for a listed file that has not changed, one that a hand-in came after.
func repeated(held grading.History[event.Entry], entry event.Entry) int {
	handedInSince := false
	for i, version := range slices.Backward(held) {
		old := version.Value
		same := old.Blob == entry.Blob && (entry.About == old.About || entry.About == event.About{})
		if same && (i == len(held)-1 || handedInSince) {
			return i
		} else if !entry.Listed || old.Listed && old.File == entry.File {
			break
		}
		handedInSince = handedInSince || !old.Listed
	}
	return -1
}

// mayResend reports whether the entrant's last entry might fare better now, in the run that is shown.
func mayResend(ctx context.Context, contest *publish.Contest, f File, last grading.Slot[event.Entry]) (bool, error) {
	plan, err := contest.View.Plan(contest.View.Shown())
	if err != nil || last.Value.JobVersion == event.CacheVersion && !rules.Caps(plan.RulesAt(last.Fact.Time), f.Split) {
		return false, err
	}
	if err := contest.Load(ctx); err != nil {
		return false, err
	}
	run := plan.Run
	run.Split, run.Jobs, run.Overrides = f.Split, contest.View.Jobs(f.Task, plan), grading.InForce(contest.View.Overrides(f.Task, f.Split))
	return rules.MayResend(contest.View.Facts(), f.Task, f.Entrant, run), nil
}
