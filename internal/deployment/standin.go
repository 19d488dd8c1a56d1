package deployment

import (
	"context"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
)

// standIn runs a command's stages, each once no server does. Joining a server's
// group would interrupt it, and would bring its jobs to a machine that may lack
// the tools for them.
func (p *Pipeline) standIn(c runningStages, stages ...stream.Stage) {
	log, shared := p.Log.(*kafkalog.Log)
	if !shared {
		c.start(stages...)
		return
	}
	for _, stage := range stages {
		// No server can fill this process's own engine.
		if p.config.OnlyWait && (p.engine == nil || stage.Group != p.Store.Stage().Group) {
			continue
		}
		c.group.Go(func() error {
			if err := awaitUnserved(c.ctx, log, stage); err != nil {
				return err
			}
			return c.runner.Run(c.ctx, stage)
		})
	}
}

func awaitUnserved(ctx context.Context, log *kafkalog.Log, stage stream.Stage) error {
	for {
		if served, err := log.Served(ctx, stage.Group); err != nil || !served {
			return err
		}
		select {
		case <-time.After(lookInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
