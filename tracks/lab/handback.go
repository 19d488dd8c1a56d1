package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/feedback"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/classlist"
)

// loadLab is loadGrades, for a command.
func loadLab(ctx context.Context, con *console.Console, p *deployment.Pipeline, s *lookup.Selection) (*schemas.Standings, []schemas.TaskResults, error) {
	standings, tasks, err := loadGrades(ctx, p, s)
	if err == nil && lookup.Provisional(standings) {
		con.Warn("some grades are provisional; `scoreline explain` says what each waits for")
	}
	return standings, tasks, err
}

// loadGrades loads grades that are about to be handed back.
func loadGrades(ctx context.Context, p *deployment.Pipeline, s *lookup.Selection) (*schemas.Standings, []schemas.TaskResults, error) {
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
		return nil, nil, publish.Refusef("%s belongs to the %s track, and this command is for labs", s.Contest, standings.Track)
	case s.Task != "":
		standings = report.OfTask(standings, tasks[0])
	}
	// A lab that an override ignores has no weight.
	return standings, slices.DeleteFunc(tasks, func(t schemas.TaskResults) bool { _, counts := standings.Weights[t.ID]; return !counts }), nil
}

func gradebookCommand(con *console.Console) *cobra.Command {
	var s lookup.Selection
	var sheet string
	var filling feedback.Filling
	var cmd *cobra.Command
	cmd = con.Asking("gradebook CONTEST", "Print a lab's grades as CSV for an LMS", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		s.Contest = args[0]
		flags := cmd.Flags()
		switch {
		case flags.Changed("out-of") && (!(filling.OutOf > 0) || math.IsInf(filling.OutOf, 0)):
			return publish.Usagef("--out-of must be a number above 0")
		case flags.Changed("into") && flags.Changed("format") && con.Format != report.CSV:
			return publish.Usagef("--into keeps the sheet's own format, so it takes no --format")
		case flags.Changed("into"):
			return fillSheet(ctx, con, p, &s, sheet, filling)
		case flags.Changed("column") || flags.Changed("out-of"):
			return publish.Usagef("--column and --out-of need --into")
		}
		standings, _, err := loadLab(ctx, con, p, &s)
		if err != nil {
			return err
		}
		if !flags.Changed("format") {
			con.Format = report.CSV
		}
		return con.Print(feedback.Gradebook(standings))
	})
	console.DeclareSelection(cmd, &s, "task", "run")
	cmd.Flags().StringVar(&sheet, "into", "", "print this `sheet` from an LMS with its grade column filled in")
	cmd.Flags().StringVar(&filling.Column, "column", "", "the `name` of that column (default: the only one, or the one named after the lab)")
	cmd.Flags().Float64Var(&filling.OutOf, "out-of", 0, "the column's maximum `points`, if the sheet does not say")
	cmd.GroupID = console.GroupAsk
	return cmd
}

func fillSheet(ctx context.Context, con *console.Console, p *deployment.Pipeline, s *lookup.Selection, file string, f feedback.Filling) error {
	sheet, err := classlist.Open(file)
	if err != nil {
		return err
	}
	standings, tasks, err := loadLab(ctx, con, p, s)
	if err != nil {
		return err
	}
	contest, err := p.Contest(ctx, s.Contest, event.Track)
	if err != nil {
		return err
	}
	course, err := read.CourseOf(contest, s.Task, nil, nil)
	if err != nil {
		return err
	}
	f.Students, f.Entries, f.Tasks = course.Students(read.Delivery{}), standings.Entries, tasks
	f.Labs = slices.Sorted(maps.Keys(standings.Weights))
	switch len(tasks) {
	case 0:
		return fmt.Errorf("%s has no lab that counts", cmp.Or(s.Task, s.Contest))
	case 1:
		f.Name = tasks[0].ID
	default:
		f.Name, f.Term = s.Contest, true
	}
	filled, err := f.Into(sheet)
	if err != nil {
		return err
	}
	for _, warning := range filled.Warnings {
		con.Warn("%s", warning)
	}
	con.Tell("Put %s of %s in the column %q", report.Count(filled.Grades, "grade"), f.Name, filled.Heading)
	_, err = con.Stdout.Write(filled.Content)
	return err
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
