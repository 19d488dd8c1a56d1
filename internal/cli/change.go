package cli

import (
	"context"

	"github.com/scoreline/scoreline/internal/deployment"
)

// change publishes to a deployment that exists, waits until the contest has been graded, and then calls show.
func (a *app) change(ctx context.Context, contest string, publish, show func(context.Context, *deployment.Pipeline) error) error {
	if err := a.Config.CheckExists(); err != nil {
		return err
	}
	return a.With(ctx, deployment.Scorer, func(p *deployment.Pipeline) error {
		wait := deployment.WaitRequest{Contest: contest, Publish: func(ctx context.Context) error { return publish(ctx, p) }}
		if err := a.Process(ctx, p, wait); err != nil {
			return err
		}
		return show(ctx, p)
	})
}
