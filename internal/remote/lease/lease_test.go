package lease

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

var passed = schemas.Verdict{Status: schemas.Passed, Outcome: []byte("{}"), Key: "another job's"}

func TestEachJobRunsOnceWhoeverTakesIt(t *testing.T) {
	const jobs = 500
	queue, slot := NewQueue(time.Hour), make(chan struct{}, 1)
	var runs [jobs]atomic.Int32
	ran := func(job schemas.Job) { i, _ := strconv.Atoi(job.Key); runs[i].Add(1) }
	local := func(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error) {
		select {
		case slot <- struct{}{}:
			defer func() { <-slot }()
		case <-ctx.Done():
			return schemas.Verdict{}, ctx.Err()
		}
		if !still() {
			return schemas.Verdict{}, context.Canceled
		}
		ran(job)
		return schemas.Verdict{Key: job.Key}, ctx.Err()
	}
	slot <- struct{}{} // so that the worker surely gets some
	go func() {
		for n := 0; ; n++ {
			l, ok := queue.Take(t.Context(), Wish{})
			if !ok {
				return
			} else if n == 20 {
				<-slot
			}
			if n%3 == 0 {
				_ = queue.Return(l.ID)
				continue
			}
			ran(l.Job)
			_ = queue.Finish(l.ID, passed)
		}
	}()
	var all sync.WaitGroup
	for i := range jobs {
		all.Go(func() {
			job := schemas.Job{Key: strconv.Itoa(i)}
			if v, err := queue.Evaluate(t.Context(), job, wanted, local); err != nil || v.Key != job.Key || runs[i].Load() != 1 {
				t.Errorf("job %d ran %d times, and gave %+v, %v", i, runs[i].Load(), v, err)
			}
		})
	}
	all.Wait()
}

func TestAJobThatOutlivesItsWorkersIsErrored(t *testing.T) {
	queue, verdicts := NewQueue(time.Millisecond), make(chan schemas.Verdict)
	go func() { v, _ := queue.Evaluate(t.Context(), schemas.Job{}, wanted, Nowhere); verdicts <- v }()
	var last Lease
	for range mostLosses {
		last, _ = queue.Take(t.Context(), Wish{})
	}
	if v := <-verdicts; v.Status != schemas.Errored {
		t.Errorf("the verdict is %+v", v)
	}
	if err := queue.Finish(last.ID, passed); !errors.Is(err, ErrGone) {
		t.Errorf("a late verdict gave %v", err)
	}
}

func wanted() bool { return true }

func TestAWorkerIsNotLentAJobThatNobodyWants(t *testing.T) {
	queue, lent := NewQueue(time.Hour), make(chan Lease)
	go func() { lease, _ := queue.Take(t.Context(), Wish{}); lent <- lease }()
	if _, err := queue.Evaluate(t.Context(), schemas.Job{Key: "old"}, func() bool { return false }, Nowhere); err == nil {
		t.Error("a withdrawn job has a verdict")
	}
	go func() { _, _ = queue.Evaluate(t.Context(), schemas.Job{Key: "new"}, wanted, Nowhere) }()
	if key := (<-lent).Job.Key; key != "new" {
		t.Errorf("the worker got the job %q", key)
	}
}
