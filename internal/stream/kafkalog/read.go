package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/scoreline/scoreline/internal/stream"
)

const (
	// fetchBytes counts compressed bytes. A broker sends the first batch whole
	// however large it is.
	fetchBytes = 512 << 10
	// pageBytes is the expanded size past which the rest of a fetch is left for
	// the next one.
	pageBytes = 4 << 20
	// blockBytes is the most that values share of one allocation.
	blockBytes = 64 << 10
	// fetchWait is how long a broker holds an idle fetch. It answers as soon as
	// there is a record, and cancelling does not wait for it.
	fetchWait = 5 * time.Second
)

// Read implements stream.Log. It passes over aborted transactions, and waits for open ones.
func (l *Log) Read(ctx context.Context, p stream.Partition, offset int64) (stream.Batch, error) {
	batch, err := l.read(ctx, p, offset, everything)
	if x := l.indexes[p]; x != nil && err == nil {
		x.note(offset, batch)
		l.storeIndex(ctx, p, followedBytes)
	}
	return batch, err
}

// selection is the keys that a read wants, and the compressed bytes that it asks for.
type selection struct {
	key   func(string) bool
	bytes int32
}

var everything = selection{key: func(string) bool { return true }, bytes: fetchBytes}

// read waits until it can pass offset, and returns the records with wanted keys.
func (l *Log) read(ctx context.Context, p stream.Partition, offset int64, wanted selection) (stream.Batch, error) {
	batch, err := l.readStored(ctx, p, offset, wanted)
	if err != nil {
		return stream.Batch{}, err
	}
	return l.joinPieces(ctx, p, batch)
}

// readStored is read, with large records still in their pieces.
func (l *Log) readStored(ctx context.Context, p stream.Partition, offset int64, wanted selection) (stream.Batch, error) {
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

func (l *Log) fetch(ctx context.Context, p stream.Partition, offset int64, wanted selection) (stream.Batch, error) {
	response, err := l.fetchCommitted(ctx, p, offset, wanted.bytes)
	if err != nil {
		return stream.Batch{}, err
	}
	// What lies before an open transaction is all that there is to work on for now.
	end := response.LastStableOffset
	d := decoder{topic: p.Topic, wanted: wanted.key, batch: stream.Batch{Next: offset, End: end}}
	d.batch.Records = make([]stream.Record, 0, min(pageBytes/512, max(0, end-offset)))
	// Reading the stream as a whole would hide transaction markers, and a reader
	// would then never reach the end of a partition that ends with one.
	var batches []kafka.RecordReader
	if s, ok := response.RecordSet.Records.(*protocol.RecordStream); ok {
		batches = s.Records
	}
	aborted := newAborts(response.AbortedTransactions)
	for _, records := range batches {
		if d.size >= pageBytes {
			break
		}
		if err := d.add(records, aborted.hides(records)); err != nil {
			return stream.Batch{}, err
		}
	}
	return d.batch, nil
}

// fetchCommitted goes round the Client's own method, which drops the list of aborted transactions.
func (l *Log) fetchCommitted(ctx context.Context, p stream.Partition, offset int64, most int32) (*fetch.ResponsePartition, error) {
	const none = -1
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := l.client.Transport.RoundTrip(ctx, l.client.Addr, &fetch.Request{
		ReplicaID: none, SessionID: none, SessionEpoch: none,
		MinBytes: 1, MaxBytes: most, MaxWaitTime: int32(fetchWait.Milliseconds()),
		IsolationLevel: int8(kafka.ReadCommitted),
		Topics: []fetch.RequestTopic{{Topic: l.qualify(p.Topic), Partitions: []fetch.RequestPartition{{
			Partition: int32(p.Index), FetchOffset: offset, PartitionMaxBytes: most,
			CurrentLeaderEpoch: none, LogStartOffset: none,
		}}}},
	})
	if err != nil {
		return nil, err
	}
	response, ok := answer.(*fetch.Response)
	if ok && response.ErrorCode != 0 {
		return nil, kafka.Error(response.ErrorCode)
	}
	if !ok || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, protocol.ErrNoPartition
	}
	partition := &response.Topics[0].Partitions[0]
	if partition.ErrorCode != 0 {
		return nil, kafka.Error(partition.ErrorCode)
	}
	return partition, nil
}

// decoder gathers Kafka's record batches into a stream.Batch.
type decoder struct {
	topic  string
	wanted func(key string) bool
	batch  stream.Batch
	size   int
	key    string
	// spare is the unused rest of the block that values are cut from.
	spare []byte
}

func (d *decoder) add(records kafka.RecordReader, hidden bool) error {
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
			if !hidden {
				err = d.keep(r)
			}
		}
		if err := errors.Join(err, release(r.Key), release(r.Value)); err != nil {
			return err
		}
	}
}

func (d *decoder) keep(r *kafka.Record) error {
	key, err := d.contents(r.Key)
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
	if record.Value, err = d.contents(r.Value); err != nil {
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

// contents gives many small values one allocation, and a lone record no more than it needs.
func (d *decoder) contents(b kafka.Bytes) ([]byte, error) {
	if b == nil || b.Len() == 0 {
		return nil, nil
	}
	n := b.Len()
	if n > len(d.spare) {
		d.spare = make([]byte, max(n, min(d.size, blockBytes)))
	}
	value := d.spare[:n:n]
	d.spare = d.spare[n:]
	_, err := io.ReadFull(b, value)
	return value, err
}

// release returns a key's or value's pages to kafka-go's pool.
func release(b kafka.Bytes) error {
	if b == nil {
		return nil
	}
	return b.Close()
}
