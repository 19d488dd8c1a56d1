package publish

import (
	"context"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// Once calls publish unless an input with this digest has been published to the
// contest in full. It only saves space and time: what is published twice still
// counts once.
func Once(ctx context.Context, log Log, contest, digest string, publish func() error) error {
	done := false
	err := log.Scan(ctx, schemas.TopicReceipts, contest, func(record stream.Record) error {
		done = done || string(record.Value) == digest
		return nil
	})
	if err != nil || done {
		return err
	}
	if err := publish(); err != nil {
		return err
	}
	return log.Append(ctx, []stream.Record{{Topic: schemas.TopicReceipts, Key: contest, Value: []byte(digest)}})
}
