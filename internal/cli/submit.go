package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	predictionsevent "github.com/scoreline/scoreline/tracks/predictions/event"
)

func (a *app) submit() *cobra.Command {
	s := upload.Submission{Organiser: true} // whoever holds the data folder is one
	cmd := &cobra.Command{
		Use: "submit CONTEST PATH", Short: "Hand in one submission, and print its verdict", Args: operands,
		Example: "  scoreline submit d2a scores.txt --entrant bert --task trace --split test",
	}
	cmd.Flags().StringVar(&s.Entrant, "entrant", "", "`name` of the entrant")
	cmd.Flags().StringVar(&s.Task, "task", "", "`name` of the task, if the contest has several")
	cmd.Flags().StringVar(&s.Kind, "kind", "", "`pov|patch`, for an AIxCC round (default: patch for a .diff or .patch file, else pov)")
	cmd.Flags().StringVar(&s.Harness, "harness", "", "`name` of the harness that a PoV crashes")
	cmd.Flags().StringVar(&s.Sanitizer, "sanitizer", "", "`name` of the sanitizer that a PoV trips (default: address)")
	cmd.Flags().BoolVar(&s.Replace, "replace", false, "put a repair patch in place of the entrant's patch of the same file name")
	declareEntryFlags(cmd.Flags(), &s.Split, &s.About)
	server := declareServer(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if s.Path = args[1]; server.URL != "" {
			return a.submitThere(cmd.Context(), *server, args[0], s)
		} else if s.Entrant == "" {
			return usagef("name the entrant with --entrant")
		}
		return a.submitHere(cmd.Context(), args[0], s)
	}
	return cmd
}

func declareServer(flags *pflag.FlagSet) *client.Client {
	server := &client.Client{}
	flags.StringVar(&server.URL, "server", "", "`URL` of a server [$SCORELINE_SERVER]")
	flags.StringVar(&server.Token, "token", "", "its `token` [$SCORELINE_TOKEN]")
	server.URL, server.Token = os.Getenv("SCORELINE_SERVER"), os.Getenv("SCORELINE_TOKEN") // not as defaults, which help would print
	return server
}

func (a *app) submitThere(ctx context.Context, server client.Client, contest string, s upload.Submission) error {
	receipt, err := server.Submit(ctx, contest, s)
	if err != nil {
		return err
	}
	a.tell("Received. Its verdict will be on your page at %s", server.URL)
	return a.print(report.Table{
		Columns: []string{"task", "entrant", "submission"}, Rows: [][]any{{receipt.Task, receipt.Entrant, receipt.Submission}},
	})
}

func (a *app) submitHere(ctx context.Context, name string, s upload.Submission) error {
	var receipt upload.Receipt
	return a.change(ctx, name, func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) (err error) {
		receipt, err = upload.Take(ctx, p.Log, contest, p.Blobs, s)
		return err
	}, func(ctx context.Context, p *deployment.Pipeline) error {
		shown, err := standingsOf(ctx, p, name, "")
		if err != nil {
			return err
		}
		own := selection{contest: name, split: receipt.Split, task: receipt.Task, entrant: receipt.Entrant}
		if shown.Until != 0 && shown.Until < time.Now().UnixMilli() {
			own.run = schemas.MainRun
			a.warn("the leaderboard shows the run %s, which leaves out later work; this is the verdict in %s", shown.Run, own.run)
		}
		standings, tasks, err := own.load(ctx, p)
		if err != nil {
			return err
		}
		if standings.Withheld {
			a.tell("This is what the entrant sees; `scoreline results %s --split %s` shows you the score", name, standings.Split)
			for i, sheet := range tasks[0].Sheets {
				tasks[0].Sheets[i] = report.Withhold(sheet)
			}
		}
		return a.printVerdict(receipt, tasks[0].Sheets)
	})
}

// printVerdict prints the row of the submission that a receipt is for.
func (a *app) printVerdict(receipt upload.Receipt, sheets []schemas.Sheet) error {
	var refusal error
	for i := range sheets {
		sheets[i].Submissions = slices.DeleteFunc(sheets[i].Submissions, func(s schemas.Submission) bool { return s.ID != receipt.Submission })
		for _, s := range sheets[i].Submissions {
			if s.Verdict == predictionsevent.Rejected {
				refusal = errors.New("the entry was rejected: " + s.Reason)
			}
		}
	}
	return errors.Join(a.print(report.Submissions([]clickhouse.Task{{Sheets: sheets}})), refusal)
}
