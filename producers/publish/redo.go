package publish

import (
	"bytes"
	"context"
	"crypto/rand"
	"maps"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// Retry asks again for the contest's errored jobs, if a task has any or, given "", if any task has.
func (c *Contest) Retry(ctx context.Context, task string) error {
	attempt, errored := c.View.Attempt(), false
	err := c.log.Scan(ctx, schemas.TopicFacts, c.name, func(record stream.Record) error {
		if errored || !bytes.Contains(record.Value, []byte(`"status":"errored"`)) {
			return nil
		}
		var answer schemas.Answer
		if fact, err := schemas.DecodeFact(record.Value); err == nil && fact.Kind == schemas.KindAnswer && (task == "" || task == fact.Task) {
			errored = schemas.Unmarshal(fact.Data, &answer) == nil && answer.Status == schemas.Errored && answer.Attempt >= attempt
		}
		return nil
	})
	if err != nil || !errored {
		return err
	}
	retry, err := Value[schemas.Redo](c, schemas.RetrySlot)
	if err != nil {
		return err
	}
	retry.Attempt++
	return c.Put(ctx, schemas.Fact{Kind: schemas.KindRedo, Slot: schemas.RetrySlot}, retry)
}

// Force has all jobs run again, or those of some tasks and submissions, whatever is cached.
func (c *Contest) Force(ctx context.Context, all bool, ids ...string) error {
	if !all && len(ids) == 0 {
		return nil
	}
	redo, err := Value[schemas.Redo](c, schemas.KindRedo)
	if err != nil {
		return err
	}
	salt, salts := rand.Text(), map[string]string{}
	if all {
		redo.Salt = salt
	}
	maps.Copy(salts, redo.Salts)
	for _, id := range ids {
		salts[id] = salt
	}
	redo.Salts = salts
	return c.Set(ctx, schemas.KindRedo, redo)
}
