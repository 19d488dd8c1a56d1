package evaluate

import (
	"cmp"
	"context"
	"fmt"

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

// loadCache reads the verdicts for one partition of jobs. Both topics are keyed
// by job, so they lie in the partition of the same index.
func loadCache(ctx context.Context, log stream.Log, index int, unconfined bool) (*cache, error) {
	ends, err := log.Ends(ctx, schemas.TopicVerdicts)
	jobEnds, jobsErr := log.Ends(ctx, schemas.TopicJobs)
	if err = cmp.Or(err, jobsErr); err != nil {
		return nil, err
	}
	if len(ends) != len(jobEnds) {
		return nil, fmt.Errorf("the jobs topic has %d partitions and the verdicts topic %d; they must have the same number", len(jobEnds), len(ends))
	}
	c := &cache{verdicts: map[cacheKey]schemas.Verdict{}, unconfined: unconfined}
	for offset := int64(0); offset < ends[index]; {
		batch, err := log.Read(ctx, stream.Partition{Topic: schemas.TopicVerdicts, Index: index}, offset)
		if err != nil {
			return nil, err
		}
		for _, record := range batch.Records {
			if record.Header(schemas.HeaderImported) != "" { // its own contest has the answer as a fact
				continue
			}
			// The sink makes a dead letter of a bad record.
			if verdict, err := schemas.DecodeVerdict(record.Value); err == nil {
				c.remember(verdict)
			}
		}
		offset = batch.Next
	}
	return c, nil
}

// remember keeps the first verdict that is not errored, and only what an answer needs of it.
func (c *cache) remember(v schemas.Verdict) {
	key := cacheKey{job: v.Key}
	if v.Unconfined && !c.unconfined {
		key.contest = v.Contest
	}
	if _, held := c.verdicts[key]; !held && v.Status != schemas.Errored {
		c.verdicts[key] = schemas.Verdict{Status: v.Status, Outcome: v.Outcome, Contest: v.Contest, Task: v.Task, Time: v.Time}
	}
}

func (c *cache) find(job schemas.Job) (schemas.Verdict, bool) {
	if verdict, ok := c.verdicts[cacheKey{job.Key, job.Contest}]; ok {
		return verdict, true
	}
	verdict, ok := c.verdicts[cacheKey{job: job.Key}]
	return verdict, ok
}
