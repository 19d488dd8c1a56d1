// Package organiser is what an organiser can do to a contest, whichever face asks for it.
// Each change returns once it is published. The caller waits for it to be graded,
// with the pipeline's Process or Await.
package organiser

import (
	"context"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/format/when"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// SetRemoved hides a contest from everyone, or brings it back. Its events stay stored.
func SetRemoved(ctx context.Context, p *deployment.Pipeline, name string, removed bool) error {
	contest, err := publish.OpenAny(ctx, p.Log, p.Tracks(), name, "")
	if err != nil {
		return err
	}
	settings := contest.View.Settings()
	settings.Removed = removed
	return contest.Set(ctx, schemas.KindSettings, settings)
}

// Instant reads a time as Unix milliseconds, in UTC unless it has an offset.
func Instant(text string) (int64, error) {
	if strings.EqualFold(text, "now") {
		return time.Now().UnixMilli(), nil
	}
	at, err := when.Parse(text, time.UTC)
	return max(1, at.UnixMilli()), err // 0 would mean no time at all
}
