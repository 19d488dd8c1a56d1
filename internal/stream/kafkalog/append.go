package kafkalog

import (
	"context"
	"fmt"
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
		if len(batch[0].Value) > pieceBytes { // so it is alone in its batch
			closing, err := l.sendPieces(ctx, p, batch[0])
			if err != nil {
				return err
			}
			batch = []stream.Record{closing}
		}
		if _, err := l.produce(ctx, p, batch); err != nil {
			return err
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
	encoded := make([]kafka.Record, len(records))
	for i, r := range records {
		e := &encoded[i]
		e.Value = kafka.NewBytes(r.Value)
		if r.Key != "" {
			e.Key = kafka.NewBytes([]byte(r.Key))
		}
		e.Headers = make([]kafka.Header, len(r.Headers))
		for j, h := range r.Headers {
			e.Headers[j] = kafka.Header{Key: h.Name, Value: []byte(h.Value)}
		}
	}
	return kafka.NewRecordReader(encoded...)
}
