// Package predictions publishes label files and prediction files as facts of
// the predictions track.
package predictions

import (
	"context"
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
