package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const actionWithdraw = "withdraw"

// overriding is `override`.
type overriding struct {
	*app
	target
	action, value, id, by, reason string
	before                        report.Side
}

func (a *app) override() *cobra.Command {
	o := &overriding{app: a}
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
	flags.StringVar(&o.Entrant, "entrant", "", "the entrant's id or name")
	flags.StringVar(&o.Task, "task", "", "the task's id or name")
	flags.StringVar(&o.submission, "submission", "", "the submission's id; add --task or --entrant if several have it")
	flags.StringVar(&o.pov, "pov", "", "a PoV's id; with --submission, the PoV that this patch was tried against")
	flags.StringVar(&o.test, "test", "", "one test of a lab submission")
	flags.StringVar(&o.Split, "split", "", "the only split that it applies to")
	flags.StringVar(&o.value, "value", "", "the verdict, or the points to add")
	flags.StringVar(&o.id, "id", "", "the override to withdraw, as the overrides command lists it")
	flags.StringVar(&o.reason, "reason", "", "why; the entrant can read it")
	flags.StringVar(&o.by, "by", "", "who decides (default: your login name)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Contest, o.action = args[0], strings.ToLower(args[1])
		if err := o.checkFlags(); err != nil {
			return err
		}
		return a.change(cmd.Context(), o.Contest, o.publish, func(ctx context.Context, p *deployment.Pipeline) error {
			after, err := lookup.Selection{Contest: o.Contest, Split: o.Split}.Side(ctx, p)
			if err != nil {
				return err
			}
			return a.printMoves(report.Diff(o.before, after))
		})
	}
	return cmd
}

func (o *overriding) checkFlags() error {
	takesValue := o.action == schemas.OverrideVerdict || o.action == schemas.OverridePoints
	switch {
	case !takesValue && o.action != schemas.OverrideIgnore && o.action != actionWithdraw:
		return publish.Usagef("%q is no kind of override; choose from ignore, verdict, points, withdraw", o.action)
	case strings.TrimSpace(o.reason) == "":
		return publish.Usagef("--reason is missing")
	case takesValue && o.value == "":
		return publish.Usagef("--value is missing")
	case o.action == schemas.OverrideIgnore && o.value != "", o.action != actionWithdraw && o.id != "":
		return publish.Usagef("--value is for verdict and points, and --id for withdraw")
	case o.Entrant+o.Task+o.submission+o.pov+o.id == "":
		return publish.Usagef("name a --submission, --pov, --task or --entrant")
	}
	if me, err := user.Current(); err == nil {
		o.by = cmp.Or(o.by, me.Username)
	}
	o.by = cmp.Or(o.by, os.Getenv("USER"), "user "+strconv.Itoa(os.Getuid()))
	return nil
}

func (o *overriding) publish(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) (err error) {
	if o.before, err = (lookup.Selection{Contest: o.Contest, Split: o.Split}).Side(ctx, p); err != nil {
		return err
	}
	if err := o.resolve(ctx, p, o.tracks.Find(contest.Track()).Aim, o.action == schemas.OverrideVerdict); err != nil {
		return err
	}
	decide := o.decide
	if o.action == actionWithdraw {
		decide = o.withdraw
	}
	decision, err := decide(contest)
	if err != nil {
		return err
	}
	track, err := o.Config.Tracks.Find(contest.Track())
	if err != nil {
		return err
	} else if err := track.CheckOverride(decision, o.kind); err != nil {
		return publish.Usagef("%w", err)
	}
	id := decision.ID(decision.Task, decision.Entrant)
	fact := schemas.Fact{Kind: schemas.KindOverride, Slot: schemas.OverrideSlot(id), Task: decision.Task, Entrant: decision.Entrant}
	if err := contest.Put(ctx, fact, decision.Override); err != nil {
		return err
	}
	if decision.Withdrawn != nil {
		o.Tell("Override %s is withdrawn", id)
	} else {
		o.Tell("Override %s %s", id, decision.Effect())
	}
	return nil
}

func (o *overriding) decide(*publish.Contest) (d grading.Override, err error) {
	d = grading.Override{Task: o.Task, Entrant: o.Entrant, Override: schemas.Override{
		Action: o.action, Submission: o.submission, PoV: o.pov, Test: o.test, Content: o.content, Split: o.Split, By: o.by, Reason: o.reason,
	}}
	if o.action != schemas.OverridePoints {
		d.Verdict = strings.ToLower(strings.TrimSpace(o.value))
	} else if d.Points, err = strconv.ParseFloat(strings.TrimSpace(o.value), 64); err != nil {
		return d, publish.Usagef("--value must be a number, such as 5 or -2.5, not %q", o.value)
	}
	return d, nil
}

// withdraw finds the one override in force that the flags describe. An exact aim beats a narrower one.
func (o *overriding) withdraw(contest *publish.Contest) (grading.Override, error) {
	all := overridesOf(contest)
	wanted := []string{o.Task, o.Entrant, o.submission, o.pov, o.test}
	var exact, loose []grading.Override
	for _, d := range all {
		aim := []string{d.Task, d.Entrant, d.Submission, d.PoV, d.Test}
		switch {
		case d.Withdrawn != nil || !strings.HasPrefix(d.ID(d.Task, d.Entrant), strings.ToLower(o.id)):
		case d.Split != "" && o.Split != "" && d.Split != o.Split:
		case slices.Equal(wanted, aim):
			exact = append(exact, d)
		case slices.EqualFunc(wanted, aim, func(want, has string) bool { return want == "" || want == has }):
			loose = append(loose, d)
		}
	}
	if len(exact) == 0 {
		exact = loose
	}
	if len(exact) != 1 {
		return grading.Override{}, fmt.Errorf("this describes %s in force, not one; `scoreline overrides` lists them, and --id picks one", report.Count(len(exact), "override"))
	}
	exact[0].Withdrawn = &schemas.Withdrawal{By: o.by, Reason: o.reason}
	return exact[0], nil
}
