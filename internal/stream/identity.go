package stream

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/scoreline/scoreline/schemas"
)

// Identity returns the random name of a log, giving it one on first use. Topics
// that are deleted and made again get a new one.
func Identity(ctx context.Context, log Log) (string, error) {
	// One key means one partition, so processes that race agree on the first name.
	const key = "log"
	for {
		var name string
		err := log.Scan(ctx, schemas.TopicIdentity, key, func(r Record) error {
			if name == "" {
				name = string(r.Value)
			}
			return nil
		})
		if err == nil && name == "" {
			err = log.Append(ctx, []Record{{Topic: schemas.TopicIdentity, Key: key, Value: []byte(rand.Text())}})
		}
		if err != nil {
			return "", fmt.Errorf("identify the log: %w", err)
		}
		if name != "" {
			return name, nil
		}
	}
}
