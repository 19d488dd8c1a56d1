package kafkalog

import (
	"context"

	"github.com/scoreline/scoreline/internal/stream"
)

// fewOffsets are read without looking for an index.
const fewOffsets = 16

// Scan implements stream.Log. It finds another producer's records only if that
// one partitions by Murmur2, as Java clients do.
func (l *Log) Scan(ctx context.Context, topic, key string, visit func(stream.Record) error) error {
	return l.ScanFrom(ctx, topic, key, 0, visit)
}

// ScanFrom implements stream.Log. It reads the key's partition, or every partition for the
// empty key. In one of Config.Indexed, it skips other keys' records.
func (l *Log) ScanFrom(ctx context.Context, topic, key string, offset int64, visit func(stream.Record) error) error {
	ends, err := l.Ends(ctx, topic)
	if err != nil {
		return err
	}
	scanned := indexes(len(ends))
	if key != "" {
		scanned = []int{partitionFor(key, l.partitions[topic])}
	}
	for _, index := range scanned {
		p, rest := stream.Partition{Topic: topic, Index: index}, extent{From: offset, To: ends[index]}
		if l.indexes[p] != nil && rest.To-rest.From > fewOffsets {
			err = l.scanIndexed(ctx, p, rest, key, visit)
		} else {
			err = l.scan(ctx, p, rest, key, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scan reads all of an extent, so that a trimmed partition is lost history and not a shorter one.
func (l *Log) scan(ctx context.Context, p stream.Partition, e extent, key string, visit func(stream.Record) error) error {
	want := selection{key: func(k string) bool { return k == key }, bytes: fetchBytes}
	if e.Bytes > 0 { // records are stored compressed, and what follows the extent is not wanted
		want.bytes = int32(min(fetchBytes, 1+e.Bytes/8)) //nolint:gosec // it is bounded
	}
	for e.From < e.To {
		batch, err := l.read(ctx, p, e.From, want)
		if err == nil {
			err = visitEach(ctx, batch, e.To, key, visit)
		}
		if err != nil {
			return err
		}
		e.From = batch.Next
	}
	return nil
}

// scanIndexed reads the key's extents, and whatever the index lacks, which it adds.
func (l *Log) scanIndexed(ctx context.Context, p stream.Partition, rest extent, key string, visit func(stream.Record) error) error {
	if _, err := l.loadIndex(ctx, p, rest.From == 0); err != nil {
		return err
	}
	defer l.storeIndex(ctx, p, scannedBytes)
	for rest.From < rest.To {
		extents, known := l.indexes[p].find(key, rest.From)
		for _, e := range extents {
			e.To = min(e.To, rest.To)
			if err := l.scan(ctx, p, e, key, visit); err != nil {
				return err
			}
		}
		if known >= rest.To {
			break
		}
		batch, err := l.Read(ctx, p, known)
		if err == nil {
			err = visitEach(ctx, batch, rest.To, key, visit)
		}
		if err != nil {
			return err
		}
		rest.From = batch.Next
	}
	return nil
}

func visitEach(ctx context.Context, batch stream.Batch, end int64, key string, visit func(stream.Record) error) error {
	for _, r := range batch.Records {
		if r.Offset >= end || r.Key != key {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
