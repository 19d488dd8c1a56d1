package read

import (
	"context"
	"maps"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// stamped is a stored attempt. Work from a plain folder has no stamp.
type stamped struct {
	handIn event.HandIn
	stamp  event.Stamp
}

// stampbook adds to what a lab's downloads have said.
type stampbook struct{ event.Downloads }

// openStamps first publishes the owners, since they decide whose versions are whose.
func openStamps(ctx context.Context, contest *publish.Contest, task string, owners map[string]event.Owner) (stampbook, error) {
	held, err := publish.Value[event.Downloads](contest, event.DownloadsSlot(task))
	b := stampbook{event.Downloads{Owners: map[string]event.Owner{}, Stamps: map[string]event.Stamp{}}}
	maps.Copy(b.Owners, held.Owners)
	maps.Copy(b.Owners, owners)
	maps.Copy(b.Stamps, held.Stamps)
	if err != nil || len(owners) == 0 {
		return b, err
	}
	facts, err := b.facts(task)
	if err != nil {
		return b, err
	}
	return b, contest.Publish(ctx, facts...)
}

func keyOf(version rules.Work) string {
	return event.VersionKey(version.Fact.Entrant, version.Fact.Seq)
}

// newest is the last attempt that a student's versions are known to have come from.
func (b stampbook) newest(versions history) (attempt int64) {
	for _, version := range versions {
		attempt = max(attempt, b.Stamps[keyOf(version)].Attempt, b.Stamps[keyOf(version)].Repeat)
	}
	return attempt
}

// renew takes an attempt's time and mark anew, since a zone or the LMS's deadline may have been corrected.
func (b stampbook) renew(versions history, stamp event.Stamp) {
	for _, version := range versions {
		if held, ok := b.Stamps[keyOf(version)]; ok && held.Attempt == stamp.Attempt {
			stamp.Repeat = held.Repeat
			b.Stamps[keyOf(version)] = stamp
		}
	}
}

// set leaves files that were handed in again with their first time.
func (b stampbook) set(version rules.Work, stamp event.Stamp) {
	if held, ok := b.Stamps[keyOf(version)]; ok && stamp.Attempt > held.Attempt {
		held.Repeat = max(held.Repeat, stamp.Attempt)
		b.Stamps[keyOf(version)] = held
	} else if !ok && stamp.Attempt != 0 {
		b.Stamps[keyOf(version)] = stamp
	}
}

// facts is empty for a lab with no downloads.
func (b stampbook) facts(task string) ([]schemas.Fact, error) {
	if len(b.Owners) == 0 {
		return nil, nil
	}
	fact, err := publish.Fact(event.KindDownloads, b.Downloads)
	fact.Task, fact.Slot = task, event.DownloadsSlot(task)
	return []schemas.Fact{fact}, err
}
