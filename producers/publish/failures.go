package publish

import (
	"bytes"
	"context"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// noteAfter is how many facts it takes to be worth sparing the next process the search.
const noteAfter = 1000

// failures are what a search of a contest's facts for errored jobs has found.
type failures struct {
	// Next is the offset at which the search goes on.
	Next int64 `json:"next"`
	// Attempts has, by task, the last attempt at which a job errored.
	Attempts map[string]int `json:"attempts"`
}

// errored reports whether a job of a task, or with "" of any, has errored since the last retry.
func (c *Contest) errored(ctx context.Context, task string) (bool, error) {
	if err := c.findFailures(ctx); err != nil {
		return false, err
	}
	for id, attempt := range c.failures.Attempts {
		if (task == "" || task == id) && attempt >= c.View.Attempt() {
			return true, nil
		}
	}
	return false, nil
}

// findFailures goes on from where this process, or the last to leave a note among the receipts, got to.
func (c *Contest) findFailures(ctx context.Context) error {
	key := c.name + "\x00errored" // no contest has such a name
	if c.failures.Attempts == nil {
		last := failures{Attempts: map[string]int{}}
		err := c.log.Scan(ctx, schemas.TopicReceipts, key, func(record stream.Record) error {
			var note failures
			if schemas.Unmarshal(record.Value, &note) == nil && note.Attempts != nil && note.Next > last.Next {
				last = note
			}
			return nil
		})
		if err != nil {
			return err
		}
		c.failures = last
	}
	err := c.log.ScanFrom(ctx, schemas.TopicFacts, c.name, c.failures.Next, func(record stream.Record) error {
		c.failures.add(record)
		c.unnoted++
		return nil
	})
	if err != nil || c.unnoted < noteAfter {
		return err
	}
	note, err := schemas.Marshal(c.failures)
	if err != nil {
		return err
	}
	c.unnoted = 0
	return c.log.Append(ctx, []stream.Record{{Topic: schemas.TopicReceipts, Key: key, Value: note}})
}

func (f *failures) add(record stream.Record) {
	if f.Next = record.Offset + 1; !bytes.Contains(record.Value, []byte(`"status":"errored"`)) {
		return
	}
	var answer schemas.Answer
	fact, err := schemas.DecodeFact(record.Value)
	if err == nil && fact.Kind == schemas.KindAnswer && schemas.Unmarshal(fact.Data, &answer) == nil && answer.Status == schemas.Errored {
		f.Attempts[fact.Task] = max(f.Attempts[fact.Task], answer.Attempt)
	}
}
