package predictions

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
	"github.com/scoreline/scoreline/tracks/predictions/read"
)

// Input is the labels of one split of a task, with any prediction files for it.
type Input struct {
	host.Common
	// Labels and Files are paths.
	Labels string
	Files  []string
	// Those of these that are empty get their defaults.
	Metric, Task, Split, Entrant string
	About                        event.About
}

// Read reads the labels, and checks that the files can be handed in.
func (s Input) Read(_ context.Context, h host.Host) (*host.Batch, error) {
	s.Task, s.Split = cmp.Or(s.Task, "main"), cmp.Or(s.Split, event.Dev)
	if err := schemas.CheckName(s.Task); err != nil {
		return nil, publish.Usagef("--task %w", err)
	}
	if !slices.Contains([]string{"", event.MetricAUROCF1, event.MetricAccuracy}, s.Metric) || s.Split != event.Dev && s.Split != event.Test {
		return nil, publish.Usagef("the metric must be auroc-f1 or accuracy, and the split dev or test")
	}
	in, err := h.NewBatch(event.Track, s.Common, nil)
	if err := cmp.Or(err, s.checkFiles()); err != nil {
		return nil, err
	}
	labels, err := read.LoadLabels(s.Labels)
	if err != nil {
		return nil, err
	}
	in.Split = s.Split
	ids := map[string]string{} // of each file's entry
	in.Reviewer = func(ctx context.Context, p *deployment.Pipeline, standings *schemas.Standings) error {
		return s.noteRejections(ctx, h, p, in, standings, ids)
	}
	in.Publisher = func(ctx context.Context, p *deployment.Topics, contest *publish.Contest) error {
		for _, split := range []string{s.Split, event.Dev, event.Test} {
			held, err := publish.Value[event.Labels](contest, event.LabelsSlot(s.Task, split))
			if s.Metric = cmp.Or(s.Metric, held.Metric); err != nil {
				return err
			}
		}
		if err := read.Define(ctx, contest, p.Blobs, s.Task, s.Split, cmp.Or(s.Metric, event.MetricAUROCF1), labels); err != nil {
			return err
		}
		for _, file := range s.Files {
			receipt, err := read.Submit(ctx, contest, p.Blobs,
				read.File{Task: s.Task, Split: s.Split, Entrant: s.entrantOf(file), Path: file, About: s.About, Listed: true})
			if err != nil {
				return err
			}
			if ids[file] = receipt.ID; receipt.Superseded {
				h.Tell("%s is still entry %s; what %s has handed in since stays", file, receipt.ID, s.entrantOf(file))
			}
		}
		return nil
	}
	return in.Named(stem(s.Labels))
}

// extension matches a file's, with that of the table inside if it is packed.
var extension = regexp.MustCompile(`(?i)\.(csv|tsv|txt|parquet)\.(gz|zip)$|\.[^.]*$`)

func stem(path string) string { return extension.ReplaceAllString(filepath.Base(path), "") }

func (s Input) entrantOf(file string) string { return cmp.Or(s.Entrant, stem(file)) }

func (s Input) checkFiles() error {
	owners := map[string]string{}
	for _, file := range s.Files {
		entrant := s.entrantOf(file)
		if err := schemas.CheckName(entrant); err != nil {
			return publish.Usagef("the entrant of %s %w; give one with --entrant", file, err)
		}
		if other := cmp.Or(owners[entrant], file); other != file {
			return publish.Usagef("%s and %s are both %s's; hand in an entrant's entries one at a time", other, file, entrant)
		}
		if err := read.Check(file, s.About); err != nil {
			return err
		}
		owners[entrant] = file
	}
	return nil
}

// noteRejections reports the files that were rejected, and fails if all were.
func (s Input) noteRejections(ctx context.Context, h host.Host, p *deployment.Pipeline, in *host.Batch, standings *schemas.Standings, ids map[string]string) error {
	tasks, err := p.Store.Tasks(ctx, in.Contest, standings, "")
	if err != nil {
		return err
	}
	entries := map[[2]string]schemas.Submission{}
	for sheet, entry := range schemas.Submissions(tasks) {
		if sheet.Task == s.Task {
			entries[[2]string{sheet.Entrant, entry.ID}] = entry
		}
	}
	for _, file := range s.Files {
		entry := entries[[2]string{s.entrantOf(file), ids[file]}]
		if entry.Verdict == schemas.VerdictRejected {
			in.Problems.Add("rejected "+s.entrantOf(file), errors.New(entry.Reason))
		}
		for _, warning := range entry.Evidence {
			h.Warn("%s: %s", file, warning)
		}
	}
	if len(s.Files) > 0 && in.Problems.Count == len(s.Files) {
		return errors.New("no prediction file could be scored")
	}
	return nil
}
