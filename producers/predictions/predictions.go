// Package predictions publishes label files and prediction files as facts of
// the predictions track.
package predictions

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/predictevent"
	"github.com/scoreline/scoreline/internal/predictfile"
	"github.com/scoreline/scoreline/schemas"
)

// maxAboutBytes bounds each thing that is said about an entry.
const maxAboutBytes = 1000

// Define publishes the labels of one split of a task.
func Define(ctx context.Context, contest *inputs.Contest, blobs *blob.Store, task, split, metric string, labels *predictfile.Labels) error {
	hash, err := blobs.PutBytes(ctx, labels.Encode())
	if err != nil {
		return err
	}
	return contest.Put(ctx, schemas.Fact{Kind: predictevent.KindLabels, Task: task, Slot: predictevent.LabelsSlot(task, split)},
		predictevent.Labels{Split: split, Metric: metric, Blob: hash, Rows: labels.Len()})
}

// Check refuses what could never be an entry. What is wrong inside the file is
// found later, and is a verdict.
func Check(file string, about predictevent.About) error {
	switch info, err := os.Stat(file); {
	case err != nil:
		return err
	case info.IsDir():
		return inputs.Refusef("%s is a folder, not a prediction file", file)
	case info.Size() > predictfile.MaxPredictionBytes:
		return inputs.Refusef("%s is past the limit of %d MiB", filepath.Base(file), predictfile.MaxPredictionBytes>>20)
	}
	if max(len(about.Team), len(about.Model), len(about.Institution), len(about.Paper), len(about.Code)) > maxAboutBytes {
		return inputs.Refusef("a team, model, institution or link is past the limit of %d bytes", maxAboutBytes)
	}
	for _, link := range []string{about.Paper, about.Code} {
		if u, err := url.Parse(link); link != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http") {
			return inputs.Refusef("the link %q must start with https:// or http://", link)
		}
	}
	return nil
}

// Submit publishes an entrant's next entry, unless it is the same as the last.
// With no split, it takes dev, or test if the task has only that.
func Submit(ctx context.Context, contest *inputs.Contest, blobs *blob.Store, task, split, entrant, file string, about predictevent.About) (string, error) {
	defined := func(split string) bool { _, ok := contest.Current(predictevent.LabelsSlot(task, split)); return ok }
	if split == "" {
		split = map[bool]string{true: predictevent.Dev, false: predictevent.Test}[defined(predictevent.Dev)]
	}
	if !defined(split) {
		return "", inputs.Refusef("the task %s has no %s split", task, split)
	}
	if err := Check(file, about); err != nil {
		return "", err
	}
	hash, err := blobs.PutFile(ctx, file)
	if err != nil {
		return "", fmt.Errorf("store %s: %w", file, err)
	}
	slot := predictevent.EntrySlot(task, split, entrant)
	if held, err := inputs.Value[predictevent.Entry](contest, slot); err != nil || held.Blob == hash && (about == held.About || about == predictevent.About{}) {
		return split, err
	}
	return split, contest.Put(ctx, schemas.Fact{Kind: predictevent.KindEntry, Task: task, Entrant: entrant, Slot: slot},
		predictevent.Entry{Split: split, Blob: hash, File: filepath.Base(file), About: about})
}
