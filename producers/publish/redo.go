package publish

import (
	"context"
	"crypto/rand"
	"maps"

	"github.com/scoreline/scoreline/schemas"
)

// Retry asks again for the contest's errored jobs, if a task has any or, given "", if any task has.
func (c *Contest) Retry(ctx context.Context, task string) error {
	if errored, err := c.errored(ctx, task); err != nil || !errored {
		return err
	}
	retry, err := Value[schemas.Redo](c, schemas.RetrySlot)
	if err != nil {
		return err
	}
	retry.Attempt++
	return c.Put(ctx, schemas.Fact{Kind: schemas.KindRedo, Slot: schemas.RetrySlot}, retry)
}

// RetryJob asks again for the errored job with this key, and for no other.
func (c *Contest) RetryJob(ctx context.Context, key string) error {
	retry, err := Value[schemas.Redo](c, schemas.RetrySlot)
	if err != nil {
		return err
	}
	if retry.Attempts == nil {
		retry.Attempts = map[string]int{}
	}
	retry.Attempts[key]++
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
