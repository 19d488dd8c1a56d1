package deployment

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/evaluate"
	"github.com/scoreline/scoreline/schemas"
)

// recordPatience is how long a server that is stopping tries to store its last verdicts.
const recordPatience = 3 * time.Second

// drain starts no more jobs, waits out the grace for those that are running, and
// stores their verdicts. The stage must still hold its partitions, so that their
// next owner finds these verdicts and runs none of the jobs again.
func (p *Pipeline) drain(ctx context.Context, pool *evaluator.Pool, running *evaluate.RunningJobs) {
	pool.Drain()
	grace, cancel := context.WithTimeout(ctx, p.config.Grace)
	defer cancel()
	if err := p.record(ctx, running.Finish(grace)); err != nil {
		p.config.Logger.Warn("the last verdicts may not be stored, so their jobs may run again", zap.Error(err))
	}
}

func (p *Pipeline) record(ctx context.Context, verdicts []schemas.Verdict) (err error) {
	if len(verdicts) == 0 {
		return nil
	}
	records := make([]stream.Record, len(verdicts))
	for i, verdict := range verdicts {
		if records[i], err = stream.Event(schemas.TopicVerdicts, verdict.Key, verdict.ID, &verdict); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, recordPatience)
	defer cancel()
	return p.Log.Append(ctx, records)
}
