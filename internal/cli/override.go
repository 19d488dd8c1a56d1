package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/access"
)

func (a *app) override() *cobra.Command {
	var r organiser.OverrideRequest
	cmd := &cobra.Command{
		Use: "override CONTEST ignore|verdict|points|withdraw", Short: "Correct a contest by hand, on the record", Args: console.Operands,
		Long: `Correct a contest by hand, in every run, and print who moves.

  ignore    leave out a submission, a task, an entrant, or an entrant's work on a task
  verdict   set the verdict of a submission, of one of its tests, or of a patch against a PoV
  points    add --value, which may be negative, to an entrant's score, overall or on a task
  withdraw  take an override back, named by --id or by the flags that it was made with`,
		Example: `  scoreline override final ignore --submission 0f3a9c21 --reason "PoV of an unrelated bug"
  scoreline override final verdict --submission 77d0b1e4 --pov 0f3a9c21 --value passed --reason "flaky crash"
  scoreline override lab1 points --entrant ada --task lab1 --value 5 --reason "found our typo"`,
	}
	flags := cmd.Flags()
	flags.StringVar(&r.Entrant, "entrant", "", "the entrant's id or name")
	flags.StringVar(&r.Task, "task", "", "the task's id or name")
	flags.StringVar(&r.Submission, "submission", "", "the submission's id; add --task or --entrant if several have it")
	flags.StringVar(&r.PoV, "pov", "", "a PoV's id; with --submission, the PoV that this patch was tried against")
	flags.StringVar(&r.Test, "test", "", "one test of a lab submission")
	flags.StringVar(&r.Split, "split", "", "the only split that it applies to")
	flags.StringVar(&r.Value, "value", "", "the verdict, or the points to add")
	flags.StringVar(&r.ID, "id", "", "the override to withdraw, as the overrides command lists it")
	flags.StringVar(&r.Reason, "reason", "", "why; the entrant can read it")
	flags.StringVar(&r.By, "by", "", "who decides (default: your login name)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r.Contest, r.Action, r.By = args[0], strings.ToLower(args[1]), cmp.Or(r.By, access.LoginName())
		if err := r.Check(); err != nil {
			return err
		}
		var made organiser.OverrideResult
		return a.change(cmd.Context(), r.Contest, func(ctx context.Context, p *deployment.Pipeline) (err error) {
			if made, err = organiser.Override(ctx, p, a.tracks, r); err != nil {
				return err
			}
			effect := made.Effect()
			if made.Withdrawn != nil {
				effect = "is withdrawn"
			}
			a.Tell("Override %s %s", made.ID(made.Task, made.Entrant), effect)
			return nil
		}, func(ctx context.Context, p *deployment.Pipeline) error {
			moves, err := made.Moves(ctx, p)
			if err != nil {
				return err
			}
			return a.printMoves(moves)
		})
	}
	return cmd
}

func (a *app) overrides() *cobra.Command {
	return a.Asking("overrides CONTEST", "List what `override` has decided", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		contest, err := p.Contest(ctx, args[0], "")
		if err != nil {
			return err
		}
		table := report.Table{Columns: []string{"id", "time", "by", "task", "entrant", "test", "effect", "reason", "withdrawn"}}
		for _, o := range organiser.Overrides(contest) {
			withdrawn := ""
			if o.Withdrawn != nil {
				withdrawn = "by " + o.Withdrawn.By + ": " + o.Withdrawn.Reason
			}
			table.Add(o.ID(o.Task, o.Entrant), time.UnixMilli(o.Time).UTC(), o.By, o.Task, o.Entrant, o.Test, o.Effect(), o.Reason, withdrawn)
		}
		return a.Print(table)
	})
}
