package stream

import (
	"context"
	"fmt"

	"github.com/scoreline/scoreline/schemas"
)

// Stage describes one consumer group and the work it does.
type Stage struct {
	// Name appears in logs and dead letters.
	Name string
	// Group owns the stage's offsets. A new name starts from the beginning.
	Group  string
	Topics []string
	// FlushBytes is how much of a backlog a processor takes between flushes.
	// It is also flushed once it has caught up.
	FlushBytes int
	// Hold, unless nil, puts off that second kind of flush until it is closed.
	// The stage then takes records as they come, and works once on them all.
	Hold <-chan struct{}
	// Open makes the processor of one partition.
	Open func() Processor
}

// Processor holds a stage's state for one partition. It never publishes,
// commits or retries: the Runner does, and after any failure, its own or the
// processor's, discards the processor and replays from the last commit into a
// new one. So a processor may update its state at once, as if all that it emits
// were already stored. Its methods are called from one goroutine.
type Processor interface {
	// Take is given each record in order. It returns an error only for a fault
	// of ours; a record that is at fault goes to Output.Reject.
	Take(ctx context.Context, record Record, out *Output) error
	// Flush completes the work on all records taken so far.
	Flush(ctx context.Context, out *Output) error
}

// Output collects what is to be published before the next commit.
type Output struct {
	stage     string
	partition Partition
	records   []Record
	letters   []schemas.DeadLetter
}

// Partition is the one whose records are being processed.
func (o *Output) Partition() Partition { return o.partition }

// Emit queues a record.
func (o *Output) Emit(record Record) {
	o.records = append(o.records, record)
}

// Reject queues a dead letter for a record that can never be used.
func (o *Output) Reject(record Record, contest string, reason error) {
	letter := schemas.DeadLetter{
		Stage:    o.stage,
		Contest:  contest,
		Source:   record.Header(schemas.HeaderSource),
		Position: fmt.Sprintf("%s/%d@%d", o.partition.Topic, o.partition.Index, record.Offset),
		Reason:   reason.Error(),
		Excerpt:  string(record.Value),
	}
	if letter.Source == "" {
		letter.Source = letter.Position
	}
	letter.Seal()
	o.letters = append(o.letters, letter)
}

// Event encodes a sealed event as a record, with its id in a header.
func Event(topic, key, id string, event any) (Record, error) {
	value, err := schemas.Marshal(event)
	if err != nil {
		return Record{}, fmt.Errorf("encode an event for %s: %w", topic, err)
	}
	record := Record{Topic: topic, Key: key, Value: value, Headers: []Header{{schemas.HeaderID, id}}}
	if record.Size() > MaxRecordBytes {
		return Record{}, ErrTooLarge
	}
	return record, nil
}

// Scanner is the part of a Log that lets a processor reload one key's history.
type Scanner interface {
	Scan(ctx context.Context, topic, key string, visit func(Record) error) error
}
