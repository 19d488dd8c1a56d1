package kafkalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
)

// Whoever reads or writes a partition of one of Config.Indexed stores its index, a segment to a record,
// in Config.IndexTopic. That only saves reading: what no segment accounts for is read in full.
const (
	// A reader that follows a partition stores a segment of followedBytes. A scan leaves less than scannedBytes for the next.
	followedBytes = 8 << 20
	scannedBytes  = 256 << 10
	// storePatience bounds how long storing holds up a reader.
	storePatience = 5 * time.Second
)

// storedSegment has its keys as bytes, since they need not be text.
type storedSegment struct {
	extent
	Keys []storedKey `json:"keys"`
}

type storedKey struct {
	Key     []byte   `json:"key"`
	Extents []extent `json:"extents"`
}

// indexKey is that of a partition's stored segments. The number is their format's.
func indexKey(p stream.Partition, birth string) string {
	return fmt.Sprintf("\x00index 1 %s %d %s", p.Topic, p.Index, birth)
}

// birthOf returns the time of a partition's first record. It fails if that has been trimmed.
func (l *Log) birthOf(ctx context.Context, p stream.Partition) (birth string, err error) {
	err = l.retry(ctx, func() error {
		response, err := l.fetchCommitted(ctx, p, 0, 1)
		if err != nil {
			return err
		}
		birth = "unknown"
		if records := response.RecordSet.Records; records != nil {
			if first, err := records.ReadRecord(); err == nil {
				birth = fmt.Sprint(first.Time.UnixMilli())
			}
		}
		return nil
	})
	if errors.Is(err, kafka.OffsetOutOfRange) {
		err = stream.ErrHistoryLost
	}
	if err != nil {
		return "", fmt.Errorf("read %s from offset 0: %w", l.label(p), err)
	}
	return birth, nil
}

// loadIndex takes in the segments that have been stored since it last looked, and returns their key.
// With recheck, it makes sure that the partition is still the same, and whole.
func (l *Log) loadIndex(ctx context.Context, p stream.Partition, recheck bool) (key string, err error) {
	x := l.indexes[p]
	x.mu.Lock()
	birth := x.birth
	x.mu.Unlock()
	if birth == "" || recheck {
		if birth, err = l.birthOf(ctx, p); err != nil {
			return "", err
		}
	}
	x.mu.Lock()
	if x.birth != "" && x.birth != birth {
		x.next, x.segments = 0, nil
	}
	next := x.next
	x.birth = birth
	x.mu.Unlock()
	key = indexKey(p, birth)
	return key, l.ScanFrom(ctx, l.indexTopic, key, next, func(r stream.Record) error {
		x.mu.Lock()
		defer x.mu.Unlock()
		var stored storedSegment
		if r.Offset >= x.next && x.birth == birth && json.Unmarshal(r.Value, &stored) == nil {
			s := &segment{extent: stored.extent, keys: map[string][]extent{}}
			for _, k := range stored.Keys {
				s.keys[string(k.Key)] = k.Extents
			}
			x.insert(s)
			x.next = r.Offset + 1
		}
		return nil
	})
}

// noteWritten indexes what this process stored, since its stages are handed that and do not read it.
func (l *Log) noteWritten(ctx context.Context, p stream.Partition, first int64, records []stream.Record) {
	x := l.indexes[p]
	if x == nil || !x.adjoins(first) {
		return
	}
	batch := stream.Batch{Records: slices.Clone(records), Next: first + int64(len(records))}
	for i := range batch.Records {
		batch.Records[i].Offset = first + int64(i)
	}
	x.note(first, batch)
	l.storeIndex(ctx, p, followedBytes)
}

// storeIndex stores the segments that have reached a size. A failure, as of an account that may only read, costs others time and no more.
func (l *Log) storeIndex(ctx context.Context, p stream.Partition, size int) {
	for _, s := range l.indexes[p].seal(size) {
		if err := l.storeSegment(ctx, p, s); err != nil {
			l.logger.Debug("an index was not stored", zap.String("partition", l.label(p)), zap.Error(err))
		}
	}
}

func (l *Log) storeSegment(ctx context.Context, p stream.Partition, s *segment) error {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	key, err := l.loadIndex(ctx, p, false)
	if err != nil || l.indexes[p].dropIfSpare(s) {
		return err
	}
	stored := storedSegment{extent: s.extent}
	for key, extents := range s.keys {
		stored.Keys = append(stored.Keys, storedKey{[]byte(key), extents})
	}
	value, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return l.Append(ctx, []stream.Record{{Topic: l.indexTopic, Key: key, Value: value}})
}
