package evaluate

import (
	"context"
	"sync"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// cache has the verdicts that can answer a job without running it.
type cache struct {
	verdicts map[cacheKey]schemas.Verdict
	// unconfined means that this process has no sandbox.
	unconfined bool
}

// cacheKey has a contest if the verdict answers for that one alone.
type cacheKey struct{ job, contest string }

func newCache(unconfined bool) cache {
	return cache{verdicts: map[cacheKey]schemas.Verdict{}, unconfined: unconfined}
}

// remember keeps the first verdict that is not errored, and only what an answer needs of it.
func (c cache) remember(v schemas.Verdict) {
	key := cacheKey{job: v.Key}
	if v.Unconfined && !c.unconfined {
		key.contest = v.Contest
	}
	if _, held := c.verdicts[key]; !held && v.Status != schemas.Errored {
		c.verdicts[key] = schemas.Verdict{Status: v.Status, Outcome: v.Outcome, Contest: v.Contest, Task: v.Task, Time: v.Time}
	}
}

func (c cache) find(job schemas.Job) (schemas.Verdict, bool) {
	if verdict, ok := c.verdicts[cacheKey{job.Key, job.Contest}]; ok {
		return verdict, true
	}
	verdict, ok := c.verdicts[cacheKey{job: job.Key}]
	return verdict, ok
}

// storedVerdicts is a process's copy of the verdicts topic. It has every partition, since
// verdicts are keyed by job and jobs by their build. It is safe for concurrent use.
type storedVerdicts struct {
	log stream.Log

	mu    sync.RWMutex
	cache cache
	// reading guards next, the offset to read from in each partition.
	reading sync.Mutex
	next    []int64
}

// catchUp reads what has been stored since it was last called. Once is enough for a
// claim on a partition of jobs, as only its owner adds verdicts on those jobs.
func (s *storedVerdicts) catchUp(ctx context.Context) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	ends, err := s.log.Ends(ctx, schemas.TopicVerdicts)
	if err != nil {
		return err
	}
	for index, end := range ends {
		if index == len(s.next) {
			s.next = append(s.next, 0)
		}
		for s.next[index] < end {
			batch, err := s.log.Read(ctx, stream.Partition{Topic: schemas.TopicVerdicts, Index: index}, s.next[index])
			if err != nil {
				return err
			}
			s.remember(batch.Records)
			s.next[index] = batch.Next
		}
	}
	return nil
}

func (s *storedVerdicts) remember(records []stream.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, record := range records {
		if record.Header(schemas.HeaderImported) != "" { // its own contest has the answer as a fact
			continue
		}
		// The sink makes a dead letter of a bad record.
		if verdict, err := schemas.DecodeVerdict(record.Value); err == nil {
			s.cache.remember(verdict)
		}
	}
}

func (s *storedVerdicts) find(job schemas.Job) (schemas.Verdict, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.cache.find(job)
}
