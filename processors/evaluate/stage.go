// Package evaluate is the stage that answers jobs: from the verdicts topic if it
// can, and otherwise by having them run.
package evaluate

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// linger is the longest that an answer waits for others to share its regrade, while
// other jobs of its contest are still open.
const linger = time.Second

// Stage reads jobs, and writes verdicts and the answers to those who asked. Only a process
// that is itself unconfined gives one contest's unconfined verdicts to another.
func Stage(log stream.Log, runningJobs *RunningJobs, unconfined bool) stream.Stage {
	stored := &storedVerdicts{log: log, cache: newCache(unconfined)}
	return stream.Stage{
		Name:   "evaluate",
		Group:  "evaluate",
		Topics: []string{schemas.TopicJobs},
		Open: func() stream.Processor {
			return &processor{
				log: log, runningJobs: runningJobs, stored: stored, fresh: newCache(unconfined),
				open: map[string]*atomic.Int64{}, due: make(chan struct{}, 1),
			}
		},
	}
}

type processor struct {
	log         stream.Log
	runningJobs *RunningJobs
	stored      *storedVerdicts
	fresh       cache      // the verdicts that this processor has emitted
	begun       bool       // once it has had a job
	waiting     []*request // in order of offset
	withdrawn   withdrawals
	next        int64 // the offset after the last job

	// open counts each contest's requests whose job is not over.
	open      map[string]*atomic.Int64
	lingering atomic.Bool
	due       chan struct{}
}

type request struct {
	offset     int64
	job        schemas.Job
	runningJob *runningJob
	interest   interest
}

func (p *processor) Take(ctx context.Context, record stream.Record, out *stream.Output) error {
	job, err := schemas.DecodeJob(record.Value)
	if err != nil {
		out.Reject(record, schemas.ContestOf(record.Value), err)
		return nil
	}
	if !p.begun {
		p.begun = true
		if err := p.stored.catchUp(ctx); err != nil {
			return fmt.Errorf("load the verdicts: %w", err)
		}
		if err := p.withdrawn.lookAhead(ctx, p.log, out.Partition(), record.Offset); err != nil {
			return err
		}
	}
	p.next = record.Offset + 1
	if job.Withdrawn {
		p.withdrawn.note(job, record.Offset)
		return nil
	}
	if p.withdrawn.cover(job, record.Offset) {
		return nil
	}
	if verdict, ok := p.find(job); ok {
		return answer(job, verdict, out)
	}
	open := p.open[job.Contest]
	if open == nil {
		open = &atomic.Int64{}
		p.open[job.Contest] = open
	}
	open.Add(1)
	r := &request{offset: record.Offset, job: job, interest: interest{asker: fair.AskerOf(job), claim: ctx, jobEnded: func() { p.jobEnded(open) }}}
	r.runningJob = p.runningJobs.join(job, &r.interest)
	p.waiting = append(p.waiting, r)
	return nil
}

func (p *processor) find(job schemas.Job) (schemas.Verdict, bool) {
	if verdict, ok := p.stored.find(job); ok {
		return verdict, true
	}
	return p.fresh.find(job)
}

// jobEnded is called, from any goroutine, as each request's job ends.
func (p *processor) jobEnded(open *atomic.Int64) {
	wake := func() {
		select {
		case p.due <- struct{}{}:
		default:
		}
	}
	if open.Add(-1) == 0 {
		wake()
	} else if p.lingering.CompareAndSwap(false, true) {
		// Going by the clock, all partitions and processes answer at the same moment.
		time.AfterFunc(time.Until(time.Now().Truncate(linger).Add(linger)), func() {
			p.lingering.Store(false)
			wake()
		})
	}
}

func (p *processor) Due() <-chan struct{} { return p.due }

func (p *processor) Unfinished() (count int, first int64) {
	if len(p.waiting) == 0 {
		return 0, 0
	}
	return len(p.waiting), p.waiting[0].offset
}

func (p *processor) withdraw() {
	if len(p.withdrawn.last) == 0 {
		return
	}
	for _, r := range p.waiting {
		if p.withdrawn.cover(r.job, r.offset) {
			r.interest.withdrawn.Store(true)
		}
	}
	p.withdrawn.forget(p.next)
}

func (p *processor) Flush(ctx context.Context, out *stream.Output) error {
	p.withdraw()
	var ended []*request
	p.waiting = slices.DeleteFunc(p.waiting, func(r *request) bool {
		over := r.runningJob.over()
		if over && !r.runningJob.dropped.Load() {
			ended = append(ended, r)
		}
		return over
	})
	if ctx.Err() != nil { // jobs are then dropped that nobody withdrew, and no commit may pass those
		return context.Cause(ctx)
	}
	// Verdicts are emitted first, so that none is told to a contest and then lost.
	recorded := map[*runningJob]bool{}
	for _, r := range ended {
		if _, cached := p.find(r.job); cached || recorded[r.runningJob] {
			continue
		}
		verdict := *r.runningJob.verdict.Load()
		record, err := stream.Event(schemas.TopicVerdicts, verdict.Key, verdict.ID, &verdict)
		if err != nil {
			return err
		}
		out.Emit(record)
		recorded[r.runningJob] = true
		p.fresh.remember(verdict)
	}
	for _, r := range ended {
		verdict, cached := p.find(r.job)
		if !cached {
			verdict = *r.runningJob.verdict.Load()
		}
		if err := answer(r.job, verdict, out); err != nil {
			return err
		}
	}
	return nil
}

// answer emits the same fact however often a job is delivered.
func answer(job schemas.Job, verdict schemas.Verdict, out *stream.Output) error {
	content := schemas.Answer{Key: job.Key, Status: verdict.Status, Outcome: verdict.Outcome, Error: verdict.Error}
	if verdict.Status == schemas.Errored {
		content.Attempt = job.Attempt
	} else {
		content.Cached = verdict.Contest != job.Contest || verdict.Task != job.Task
	}
	data, err := schemas.Marshal(content)
	if err != nil {
		return err
	}
	fact := schemas.Fact{Contest: job.Contest, Track: job.Track, Kind: schemas.KindAnswer, Task: job.Task, Time: verdict.Time, Data: data}
	if err := fact.Seal(); err != nil {
		return err
	}
	record, err := stream.Event(schemas.TopicFacts, fact.Contest, fact.ID, &fact)
	if err == nil {
		out.Emit(record)
	}
	return err
}
