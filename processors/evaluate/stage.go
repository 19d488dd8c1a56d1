// Package evaluate is the stage that answers jobs: from the verdicts topic if it
// can, and otherwise by having them run.
package evaluate

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// linger is the longest that an answer waits for others to share its regrade, while
// other jobs are still running.
const linger = time.Second

// crowded is how many waiting requests suggest that the runner reads no further, and so would not bring their withdrawals.
const crowded = 1024

// Stage reads jobs, and writes verdicts and the answers to those who asked. Only a process
// that is itself unconfined gives one contest's unconfined verdicts to another.
func Stage(log stream.Log, runningJobs *RunningJobs, unconfined bool) stream.Stage {
	return stream.Stage{
		Name:   "evaluate",
		Group:  "evaluate",
		Topics: []string{schemas.TopicJobs},
		Open: func() stream.Processor {
			return &processor{log: log, runningJobs: runningJobs, unconfined: unconfined, due: make(chan struct{}, 1)}
		},
	}
}

type processor struct {
	log         stream.Log
	runningJobs *RunningJobs
	unconfined  bool
	cache       *cache    // nil until the first job
	waiting     []request // in order of offset
	withdrawn   withdrawals
	next        int64 // the offset after the last job

	running   atomic.Int64
	lingering atomic.Bool
	due       chan struct{}
}

type request struct {
	offset     int64
	job        schemas.Job
	runningJob *runningJob
	withdrawn  bool
}

func (p *processor) Take(ctx context.Context, record stream.Record, out *stream.Output) error {
	job, err := schemas.DecodeJob(record.Value)
	if err != nil {
		out.Reject(record, schemas.ContestOf(record.Value), err)
		return nil
	}
	if p.cache == nil {
		if p.cache, err = loadCache(ctx, p.log, out.Partition().Index, p.unconfined); err != nil {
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
	if verdict, ok := p.cache.find(job); ok {
		return answer(job, verdict, out)
	}
	p.running.Add(1)
	p.waiting = append(p.waiting, request{offset: record.Offset, job: job, runningJob: p.runningJobs.join(job, p.jobEnded)})
	return nil
}

// jobEnded is called, from any goroutine, as each request's job ends.
func (p *processor) jobEnded() {
	wake := func() {
		select {
		case p.due <- struct{}{}:
		default:
		}
	}
	if p.running.Add(-1) == 0 {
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

func (p *processor) withdraw(ctx context.Context, partition stream.Partition) error {
	if len(p.waiting) >= crowded {
		if err := p.withdrawn.lookAhead(ctx, p.log, partition, p.next); err != nil {
			return err
		}
	}
	for i, r := range p.waiting {
		if !r.withdrawn && p.withdrawn.cover(r.job, r.offset) {
			p.waiting[i].withdrawn = true
			p.runningJobs.withdraw(r.runningJob)
		}
	}
	p.withdrawn.forget(p.next)
	return nil
}

func (p *processor) Flush(ctx context.Context, out *stream.Output) error {
	if err := p.withdraw(ctx, out.Partition()); err != nil {
		return err
	}
	var ended []request
	p.waiting = slices.DeleteFunc(p.waiting, func(r request) bool {
		over := r.runningJob.over()
		if over && !r.runningJob.dropped.Load() {
			ended = append(ended, r)
		}
		return over
	})
	// Verdicts are emitted first, so that none is told to a contest and then lost.
	recorded := map[*runningJob]bool{}
	for _, r := range ended {
		if _, cached := p.cache.find(r.job); cached || recorded[r.runningJob] {
			continue
		}
		verdict := *r.runningJob.verdict.Load()
		record, err := stream.Event(schemas.TopicVerdicts, verdict.Key, verdict.ID, &verdict)
		if err != nil {
			return err
		}
		out.Emit(record)
		recorded[r.runningJob] = true
		p.cache.remember(verdict)
	}
	for _, r := range ended {
		verdict, cached := p.cache.find(r.job)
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
