package organiser

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Withdraw is the action that takes an override back. The others are schemas.OverrideIgnore and its kin.
const Withdraw = "withdraw"

// OverrideRequest corrects a contest by hand, in every run.
type OverrideRequest struct {
	Contest, Action string
	Target
	// Value is the verdict, or the points to add.
	Value string
	// ID picks the override to withdraw, if the Target does not.
	ID         string
	By, Reason string
}

// Check says what is wrong with the request, whatever is stored.
func (r OverrideRequest) Check() error {
	takesValue := r.Action == schemas.OverrideVerdict || r.Action == schemas.OverridePoints
	switch {
	case !takesValue && r.Action != schemas.OverrideIgnore && r.Action != Withdraw:
		return publish.Usagef("%q is no kind of override; choose from ignore, verdict, points, withdraw", r.Action)
	case strings.TrimSpace(r.Reason) == "":
		return publish.Usagef("--reason is missing")
	case takesValue && r.Value == "":
		return publish.Usagef("--value is missing")
	case r.Action == schemas.OverrideIgnore && r.Value != "", r.Action != Withdraw && r.ID != "":
		return publish.Usagef("--value is for verdict and points, and --id for withdraw")
	case r.Entrant+r.Task+r.Submission+r.PoV+r.ID == "":
		return publish.Usagef("name a --submission, --pov, --task or --entrant")
	}
	return nil
}

// OverrideResult is an override, and the board as it was before.
type OverrideResult struct {
	grading.Override
	board  lookup.Selection
	before report.Side
}

// Moves says whose scores it has changed, once it has been graded.
func (o OverrideResult) Moves(ctx context.Context, p *deployment.Pipeline) ([]report.Move, error) {
	after, err := o.board.Side(ctx, p)
	if err != nil {
		return nil, err
	}
	return report.Diff(o.before, after), nil
}

func (o OverrideResult) fact() (schemas.Fact, error) {
	fact, err := publish.Fact(schemas.KindOverride, o.Override.Override)
	fact.Slot, fact.Task, fact.Entrant = schemas.OverrideSlot(o.ID(o.Task, o.Entrant)), o.Task, o.Entrant
	return fact, err
}

// Override publishes a decision, or its withdrawal.
func Override(ctx context.Context, p *deployment.Pipeline, tracks track.List, r OverrideRequest) (OverrideResult, error) {
	contest, result, err := r.plan(ctx, p, tracks)
	if err != nil {
		return result, err
	}
	fact, err := result.fact()
	if err != nil {
		return result, err
	}
	return result, contest.Publish(ctx, fact)
}

// plan finds what the request is aimed at, and what it decides.
func (r OverrideRequest) plan(ctx context.Context, p *deployment.Pipeline, tracks track.List) (contest *publish.Contest, result OverrideResult, err error) {
	if err := r.Check(); err != nil {
		return nil, result, err
	}
	contest, err = p.Contest(ctx, r.Contest, "")
	if err != nil {
		return nil, result, err
	}
	result.board = lookup.Selection{Contest: r.Contest, Split: r.Split}
	if result.before, err = result.board.Side(ctx, p); err != nil {
		return nil, result, err
	}
	aim, needsSubmission := tracks.Find(contest.Track()).Aim, r.Action == schemas.OverrideVerdict
	submission, err := r.resolve(ctx, p, r.Contest, aim, needsSubmission)
	if err != nil {
		return nil, result, err
	}
	var d grading.Override
	if r.Action == Withdraw {
		d, err = r.withdraw(contest)
	} else {
		d, err = r.decide()
	}
	if err != nil {
		return nil, result, err
	}
	if aim.Content != nil && needsSubmission {
		d.Content = aim.Content(submission)
	}
	if err := contest.View.Track().CheckOverride(d, submission.Kind); err != nil {
		return nil, result, publish.Usagef("%w", err)
	}
	result.Override, result.board.Split = d, r.Split
	return contest, result, nil
}

func (r OverrideRequest) decide() (d grading.Override, err error) {
	d = grading.Override{Task: r.Task, Entrant: r.Entrant, Override: schemas.Override{
		Action: r.Action, Submission: r.Submission, PoV: r.PoV, Test: r.Test, Split: r.Split, By: r.By, Reason: r.Reason,
	}}
	if r.Action != schemas.OverridePoints {
		d.Verdict = strings.ToLower(strings.TrimSpace(r.Value))
	} else if d.Points, err = strconv.ParseFloat(strings.TrimSpace(r.Value), 64); err != nil {
		return d, publish.Usagef("--value must be a number, such as 5 or -2.5, not %q", r.Value)
	}
	return d, nil
}

// withdraw finds the one override in force that the request describes. An exact aim beats a narrower one.
func (r OverrideRequest) withdraw(contest *publish.Contest) (grading.Override, error) {
	all := Overrides(contest)
	wanted := []string{r.Task, r.Entrant, r.Submission, r.PoV, r.Test}
	var exact, loose []grading.Override
	for _, d := range all {
		aim := []string{d.Task, d.Entrant, d.Submission, d.PoV, d.Test}
		switch {
		case d.Withdrawn != nil || !strings.HasPrefix(d.ID(d.Task, d.Entrant), strings.ToLower(r.ID)):
		case d.Split != "" && r.Split != "" && d.Split != r.Split:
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
		return grading.Override{}, publish.Refusef("this describes %s in force, not one; `scoreline overrides` lists them, and --id picks one", report.Count(len(exact), "override"))
	}
	exact[0].Withdrawn = &schemas.Withdrawal{By: r.By, Reason: r.Reason}
	return exact[0], nil
}

// Overrides returns the newest version of each override, oldest first.
func Overrides(contest *publish.Contest) []grading.Override {
	var all []grading.Override
	for versions := range contest.View.OverrideVersions() {
		all = append(all, grading.OverrideOf(versions))
	}
	slices.SortFunc(all, func(a, b grading.Override) int { return cmp.Compare(a.Time, b.Time) })
	return all
}
