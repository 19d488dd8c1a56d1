package predictions

import (
	"context"
	"time"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/tracks/predictions/event"
	"github.com/scoreline/scoreline/tracks/predictions/rules"
)

// terms lists the tasks that have labels for the split, with what is left of the day's cap.
func terms(ctx context.Context, to upload.Target, e upload.Enquiry) ([]upload.Terms, error) {
	const day = 24 * time.Hour
	view := to.Contest.View
	plan, err := view.Plan(view.Shown())
	if err != nil {
		return nil, err
	}
	capped := rules.Caps(plan.Rules, e.Split)
	if capped { // only scored entries use the cap, so the verdicts are needed
		if err := to.Contest.Load(ctx); err != nil {
			return nil, err
		}
	}
	var all []upload.Terms
	for _, task := range to.Contest.Tasks(event.KindLabels) {
		if _, defined := to.Contest.Current(event.LabelsSlot(task, e.Split)); !defined {
			continue
		}
		t := upload.Terms{Task: task, Counts: rules.Counts(plan.Rules)}
		if capped {
			run := plan.Run
			run.Split, run.Jobs, run.Overrides = e.Split, view.Jobs(task, plan), grading.InForce(view.Overrides(task, e.Split))
			limit, used := rules.QuotaAt(view.Facts(), task, e.Entrant, run, e.Now)
			t.Quota = &upload.Quota{Limit: limit, Left: max(0, limit-used), Renews: time.UnixMilli(e.Now).Truncate(day).Add(day).UnixMilli()}
		}
		all = append(all, t)
	}
	return all, nil
}
