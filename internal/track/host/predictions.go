package host

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	predictionsevent "github.com/scoreline/scoreline/tracks/predictions/event"
	predictionsread "github.com/scoreline/scoreline/tracks/predictions/read"
)

// Predictions are the labels of one split of a task, with any prediction files for it.
type Predictions struct {
	Common
	// Labels and Files are paths.
	Labels string
	Files  []string
	// Those of these that are empty get their defaults.
	Metric, Task, Split, Entrant string
	About                        predictionsevent.About
}

// Predictions reads the labels, and checks that the files can be handed in.
func (h Host) Predictions(s Predictions) (*Input, error) {
	s.Task, s.Split = cmp.Or(s.Task, "main"), cmp.Or(s.Split, predictionsevent.Dev)
	if err := schemas.CheckName(s.Task); err != nil {
		return nil, publish.Usagef("--task %w", err)
	}
	if !slices.Contains([]string{"", predictionsevent.MetricAUROCF1, predictionsevent.MetricAccuracy}, s.Metric) || s.Split != predictionsevent.Dev && s.Split != predictionsevent.Test {
		return nil, publish.Usagef("the metric must be auroc-f1 or accuracy, and the split dev or test")
	}
	in, err := h.newInput(predictionsevent.Track, s.Common, nil)
	if err := cmp.Or(err, s.checkFiles()); err != nil {
		return nil, err
	}
	labels, err := predictionsread.ReadLabels(s.Labels)
	if err != nil {
		return nil, err
	}
	in.Split = s.Split
	ids := map[string]string{} // of each file's entry
	in.review = func(ctx context.Context, p *deployment.Pipeline, standings *schemas.Standings) error {
		return s.noteRejections(ctx, p, in, standings, ids)
	}
	in.publish = func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
		for _, split := range []string{s.Split, predictionsevent.Dev, predictionsevent.Test} {
			held, err := publish.Value[predictionsevent.Labels](contest, predictionsevent.LabelsSlot(s.Task, split))
			if s.Metric = cmp.Or(s.Metric, held.Metric); err != nil {
				return err
			}
		}
		if err := predictionsread.Define(ctx, contest, p.Blobs, s.Task, s.Split, cmp.Or(s.Metric, predictionsevent.MetricAUROCF1), labels); err != nil {
			return err
		}
		for _, file := range s.Files {
			receipt, err := predictionsread.Submit(ctx, contest, p.Blobs,
				predictionsread.File{Task: s.Task, Split: s.Split, Entrant: s.entrantOf(file), Path: file, About: s.About, Listed: true})
			if err != nil {
				return err
			}
			if ids[file] = receipt.ID; receipt.Superseded {
				h.tell("%s is still entry %s; what %s has handed in since stays", file, receipt.ID, s.entrantOf(file))
			}
		}
		return nil
	}
	return in.named(stem(s.Labels))
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (s Predictions) entrantOf(file string) string { return cmp.Or(s.Entrant, stem(file)) }

func (s Predictions) checkFiles() error {
	owners := map[string]string{}
	for _, file := range s.Files {
		entrant := s.entrantOf(file)
		if err := schemas.CheckName(entrant); err != nil {
			return publish.Usagef("the entrant of %s %w; give one with --entrant", file, err)
		}
		if other := cmp.Or(owners[entrant], file); other != file {
			return publish.Usagef("%s and %s are both %s's; hand in an entrant's entries one at a time", other, file, entrant)
		}
		if err := predictionsread.Check(file, s.About); err != nil {
			return err
		}
		owners[entrant] = file
	}
	return nil
}

// noteRejections reports the files that were rejected, and fails if all were.
func (s Predictions) noteRejections(ctx context.Context, p *deployment.Pipeline, in *Input, standings *schemas.Standings, ids map[string]string) error {
	tasks, err := p.Store.Tasks(ctx, in.Contest, standings, "")
	if err != nil {
		return err
	}
	entries := map[[2]string]schemas.Submission{}
	for sheet, entry := range clickhouse.Submissions(tasks) {
		if sheet.Task == s.Task {
			entries[[2]string{sheet.Entrant, entry.ID}] = entry
		}
	}
	for _, file := range s.Files {
		entry := entries[[2]string{s.entrantOf(file), ids[file]}]
		if entry.Verdict == predictionsevent.Rejected {
			in.Problems.Add("rejected "+s.entrantOf(file), errors.New(entry.Reason))
		}
		for _, warning := range entry.Evidence {
			in.host.warn("%s: %s", file, warning)
		}
	}
	if len(s.Files) > 0 && in.Problems.Count == len(s.Files) {
		return errors.New("no prediction file could be scored")
	}
	return nil
}
