package deployment

import (
	"context"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/schemas"
)

// regrade brings up to date the standings of an earlier release. It runs no
// job, since whoever only asks a question does not expect to wait for builds.
func (p *Pipeline) regrade(ctx context.Context) error {
	if lag, err := stream.Lag(ctx, p.Log, p.grade()); err != nil || lag == 0 {
		return err
	}
	all, err := p.Store.Published(ctx, "")
	if err != nil || !slices.ContainsFunc(all, func(r schemas.Result) bool { return grade.Outdated(r.Standings, p.config.Tracks) }) {
		return err
	}
	fmt.Fprintln(p.config.Progress, "This release corrects some rules; regrading what is stored")
	err = p.work(ctx, func(c runningStages) error {
		p.standIn(c, p.grade(), p.Store.Stage())
		return c.await(p.grade(), p.Store.Stage())
	})
	if err != nil {
		return err
	}
	jobs, err := p.Jobs(ctx, "")
	if jobs.Open > 0 {
		fmt.Fprintln(p.config.Progress, "Some scores are provisional until `scoreline catch-up` has evaluated their submissions again")
	}
	return err
}
