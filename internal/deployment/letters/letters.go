// Package letters deals with dead letters once their cause has been mended.
package letters

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/dedup"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

var errNoRecord = errors.New("it never reached a topic. Correct the file and score it again, then dismiss the letter")

// Record reads, whole, the record that a letter quotes.
func Record(ctx context.Context, log stream.Log, letter schemas.DeadLetter) (stream.Record, error) {
	var at stream.Partition
	var offset int64
	topic, place, _ := strings.Cut(letter.Position, "/")
	if _, err := fmt.Sscanf(place, "%d@%d", &at.Index, &offset); err != nil {
		return stream.Record{}, errNoRecord
	}
	at.Topic = topic
	batch, err := log.Read(ctx, at, offset)
	if err != nil {
		return stream.Record{}, err
	} else if len(batch.Records) == 0 || batch.Records[0].Offset != offset {
		return stream.Record{}, stream.ErrHistoryLost
	}
	return batch.Records[0], nil
}

// Fix is what to change in a record before it is tried again.
type Fix struct {
	// Value, unless nil, replaces the record's.
	Value []byte
	// Contest, unless empty, is the one that an audit line belongs to.
	Contest string
}

// Outcome says what became of the letters.
type Outcome struct {
	Retried int
	// Left are those that stay as they were, with the reason.
	Left publish.Problems
}

// Retry publishes again each input that would now be accepted, and closes its letter.
func Retry(ctx context.Context, log stream.Log, registry grading.Registry, picked []schemas.DeadLetter, fix Fix) (outcome Outcome, err error) {
	for _, letter := range picked {
		record, err := Record(ctx, log, letter)
		if err != nil && !errors.Is(err, errNoRecord) {
			return outcome, err
		}
		if err == nil {
			err = mend(&record, registry, fix)
		}
		if err != nil {
			outcome.Left.Add(letter.Source, err)
			continue
		}
		closing, err := closed(letter, "retried")
		if err != nil {
			return outcome, err
		} else if err := log.Append(ctx, []stream.Record{record, closing}); err != nil {
			return outcome, err
		}
		outcome.Retried++
	}
	return outcome, nil
}

// Retriable reports whether a letter quotes an input that a topic holds. Any other can only be dismissed.
func Retriable(letter schemas.DeadLetter) bool {
	topic, _, _ := strings.Cut(letter.Position, "/")
	return isInput(topic)
}

func isInput(topic string) bool {
	return topic == schemas.TopicAudit || topic == schemas.TopicSubmissions
}

func mend(record *stream.Record, registry grading.Registry, fix Fix) error {
	if !isInput(record.Topic) {
		return fmt.Errorf("it is no input, but a record of the %s topic. Publish the input again, corrected, then dismiss the letter", record.Topic)
	}
	if fix.Value != nil {
		record.Value = fix.Value
	}
	if fix.Contest != "" { // the first header of a name is the one that is read
		record.Headers = slices.Insert(slices.Clone(record.Headers), 0, stream.Header{Name: schemas.HeaderContest, Value: fix.Contest})
	}
	if record.Size() > stream.MaxRecordBytes {
		return stream.ErrTooLarge
	}
	_, err := dedup.Read(*record, registry)
	return err
}

// Dismiss closes letters and does nothing with their records.
func Dismiss(ctx context.Context, log stream.Log, picked []schemas.DeadLetter) (err error) {
	records := make([]stream.Record, len(picked))
	for i, letter := range picked {
		if records[i], err = closed(letter, "dismissed"); err != nil {
			return err
		}
	}
	return log.Append(ctx, records)
}

func closed(letter schemas.DeadLetter, how string) (stream.Record, error) {
	letter.V, letter.Closed = schemas.FormatVersion, how
	return stream.Event(schemas.TopicDeadLetters, "", letter.ID, letter)
}
