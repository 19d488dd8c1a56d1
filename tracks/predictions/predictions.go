// Package predictions is the track of ML leaderboards.
package predictions

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/tracks/predictions/event"
	"github.com/scoreline/scoreline/tracks/predictions/judge"
	"github.com/scoreline/scoreline/tracks/predictions/read"
	"github.com/scoreline/scoreline/tracks/predictions/rules"
	"github.com/scoreline/scoreline/tracks/predictions/web"
)

// New returns the track.
func New() track.Track {
	return track.Track{
		Spec:       rules.Spec(),
		Evaluators: []evaluator.Evaluator{judge.Evaluator()},
		Commands:   func(con *console.Console) []*cobra.Command { return []*cobra.Command{scorePredictions(con)} },
		Uploads:    upload.Taker{Fields: fields, Take: take, Terms: terms},
		Presenter:  live.Presenter{Charts: charts},
		Web:        dashboard.Web{Files: web.Files},
	}
}

var fields = []upload.Field{
	{Name: "split", Usage: "the `dev|test` split (default: dev)", Choices: []string{event.Dev, event.Test}},
	{Name: "team", Usage: "`name` of the team, if it is not the entrant's"},
	{Name: "model", Usage: "`name` of the model"},
	{Name: "institution", Usage: "`name` of the institution"},
	{Name: "paper", Usage: "`URL` of the paper"},
	{Name: "code", Usage: "`URL` of the code"},
}

func aboutOf(entry map[string]string) event.About {
	return event.About{Team: entry["team"], Model: entry["model"], Institution: entry["institution"], Paper: entry["paper"], Code: entry["code"]}
}

func take(ctx context.Context, to upload.Target, s upload.Submission) (upload.Receipt, error) {
	r, err := to.Receipt(s, event.KindLabels)
	if err != nil {
		return r, err
	}
	taken, err := read.Submit(ctx, to.Contest, to.Blobs, read.File{Task: r.Task, Split: s.Fields["split"], Entrant: s.Entrant, Path: s.Path, About: aboutOf(s.Fields)})
	r.Split, r.Submission = taken.Split, taken.ID
	return r, err
}

func scorePredictions(con *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predictions LABELS [PREDICTIONS...]",
		Short: "Score prediction files against hidden labels",
		Long: `Score prediction files against hidden labels. LABELS is a CSV or Parquet file with
the columns id and label. Each row of a prediction file has an id and a value.
Either may be text or Parquet, and may be packed with gzip or alone in a zip.`,
		Example: "  scoreline score predictions examples/predictions/labels.csv examples/predictions/*.txt",
		Args:    console.Operands,
	}
	var p Input
	s, flags := con.NewScorer(cmd, &p.Common, "the label file's name"), cmd.Flags()
	console.Choice(flags, &p.Metric, "metric", "score by `auroc-f1|accuracy` (default: the task's so far, or auroc-f1)", event.MetricAUROCF1, event.MetricAccuracy)
	flags.StringVar(&p.Task, "task", "main", "`name` of the task")
	flags.StringVar(&p.Entrant, "entrant", "", "`name` of the entrant (default: the prediction file's, without its extension)")
	entry := map[string]string{}
	console.DeclareFields(flags, fields, entry)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		p.Split, p.About = entry["split"], aboutOf(entry)
		p.Labels, p.Files = paths[0], paths[1:]
		return s.Run(cmd.Context(), &p)
	}
	return cmd
}
