package read

import (
	"context"
	"net/url"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// maxAboutBytes bounds each thing that is said about an entry.
const maxAboutBytes = 1000

// Define publishes the labels of one split of a task.
func Define(ctx context.Context, contest *publish.Contest, blobs *blob.Store, task, split, metric string, labels *Labels) error {
	hash, err := blobs.PutBytes(ctx, labels.Encode())
	if err != nil {
		return err
	}
	return contest.Put(ctx, schemas.Fact{Kind: event.KindLabels, Task: task, Slot: event.LabelsSlot(task, split)},
		event.Labels{Split: split, Metric: metric, Blob: hash, Rows: labels.Len()})
}

// Check refuses what could never be an entry. What is wrong inside the file is
// found later, and is a verdict.
func Check(file string, about event.About) error {
	switch info, err := os.Stat(file); {
	case err != nil:
		return err
	case info.IsDir():
		return publish.Refusef("%s is a folder, not a prediction file", file)
	case info.Size() > maxFileBytes:
		return publish.Refusef("%s is past the limit of %d MiB", filepath.Base(file), maxFileBytes>>20)
	}
	if max(len(about.Team), len(about.Model), len(about.Institution), len(about.Paper), len(about.Code)) > maxAboutBytes {
		return publish.Refusef("a team, model, institution or link is past the limit of %d bytes", maxAboutBytes)
	}
	for _, link := range []string{about.Paper, about.Code} {
		if u, err := url.Parse(link); link != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http") {
			return publish.Refusef("the link %q must start with https:// or http://", link)
		}
	}
	return nil
}
