package organiser

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// BackfillRequest scores a contest again as a named run.
type BackfillRequest struct {
	Contest, Run string
	// Until, unless 0, leaves out what entrants did after it, in Unix milliseconds.
	Until int64
	// Rules are laid over main's.
	Rules map[string]string
	// Rescore has the statuses of the verdicts to evaluate again, or "all". Task and Entrant narrow it.
	Rescore       []string
	Task, Entrant string
}

// Check says what is wrong with the request, whatever is stored.
func (r BackfillRequest) Check() error {
	if r.Run == "" || r.Run == schemas.MainRun {
		return publish.Usagef("--run needs a name other than %s", schemas.MainRun)
	}
	if err := r.describe().Check(); err != nil {
		return publish.Usagef("%w", err)
	}
	return nil
}

func (r BackfillRequest) describe() schemas.Run {
	run := schemas.Run{Name: r.Run, Until: r.Until, Rules: r.Rules}
	for _, status := range r.Rescore {
		run.Rescore.Statuses = append(run.Rescore.Statuses, schemas.Status(strings.ToLower(strings.TrimSpace(status))))
	}
	if len(r.Rescore) == 0 && r.Task+r.Entrant != "" || slices.Equal(run.Rescore.Statuses, []schemas.Status{"all"}) {
		run.Rescore.Statuses = []schemas.Status{schemas.Passed, schemas.Failed, schemas.Errored}
	}
	run.Rescore.Statuses = slices.Compact(slices.Sorted(slices.Values(run.Rescore.Statuses)))
	return run
}

// plan adds to the run what takes knowing the contest.
func (r BackfillRequest) plan(ctx context.Context, p *deployment.Pipeline) (contest *publish.Contest, run schemas.Run, err error) {
	if err := r.Check(); err != nil {
		return nil, run, err
	}
	if contest, err = p.Contest(ctx, r.Contest, ""); err != nil {
		return nil, run, err
	}
	run = r.describe()
	spec := contest.View.Track()
	chosen, err := spec.Chosen(run.Rules)
	if err != nil {
		return nil, run, publish.Usagef("%w", err)
	}
	for _, rule := range spec.Rules {
		if rule.Shared && chosen[rule.Name] != "" {
			return nil, run, publish.Usagef("%s is the same in every run; `scoreline contests set` changes it", rule.Name)
		}
	}
	if held := contest.View.RunBefore(run.Name, view.Now); held.Rescore.String() != "" {
		run.Salt = held.Salt // the run keeps the verdicts that it has
	} else if run.Rescore.String() != "" {
		run.Salt = "/" + contest.Name()
	}
	run.Rules = map[string]string{}
	maps.Copy(run.Rules, contest.View.RunBefore(schemas.MainRun, view.Now).Rules)
	maps.Copy(run.Rules, chosen)
	if r.Task+r.Entrant != "" {
		found := lookup.Selection{Contest: r.Contest, Run: schemas.MainRun, Task: r.Task, Entrant: r.Entrant}
		_, _, err = found.Load(ctx, p)
		run.Rescore.Task, run.Rescore.Entrant = found.Task, found.Entrant
	}
	return contest, run, err
}

// Backfill publishes the run, and reports whether it replaces another of its name.
// The same request again retries what errored.
func Backfill(ctx context.Context, p *deployment.Pipeline, r BackfillRequest) (replaced bool, err error) {
	contest, run, err := r.plan(ctx, p)
	if err != nil {
		return false, err
	}
	slot := schemas.RunSlot(run.Name)
	before, existed := contest.Current(slot)
	if err := contest.Put(ctx, schemas.Fact{Kind: schemas.KindRun, Slot: slot}, run); err != nil || !existed {
		return false, err
	}
	if now, _ := contest.Current(slot); now.ID != before.ID {
		return true, nil
	}
	if standings, err := p.Store.Standings(ctx, r.Contest, run.Name); err == nil && standings.Jobs.Errored > 0 {
		return false, contest.Retry(ctx, "")
	}
	return false, nil
}

// PreviewBackfill counts the jobs that the run would ask for first. It publishes nothing.
func PreviewBackfill(ctx context.Context, p *deployment.Pipeline, r BackfillRequest) (jobs schemas.JobCounts, err error) {
	contest, run, err := r.plan(ctx, p)
	if err != nil {
		return jobs, err
	}
	fact, err := publish.Fact(schemas.KindRun, run)
	if err != nil {
		return jobs, err
	}
	fact.Slot = schemas.RunSlot(run.Name)
	if fact, err = contest.Draft(fact); err != nil {
		return jobs, err
	}
	fresh, err := grade.Recompute(ctx, p.Log, p.Tracks(), r.Contest, math.MaxInt64, fact)
	if err != nil {
		return jobs, err
	}
	for _, standings := range fresh.Standings {
		if standings.RunName() == run.Name {
			jobs.Add(standings.Jobs)
		}
	}
	return jobs, nil
}
