package deployment

import (
	"context"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/processors/evaluate"
	"github.com/scoreline/scoreline/schemas"
)

// DefaultLease is how long an HTTP worker may be silent before its job goes to another.
const DefaultLease = 30 * time.Second

// attendInterval is how often a server looks whether it has HTTP workers.
const attendInterval = 200 * time.Millisecond

// Leases is where a server's HTTP workers get their jobs.
func (p *Pipeline) Leases() *lease.Queue { return p.leases }

// lending returns running jobs that HTTP workers share with local.
func (p *Pipeline) lending(local lease.Local) *evaluate.RunningJobs {
	return evaluate.NewRunningJobs(func(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error) {
		// Such a job takes no worker's place here, and an HTTP worker may lack the key to that machine.
		remote := func(e evaluator.Evaluator) bool { return e.Kind == job.Kind && e.Remote }
		if local != nil && slices.ContainsFunc(p.config.Evaluators, remote) {
			return local(ctx, job, still)
		}
		return p.leases.Evaluate(ctx, job, still, local)
	})
}

// lendWhileAttended runs the evaluate stage, on a server that lacks it, only while
// HTTP workers call. At other times it would keep partitions from processes that can work on them.
func (p *Pipeline) lendWhileAttended(c runningStages) error {
	for p.awaitAttendance(c.ctx, true) {
		running := p.lending(lease.Nowhere)
		attended, leave := context.WithCancel(c.ctx)
		go func() { p.awaitAttendance(attended, false); leave() }()
		err := c.runner.Run(attended, p.evaluate(running))
		leave()
		if running.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) awaitAttendance(ctx context.Context, wanted bool) bool {
	for looks := time.Tick(attendInterval); p.leases.Attended() != wanted && ctx.Err() == nil; {
		select {
		case <-looks:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
