package lab

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/feedback"
)

// loadLab loads grades that are about to be handed back.
func loadLab(ctx context.Context, con *console.Console, p *deployment.Pipeline, s *lookup.Selection) (*schemas.Standings, []schemas.TaskResults, error) {
	class := *s
	class.Entrant = "" // one student's results may not say what a lab is worth
	standings, tasks, err := class.Load(ctx, p)
	if err == nil && s.Entrant != "" {
		s.Entrant, err = lookup.FindEntrant(ctx, p, s.Contest, standings, s.Entrant)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case standings.Track != event.Track:
		return nil, nil, fmt.Errorf("%s belongs to the %s track, and this command is for labs", s.Contest, standings.Track)
	case s.Task != "":
		standings = report.OfTask(standings, tasks[0])
	}
	if lookup.Provisional(standings) {
		con.Warn("some grades are provisional; `scoreline explain` says what each waits for")
	}
	// A lab that an override ignores has no weight.
	return standings, slices.DeleteFunc(tasks, func(t schemas.TaskResults) bool { _, counts := standings.Weights[t.ID]; return !counts }), nil
}

func gradebookCommand(con *console.Console) *cobra.Command {
	var s lookup.Selection
	var cmd *cobra.Command
	cmd = con.Asking("gradebook CONTEST", "Print a lab's grades as CSV for an LMS", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.Contest = args[0]
		standings, _, err := loadLab(ctx, con, p, &s)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("format") {
			con.Format = report.CSV
		}
		return con.Print(feedback.Gradebook(standings))
	})
	console.DeclareSelection(cmd, &s, "task", "run")
	cmd.GroupID = console.GroupAsk
	return cmd
}

func feedbackCommand(con *console.Console) *cobra.Command {
	var s lookup.Selection
	cmd := con.Asking("feedback CONTEST DIR", "Write a page and a Gradescope results.json for each student", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.Contest = args[0]
		standings, tasks, err := loadLab(ctx, con, p, &s)
		if err != nil {
			return err
		}
		written := 0
		for _, entry := range standings.Entries {
			if s.Entrant == "" || s.Entrant == entry.Entrant {
				if err := feedback.Write(ctx, args[1], p.Blobs, s.Contest, entry, tasks); err != nil {
					return err
				}
				written++
			}
		}
		con.Tell("Wrote feedback for %s in %s", report.Count(written, "student"), args[1])
		return nil
	})
	console.DeclareSelection(cmd, &s, "entrant", "task", "run")
	cmd.GroupID = console.GroupAsk
	return cmd
}
