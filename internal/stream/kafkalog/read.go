package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	// fetchBytes counts compressed bytes. A broker sends the first batch whole
	// however large it is.
	fetchBytes = 1 << 20
	// pageBytes is the expanded size past which the rest of a fetch is left for
	// the next one.
	pageBytes = 8 << 20
	// fetchWait is how long a broker holds an idle fetch. It answers as soon as
	// there is a record, and cancelling does not wait for it.
	fetchWait = 5 * time.Second
)

// Read implements stream.Log. Records of aborted transactions are not hidden.
func (l *Log) Read(ctx context.Context, p stream.Partition, offset int64) (stream.Batch, error) {
	return l.read(ctx, p, offset, func(string) bool { return true })
}

// Scan implements stream.Log by reading the whole of the key's partition, or of
// every partition for the empty key. It finds another producer's records only
// if that one partitions by Murmur2, as Java clients do.
func (l *Log) Scan(ctx context.Context, topic, key string, visit func(stream.Record) error) error {
	ends, err := l.Ends(ctx, topic)
	if err != nil {
		return err
	}
	indexes := l.partitions[topic]
	if key != "" {
		indexes = []int{partitionFor(key, indexes)}
	}
	for _, index := range indexes {
		if err := l.scan(ctx, stream.Partition{Topic: topic, Index: index}, ends[index], key, visit); err != nil {
			return err
		}
	}
	return nil
}

// scan starts at offset 0, so that a trimmed partition is lost history and not
// a shorter one.
func (l *Log) scan(ctx context.Context, p stream.Partition, end int64, key string, visit func(stream.Record) error) error {
	for offset := int64(0); offset < end; {
		batch, err := l.read(ctx, p, offset, func(k string) bool { return k == key })
		if err != nil {
			return err
		}
		for _, r := range batch.Records {
			if r.Offset >= end {
				return nil
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(r); err != nil {
				return err
			}
		}
		offset = batch.Next
	}
	return nil
}

// read waits until it can pass offset, and returns the records with wanted keys.
func (l *Log) read(ctx context.Context, p stream.Partition, offset int64, wanted func(key string) bool) (stream.Batch, error) {
	if _, err := l.partitionsOf(p.Topic); err != nil {
		return stream.Batch{}, err
	}
	for {
		var batch stream.Batch
		err := l.retry(ctx, func() (err error) {
			batch, err = l.fetch(ctx, p, offset, wanted)
			return err
		})
		if errors.Is(err, kafka.OffsetOutOfRange) {
			err = stream.ErrHistoryLost
		}
		if err != nil {
			return stream.Batch{}, fmt.Errorf("read %s from offset %d: %w", l.label(p), offset, err)
		}
		if batch.Next > offset {
			return batch, nil
		}
	}
}

func (l *Log) fetch(ctx context.Context, p stream.Partition, offset int64, wanted func(string) bool) (stream.Batch, error) {
	if offset < 0 { // which kafka-go would take to mean the first or last
		return stream.Batch{}, kafka.OffsetOutOfRange
	}
	response, err := l.client.Fetch(ctx, &kafka.FetchRequest{
		Topic: l.qualify(p.Topic), Partition: p.Index, Offset: offset,
		MinBytes: 1, MaxBytes: fetchBytes, MaxWait: fetchWait,
	})
	if err != nil {
		return stream.Batch{}, err
	}
	if response.Error != nil {
		return stream.Batch{}, response.Error
	}
	d := decoder{topic: p.Topic, wanted: wanted, batch: stream.Batch{Next: offset, End: response.HighWatermark}}
	d.batch.Records = make([]stream.Record, 0, min(pageBytes/512, max(0, response.HighWatermark-offset)))
	// Reading the stream as a whole would hide transaction markers, and a reader
	// would then never reach the end of a partition that ends with one.
	batches := []kafka.RecordReader{response.Records}
	if s, ok := response.Records.(*protocol.RecordStream); ok {
		batches = s.Records
	}
	for _, records := range batches {
		if d.size >= pageBytes {
			break
		}
		if err := d.add(records); err != nil {
			return stream.Batch{}, err
		}
	}
	return d.batch, nil
}

// decoder gathers Kafka's record batches into a stream.Batch.
type decoder struct {
	topic  string
	wanted func(key string) bool
	batch  stream.Batch
	size   int
	key    string
}

func (d *decoder) add(records kafka.RecordReader) error {
	_, markers := records.(*protocol.ControlBatch)
	for {
		r, err := records.ReadRecord()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		// A broker sends whole batches, so the first may begin too early.
		if r.Offset >= d.batch.Next {
			d.batch.Next = r.Offset + 1
			if !markers {
				err = d.keep(r)
			}
		}
		if err := errors.Join(err, release(r.Key), release(r.Value)); err != nil {
			return err
		}
	}
}

func (d *decoder) keep(r *kafka.Record) error {
	key, err := contents(r.Key)
	if err != nil {
		return err
	}
	if string(key) != d.key { // a run of records shares one string
		d.key = string(key)
	}
	record := stream.Record{Topic: d.topic, Key: d.key, Offset: r.Offset}
	if !d.wanted(record.Key) {
		return nil
	}
	if record.Value, err = contents(r.Value); err != nil {
		return err
	}
	if len(r.Headers) > 0 {
		record.Headers = make([]stream.Header, len(r.Headers))
		for i, h := range r.Headers {
			record.Headers[i] = stream.Header{Name: h.Key, Value: string(h.Value)}
		}
	}
	d.batch.Records = append(d.batch.Records, record)
	d.size += record.Size() + recordOverhead
	return nil
}

func contents(b kafka.Bytes) ([]byte, error) {
	if b == nil || b.Len() == 0 {
		return nil, nil
	}
	return kafka.ReadAll(b)
}

// release returns a key's or value's pages to kafka-go's pool.
func release(b kafka.Bytes) error {
	if b == nil {
		return nil
	}
	return b.Close()
}
