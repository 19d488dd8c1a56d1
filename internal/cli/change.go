package cli

import (
	"context"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/producers/publish"
)

// change publishes to a contest that exists, waits until it has been graded,
// and then calls after, which may be nil.
func (a *app) change(ctx context.Context, name string, publish publisher, after func(context.Context, *deployment.Pipeline) error) error {
	if err := a.Config.CheckExists(); err != nil {
		return err
	}
	return a.With(ctx, deployment.Scorer, func(p *deployment.Pipeline) error {
		err := a.Process(ctx, p, deployment.WaitRequest{Contest: name, Publish: func(ctx context.Context) error {
			contest, err := p.Contest(ctx, name, "")
			if err != nil {
				return err
			}
			return publish(ctx, p, contest)
		}})
		if err != nil || after == nil {
			return err
		}
		return after(ctx, p)
	})
}

// publisher appends a command's inputs.
type publisher func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error
