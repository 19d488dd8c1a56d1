package evaluator

import (
	"context"
	"errors"
)

// errDraining is Evaluate's answer for a job that was not under way at Drain.
var errDraining = errors.New("the pool takes no more jobs")

// Drain lets the attempts that are under way carry on, and starts no others.
// Evaluate returns an error, and no verdict, for a job that would need one.
func (p *Pool) Drain() { p.drain() }

// admit waits for the job's turn.
func (p *Pool) admit(ctx context.Context, work *Work, remote bool) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.open, cancel)()
	if work.workers = p.workers; remote {
		work.workers = p.remote
	}
	err = work.takeWorker(ctx, false)
	if p.open.Err() != nil {
		return Lasting(errDraining)
	}
	return err
}
