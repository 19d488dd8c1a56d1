package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/track/host"
	predictionsevent "github.com/scoreline/scoreline/tracks/predictions/event"
)

func declareEntryFlags(flags *pflag.FlagSet, split *string, about *predictionsevent.About) {
	choice(flags, split, "split", "the `dev|test` split (default: dev)", predictionsevent.Dev, predictionsevent.Test)
	flags.StringVar(&about.Team, "team", "", "`name` of the team, if it is not the entrant's")
	flags.StringVar(&about.Model, "model", "", "`name` of the model")
	flags.StringVar(&about.Institution, "institution", "", "`name` of the institution")
	flags.StringVar(&about.Paper, "paper", "", "`URL` of the paper")
	flags.StringVar(&about.Code, "code", "", "`URL` of the code")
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
	var p host.Predictions
	s, flags := a.newScorer(cmd, &p.Common, "the label file's name"), cmd.Flags()
	choice(flags, &p.Metric, "metric", "score by `auroc-f1|accuracy` (default: the task's so far, or auroc-f1)", predictionsevent.MetricAUROCF1, predictionsevent.MetricAccuracy)
	flags.StringVar(&p.Task, "task", "main", "`name` of the task")
	flags.StringVar(&p.Entrant, "entrant", "", "`name` of the entrant (default: the prediction file's, without its extension)")
	declareEntryFlags(flags, &p.Split, &p.About)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		p.Labels, p.Files = paths[0], paths[1:]
		return s.run(cmd.Context(), func(h host.Host) (*host.Input, error) { return h.Predictions(p) })
	}
	return cmd
}
