package evaluate

import (
	"bytes"
	"context"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// asker is one task's interest in a job.
type asker struct{ contest, task, key string }

func askerOf(job schemas.Job) asker { return asker{job.Contest, job.Task, job.Key} }

// withdrawals knows of those in one partition of jobs, also before the stage has come to them.
type withdrawals struct {
	// last has the offset of each asker's last withdrawal.
	last map[asker]int64
}

// lookAhead notes the withdrawals from an offset to the partition's end.
func (w *withdrawals) lookAhead(ctx context.Context, log stream.Log, partition stream.Partition, from int64) error {
	ends, err := log.Ends(ctx, partition.Topic)
	if err != nil {
		return err
	}
	for next := from; next < ends[partition.Index]; {
		batch, err := log.Read(ctx, partition, next)
		if err != nil {
			return err
		}
		for _, record := range batch.Records {
			if !bytes.Contains(record.Value, []byte(`"withdrawn":true`)) {
				continue
			}
			if job, err := schemas.DecodeJob(record.Value); err == nil && job.Withdrawn {
				w.note(job, record.Offset)
			}
		}
		next = batch.Next
	}
	return nil
}

func (w *withdrawals) note(job schemas.Job, offset int64) {
	if w.last == nil {
		w.last = map[asker]int64{}
	}
	w.last[askerOf(job)] = max(offset, w.last[askerOf(job)])
}

// cover reports whether the request at an offset was withdrawn later.
func (w *withdrawals) cover(job schemas.Job, offset int64) bool { return w.last[askerOf(job)] > offset }

// forget drops those that can cover no request from an offset on.
func (w *withdrawals) forget(below int64) {
	for who, offset := range w.last {
		if offset < below {
			delete(w.last, who)
		}
	}
}
