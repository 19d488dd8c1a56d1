package kafkalog

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/compress/snappy"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	// batchBytes bounds a batch before compression, unless one record is larger.
	batchBytes = 1 << 20
	// recordOverhead is counted for each record, to bound a batch of tiny ones.
	recordOverhead = 64
)

// kafka-go has one setting for a process. Its default trades CPU, which is the limit here, for size.
func init() { compress.SnappyCodec.Compression = snappy.FasterCompression }

// shipment is what one Append has for one topic.
type shipment struct {
	topic       string
	byPartition [][]stream.Record
}

// Append implements stream.Log. Partitions are written in parallel, and each
// one's batches in turn. A batch whose answer was lost is sent again, and may
// then be stored twice.
func (l *Log) Append(ctx context.Context, records []stream.Record) error {
	shipments, err := l.route(records)
	if err != nil {
		return err
	}
	for _, s := range shipments {
		senders, ctx := errgroup.WithContext(ctx)
		for index, records := range s.byPartition {
			senders.Go(func() error { return l.send(ctx, stream.Partition{Topic: s.topic, Index: index}, records) })
		}
		if err := senders.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// Relay implements stream.Relayer.
func (l *Log) Relay() *stream.Relay { return &l.relay }

// route sorts records by topic, in order of first appearance, and by partition.
// A topic's records without a key stay together, on a partition picked at random.
func (l *Log) route(records []stream.Record) ([]shipment, error) {
	var (
		shipments []shipment
		byTopic   = map[string][][]stream.Record{}
		spread    = rand.Int() //nolint:gosec // It only balances load.
	)
	for _, r := range records {
		if r.Size() > stream.MaxRecordBytes {
			return nil, fmt.Errorf("append %d bytes to %s: %w", r.Size(), r.Topic, stream.ErrTooLarge)
		}
		partitions, err := l.partitionsOf(r.Topic)
		if err != nil {
			return nil, err
		}
		lists, seen := byTopic[r.Topic]
		if !seen {
			lists = make([][]stream.Record, len(partitions))
			byTopic[r.Topic] = lists
			shipments = append(shipments, shipment{topic: r.Topic, byPartition: lists})
		}
		index := spread % len(partitions)
		if r.Key != "" {
			index = partitionFor(r.Key, partitions)
		}
		if !seen { // most calls are all for one partition
			lists[index] = make([]stream.Record, 0, len(records))
		}
		lists[index] = append(lists[index], r)
	}
	return shipments, nil
}

// send stops at the first batch that fails, so the partition holds a prefix.
func (l *Log) send(ctx context.Context, p stream.Partition, records []stream.Record) error {
	for len(records) > 0 {
		batch := firstBatch(records)
		records = records[len(batch):]
		inPieces := len(batch[0].Value) > pieceBytes
		if inPieces { // so it is alone in its batch
			closing, err := l.sendPieces(ctx, p, batch[0])
			if err != nil {
				return err
			}
			batch = []stream.Record{closing}
		}
		first, err := l.produce(ctx, p, batch)
		if err != nil {
			return err
		}
		if !inPieces {
			l.relay.Stored(ctx, p, first, batch)
			l.noteWritten(ctx, p, first, batch)
		}
	}
	return nil
}

// produce stores one batch, and returns the offset of its first record.
func (l *Log) produce(ctx context.Context, p stream.Partition, batch []stream.Record) (offset int64, err error) {
	err = l.retry(ctx, func() error {
		response, err := l.client.Produce(ctx, &kafka.ProduceRequest{
			Topic:        l.qualify(p.Topic),
			Partition:    p.Index,
			RequiredAcks: kafka.RequireAll,
			// Snappy shrinks nothing more than about twentyfold, which
			// bounds what a fetch can expand to.
			Compression: kafka.Snappy,
			Records:     encode(batch),
		})
		if err != nil {
			return err
		}
		offset = response.BaseOffset
		return response.Error
	})
	if err != nil {
		return 0, fmt.Errorf("append to %s: %w", l.label(p), err)
	}
	return offset, nil
}

func firstBatch(records []stream.Record) []stream.Record {
	size := 0
	for i, r := range records {
		if size += r.Size() + recordOverhead; size > batchBytes {
			return records[:max(i, 1)]
		}
	}
	return records
}

// encode leaves times unset, so that they are those of sending. Its result can
// be read once.
func encode(records []stream.Record) kafka.RecordReader {
	return &encoder{rest: records, texts: []byte{}}
}

// encoder fills one kafka.Record again and again, as a RecordReader may.
type encoder struct {
	rest       []stream.Record
	record     kafka.Record
	key, value part
	texts      []byte // of the key and the headers
}

// part is a key or a value.
type part struct{ bytes.Reader }

func (*part) Close() error { return nil }

func (e *encoder) ReadRecord() (*kafka.Record, error) {
	if len(e.rest) == 0 {
		return nil, io.EOF
	}
	r := e.rest[0]
	e.rest, e.texts = e.rest[1:], e.texts[:0]
	e.record = kafka.Record{Headers: e.record.Headers[:0]}
	if r.Key != "" {
		e.key.Reset(e.bytesOf(r.Key))
		e.record.Key = &e.key
	}
	if r.Value != nil {
		e.value.Reset(r.Value)
		e.record.Value = &e.value
	}
	for _, h := range r.Headers {
		e.record.Headers = append(e.record.Headers, kafka.Header{Key: h.Name, Value: e.bytesOf(h.Value)})
	}
	return &e.record, nil
}

func (e *encoder) bytesOf(text string) []byte {
	e.texts = append(e.texts, text...)
	return e.texts[len(e.texts)-len(text):]
}
