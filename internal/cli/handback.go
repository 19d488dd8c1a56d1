package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/feedback"
)

// loadLab loads grades that are about to be handed back.
func (a *app) loadLab(ctx context.Context, p *deployment.Pipeline, s *selection) (*schemas.Standings, []clickhouse.Task, error) {
	class := *s
	class.entrant = "" // one student's results may not say what a lab is worth
	standings, tasks, err := class.load(ctx, p)
	if err == nil && s.entrant != "" {
		s.entrant, err = findEntrant(ctx, p, s.contest, standings, s.entrant)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case standings.Track != labevent.Track:
		return nil, nil, fmt.Errorf("%s belongs to the %s track, and this command is for labs", s.contest, standings.Track)
	case s.task != "":
		standings = report.OfTask(standings, tasks[0])
	}
	if provisional(standings) {
		a.warn("some grades are provisional; `scoreline explain` says what each waits for")
	}
	// A lab that an override ignores has no weight.
	return standings, slices.DeleteFunc(tasks, func(t clickhouse.Task) bool { _, counts := standings.Weights[t.ID]; return !counts }), nil
}

func (a *app) gradebook() *cobra.Command {
	var s selection
	var cmd *cobra.Command
	cmd = a.asking("gradebook CONTEST", "Print a lab's grades as CSV for an LMS", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.contest = args[0]
		standings, _, err := a.loadLab(ctx, p, &s)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("format") {
			a.format = report.CSV
		}
		return a.print(feedback.Gradebook(standings))
	})
	s.flags(cmd, "task", "run")
	return cmd
}

func (a *app) feedback() *cobra.Command {
	var s selection
	cmd := a.asking("feedback CONTEST DIR", "Write a page and a Gradescope results.json for each student", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.contest = args[0]
		standings, tasks, err := a.loadLab(ctx, p, &s)
		if err != nil {
			return err
		}
		written := 0
		for _, entry := range standings.Entries {
			if s.entrant == "" || s.entrant == entry.Entrant {
				if err := feedback.Write(ctx, args[1], p.Blobs, s.contest, entry, tasks); err != nil {
					return err
				}
				written++
			}
		}
		a.tell("Wrote feedback for %s in %s", count(written, "student"), args[1])
		return nil
	})
	s.flags(cmd, "entrant", "task", "run")
	return cmd
}
