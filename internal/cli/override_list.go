package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
)

// overridesOf returns the newest version of each override, oldest first.
func overridesOf(contest *publish.Contest) []grading.Override {
	var all []grading.Override
	for versions := range contest.View.OverrideVersions() {
		all = append(all, grading.OverrideOf(versions))
	}
	slices.SortFunc(all, func(a, b grading.Override) int { return cmp.Compare(a.Time, b.Time) })
	return all
}

func (a *app) overrides() *cobra.Command {
	return a.Asking("overrides CONTEST", "List what `override` has decided", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		if err := p.NeedLog(); err != nil {
			return err
		}
		contest, err := p.Contest(ctx, args[0], "")
		if err != nil {
			return err
		}
		table := report.Table{Columns: []string{"id", "time", "by", "task", "entrant", "test", "effect", "reason", "withdrawn"}}
		for _, o := range overridesOf(contest) {
			withdrawn := ""
			if o.Withdrawn != nil {
				withdrawn = "by " + o.Withdrawn.By + ": " + o.Withdrawn.Reason
			}
			table.Add(o.ID(o.Task, o.Entrant), time.UnixMilli(o.Time).UTC(), o.By, o.Task, o.Entrant, o.Test, o.Effect(), o.Reason, withdrawn)
		}
		return a.Print(table)
	})
}
