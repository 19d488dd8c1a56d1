package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/internal/predictevent"
	"github.com/scoreline/scoreline/internal/predictfile"
	predictionstrack "github.com/scoreline/scoreline/processors/tracks/predictions"
	"github.com/scoreline/scoreline/producers/predictions"
	"github.com/scoreline/scoreline/schemas"
)

func declareEntryFlags(flags *pflag.FlagSet, split *string, about *predictevent.About) {
	choice(flags, split, "split", "the `dev|test` split (default: dev)", predictevent.Dev, predictevent.Test)
	flags.StringVar(&about.Team, "team", "", "`name` of the team, if it is not the entrant's")
	flags.StringVar(&about.Model, "model", "", "`name` of the model")
	flags.StringVar(&about.Institution, "institution", "", "`name` of the institution")
	flags.StringVar(&about.Paper, "paper", "", "`URL` of the paper")
	flags.StringVar(&about.Code, "code", "", "`URL` of the code")
}

// predictionsScoring is `score predictions`.
type predictionsScoring struct {
	*scoring
	metric, task, entrant string
	about                 predictevent.About
}

func (a *app) scorePredictions() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predictions LABELS [PREDICTIONS...]",
		Short: "Score prediction files against hidden labels",
		Long: `Score prediction files against hidden labels. LABELS is a CSV or Parquet file with
the columns id and label. Each line of a prediction file has an id and a value.`,
		Example: "  scoreline score predictions examples/predictions/labels.csv examples/predictions/*.txt",
		Args:    operands,
	}
	s, flags := &predictionsScoring{scoring: a.newScoring(cmd, predictionstrack.Track(), "the label file's name")}, cmd.Flags()
	choice(flags, &s.metric, "metric", "score by `auroc-f1|accuracy` (default: the task's so far, or auroc-f1)", predictevent.MetricAUROCF1, predictevent.MetricAccuracy)
	flags.StringVar(&s.task, "task", "main", "`name` of the task")
	flags.StringVar(&s.entrant, "entrant", "", "`name` of the entrant (default: the prediction file's, without its extension)")
	declareEntryFlags(flags, &s.split, &s.about)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return s.score(cmd.Context(), paths[0], paths[1:]) }
	return cmd
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (s *predictionsScoring) entrantOf(file string) string { return cmp.Or(s.entrant, stem(file)) }

func (s *predictionsScoring) checkFiles(files []string) error {
	owners := map[string]string{}
	for _, file := range files {
		entrant := s.entrantOf(file)
		if err := schemas.CheckName(entrant); err != nil {
			return usagef("the entrant of %s %w; give one with --entrant", file, err)
		}
		if other := cmp.Or(owners[entrant], file); other != file {
			return usagef("%s and %s are both %s's; hand in an entrant's entries one at a time", other, file, entrant)
		}
		if err := predictions.Check(file, s.about); err != nil {
			return err
		}
		owners[entrant] = file
	}
	return nil
}

func (s *predictionsScoring) score(ctx context.Context, labelFile string, files []string) error {
	if err := schemas.CheckName(s.task); err != nil {
		return usagef("--task %w", err)
	}
	if err := cmp.Or(s.readRules(map[string]string{}), s.checkFiles(files)); err != nil {
		return err
	}
	labels, err := predictfile.ReadLabels(labelFile)
	if err != nil {
		return err
	}
	s.contest, s.split = cmp.Or(s.contest, stem(labelFile)), cmp.Or(s.split, predictevent.Dev)
	s.review = func(ctx context.Context, p *pipeline.Pipeline) error { return s.noteRejections(ctx, p, files) }
	return s.run(ctx, func(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
		for _, split := range []string{s.split, predictevent.Dev, predictevent.Test} {
			held, err := inputs.Value[predictevent.Labels](contest, predictevent.LabelsSlot(s.task, split))
			if s.metric = cmp.Or(s.metric, held.Metric); err != nil {
				return err
			}
		}
		metric := cmp.Or(s.metric, predictevent.MetricAUROCF1)
		if err := predictions.Define(ctx, contest, p.Blobs, s.task, s.split, metric, labels); err != nil {
			return err
		}
		for _, file := range files {
			if _, err := predictions.Submit(ctx, contest, p.Blobs, s.task, s.split, s.entrantOf(file), file, s.about); err != nil {
				return err
			}
		}
		return nil
	})
}

// noteRejections reports this command's files that were rejected, and fails if all were.
func (s *predictionsScoring) noteRejections(ctx context.Context, p *pipeline.Pipeline, files []string) error {
	_, tasks, err := (&selection{contest: s.contest, run: schemas.MainRun, split: s.split, task: s.task}).load(ctx, p)
	if err != nil {
		return err
	}
	last := map[string]schemas.Submission{}
	for _, sheet := range tasks[0].Sheets {
		last[sheet.Entrant] = sheet.Submissions[len(sheet.Submissions)-1]
	}
	for _, file := range files {
		entry := last[s.entrantOf(file)]
		if entry.Verdict == predictevent.Rejected {
			s.problems.Add("rejected "+s.entrantOf(file), fmt.Errorf("%s", entry.Reason))
		}
		for _, warning := range entry.Evidence {
			s.warn("%s: %s", file, warning)
		}
	}
	if len(files) > 0 && s.problems.Count == len(files) {
		return fmt.Errorf("no prediction file could be scored")
	}
	return nil
}
