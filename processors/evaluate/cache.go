package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// loadCache reads the verdicts for one partition of jobs. Both topics are keyed
// by job, so they lie in the partition of the same index.
func loadCache(ctx context.Context, log stream.Log, index int) (map[string]schemas.Verdict, error) {
	ends, err := log.Ends(ctx, schemas.TopicVerdicts)
	jobEnds, jobsErr := log.Ends(ctx, schemas.TopicJobs)
	if err = cmp.Or(err, jobsErr); err != nil {
		return nil, err
	}
	if len(ends) != len(jobEnds) {
		return nil, fmt.Errorf("the jobs topic has %d partitions and the verdicts topic %d; they must have the same number", len(jobEnds), len(ends))
	}
	cache := map[string]schemas.Verdict{}
	for offset := int64(0); offset < ends[index]; {
		batch, err := log.Read(ctx, stream.Partition{Topic: schemas.TopicVerdicts, Index: index}, offset)
		if err != nil {
			return nil, err
		}
		for _, record := range batch.Records {
			// The sink makes a dead letter of any other bad record.
			if verdict, err := schemas.DecodeVerdict(record.Value); err == nil {
				remember(cache, verdict)
			} else if errors.Is(err, schemas.ErrNewerFormat) {
				return nil, err
			}
		}
		offset = batch.Next
	}
	return cache, nil
}

// remember keeps the first verdict that is not errored, and only what an answer needs of it.
func remember(cache map[string]schemas.Verdict, v schemas.Verdict) {
	if _, held := cache[v.Key]; !held && v.Status != schemas.Errored {
		cache[v.Key] = schemas.Verdict{Status: v.Status, Outcome: v.Outcome, Contest: v.Contest, Task: v.Task, Time: v.Time}
	}
}
