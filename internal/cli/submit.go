package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
)

func (a *app) submit() *cobra.Command {
	s := upload.Submission{Organiser: true, Fields: map[string]string{}} // whoever holds the data folder is one
	cmd := &cobra.Command{
		Use: "submit CONTEST PATH", Short: "Hand in one submission, and print its verdict", Args: console.Operands,
		Example: "  scoreline submit d2a scores.txt --entrant bert --task trace --split test",
	}
	cmd.Flags().StringVar(&s.Entrant, "entrant", "", "`name` of the entrant")
	cmd.Flags().StringVar(&s.Task, "task", "", "`name` of the task, if the contest has several")
	console.DeclareFields(cmd.Flags(), a.tracks.Fields(), s.Fields)
	server := declareServer(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if s.Path = args[1]; server.URL != "" {
			return a.submitThere(cmd.Context(), *server, args[0], s)
		} else if s.Entrant == "" {
			return publish.Usagef("name the entrant with --entrant")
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
	a.Tell("Received. Its verdict will be on your page at %s", server.URL)
	return a.Print(report.Table{
		Columns: []string{"task", "entrant", "submission"}, Rows: [][]any{{receipt.Task, receipt.Entrant, receipt.Submission}},
	})
}

func (a *app) submitHere(ctx context.Context, name string, s upload.Submission) error {
	var receipt upload.Receipt
	return a.change(ctx, name, func(ctx context.Context, p *deployment.Pipeline) error {
		contest, err := p.Contest(ctx, name, "")
		if err != nil {
			return err
		}
		receipt, err = a.tracks.Find(contest.Track()).Uploads.Receive(ctx, upload.Target{Log: p.Log, Contest: contest, Blobs: p.Blobs}, s)
		return err
	}, func(ctx context.Context, p *deployment.Pipeline) error {
		shown, err := lookup.StandingsOf(ctx, p, name, "")
		if err != nil {
			return err
		}
		own := lookup.Selection{Contest: name, Split: receipt.Split, Task: receipt.Task, Entrant: receipt.Entrant}
		if shown.Until != 0 && shown.Until < time.Now().UnixMilli() {
			own.Run = schemas.MainRun
			a.Warn("the leaderboard shows the run %s, which leaves out later work; this is the verdict in %s", shown.Run, own.Run)
		}
		standings, tasks, err := own.Load(ctx, p)
		if err != nil {
			return err
		}
		if standings.Withheld {
			a.Tell("This is what the entrant sees; `scoreline results %s --split %s` shows you the score", name, standings.Split)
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
			if s.Verdict == schemas.VerdictRejected {
				refusal = errors.New("the entry was rejected: " + s.Reason)
			}
		}
	}
	return errors.Join(a.Print(report.Submissions([]schemas.TaskResults{{Sheets: sheets}})), refusal)
}
