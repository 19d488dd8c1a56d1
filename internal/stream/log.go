// Package stream is the pipeline's spine: the Log interface that both topic
// stores implement, and the one Runner that drives every stage.
package stream

import (
	"context"
	"errors"

	"github.com/scoreline/scoreline/schemas"
)

// MaxRecordBytes bounds the Size of one record, on every Log.
const MaxRecordBytes = 20 << 20

var (
	// ErrTooLarge is returned by Append for a record past MaxRecordBytes.
	// Nothing of that call is stored, and retrying never helps.
	ErrTooLarge = errors.New("record is larger than the 20 MiB limit")
	// ErrHistoryLost is returned when a read starts outside what a partition
	// holds, because the topic was trimmed or recreated. Retrying never helps.
	ErrHistoryLost = errors.New("the topic no longer holds these records")
)

// Header is one piece of a record's metadata.
type Header struct {
	Name, Value string
}

// Record is one entry of a topic. Its slices must not be changed once it has
// been handed to or received from a Log.
type Record struct {
	// Topic is named without the deployment's prefix.
	Topic string
	// Key picks the partition. Records with no key may land on any.
	Key     string
	Value   []byte
	Headers []Header
	// Offset is set on reading.
	Offset int64
	// Decoded, unless nil, is what Value decodes to. It is not stored, and only a Relay passes it on.
	Decoded *schemas.Fact
}

// Fact decodes a record of the facts topic. Other stages may share its Data.
func (r Record) Fact() (schemas.Fact, error) {
	if r.Decoded != nil {
		return *r.Decoded, nil
	}
	return schemas.DecodeFact(r.Value)
}

// Header returns the value of the named header, or "".
func (r Record) Header(name string) string {
	for _, h := range r.Headers {
		if h.Name == name {
			return h.Value
		}
	}
	return ""
}

// Size is the number of bytes in the key, value and headers.
func (r Record) Size() int {
	n := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		n += len(h.Name) + len(h.Value)
	}
	return n
}

// Partition names one ordered sequence of records.
type Partition struct {
	Topic string
	Index int
}

// Batch is a run of one partition's records, in order.
type Batch struct {
	// Records may be empty when all that was passed over is hidden, such as an
	// aborted transaction. So offsets rise, but may have gaps.
	Records []Record
	// Next is the offset to read from after these records.
	Next int64
	// End is the partition's end offset at the time of reading.
	End int64
}

// Claim is a group member's right to work on one partition.
type Claim struct {
	Partition Partition
	// Offset is the group's committed offset, or 0 if it has none.
	Offset int64
	// Commit records that all offsets below next are done with. It fails if the
	// claim has been lost.
	Commit func(ctx context.Context, next int64) error
}

// Log is a set of durable topics. It promises only what Kafka gives: order
// within a partition, and delivery at least once. All methods may be called
// from many goroutines, and return promptly once their context ends.
type Log interface {
	// Append stores the records, which may be for several topics, and returns
	// nil only once all are durable. A topic's records are stored before any of
	// a topic that first appears later in the slice. After an error, each
	// partition holds some prefix of the records meant for it.
	Append(ctx context.Context, records []Record) error

	// Read returns up to a few MiB of records starting at offset, and waits
	// until there is something past it.
	Read(ctx context.Context, p Partition, offset int64) (Batch, error)

	// Scan visits, in order, every record with this key that the topic held when
	// the call began. An error from visit ends the scan and is returned.
	Scan(ctx context.Context, topic, key string, visit func(Record) error) error

	// ScanFrom is Scan for the records at an offset or later.
	ScanFrom(ctx context.Context, topic, key string, offset int64, visit func(Record) error) error

	// Ends returns the offset past the last record of each partition.
	Ends(ctx context.Context, topic string) ([]int64, error)

	// Committed returns a group's offset on each partition, 0 where it has none.
	Committed(ctx context.Context, group, topic string) ([]int64, error)

	// Join makes the caller a member of a consumer group, and calls work in a
	// goroutine of its own for each partition that the member is given. The
	// context of work ends when the partition is taken away. Join returns when
	// ctx ends, with nil, or when a call of work fails while it still holds its
	// partition, with that error; in both cases after every call has returned.
	Join(ctx context.Context, group string, topics []string, work func(context.Context, Claim) error) error

	Close() error
}
