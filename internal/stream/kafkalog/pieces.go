package kafkalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/stream"
)

// A record too large for a managed service is stored as pieces of its value,
// and then a closing record with the rest of the value and the pieces' offsets.
// Only the closing record counts, so pieces may be stored twice, be left over
// from a crash, or lie between other records.
const (
	// pieceBytes leaves room, below leastMessageBytes, for a key, headers and framing.
	pieceBytes = 7 << 20
	// pieceHeader marks a piece.
	pieceHeader = "scoreline-piece"
	// closingHeader holds the SHA-256 of the whole value and each piece's offset, with spaces between.
	closingHeader = "scoreline-pieces"
)

// sendPieces stores the start of a large value, and returns the closing record.
func (l *Log) sendPieces(ctx context.Context, p stream.Partition, r stream.Record) (stream.Record, error) {
	fields := []string{digest(r.Value)}
	for len(r.Value) > pieceBytes {
		piece := stream.Record{Key: r.Key, Value: r.Value[:pieceBytes], Headers: []stream.Header{{Name: pieceHeader, Value: fields[0]}}}
		offset, err := l.produce(ctx, p, []stream.Record{piece})
		if err != nil {
			return stream.Record{}, err
		}
		fields = append(fields, strconv.FormatInt(offset, 10))
		r.Value = r.Value[pieceBytes:]
	}
	r.Headers = append(slices.Clip(r.Headers), stream.Header{Name: closingHeader, Value: strings.Join(fields, " ")})
	return r, nil
}

// joinPieces drops a batch's pieces, and makes its first closing record whole.
// The batch ends there, which bounds its size.
func (l *Log) joinPieces(ctx context.Context, p stream.Partition, batch stream.Batch) (stream.Batch, error) {
	batch.Records = slices.DeleteFunc(batch.Records, func(r stream.Record) bool { return r.Header(pieceHeader) != "" })
	i := slices.IndexFunc(batch.Records, closes)
	if i < 0 {
		return batch, nil
	}
	whole, err := l.whole(ctx, p, batch.Records[i])
	if err != nil {
		return stream.Batch{}, err
	}
	batch.Records = append(batch.Records[:i:i], whole)
	batch.Next = whole.Offset + 1
	return batch, nil
}

func closes(r stream.Record) bool {
	return len(r.Headers) > 0 && r.Headers[len(r.Headers)-1].Name == closingHeader
}

// whole returns the record that was appended. One that only looks like a closing
// record is returned as it is, for its stage to make a dead letter of.
func (l *Log) whole(ctx context.Context, p stream.Partition, closing stream.Record) (stream.Record, error) {
	last := len(closing.Headers) - 1
	sum, offsets, _ := strings.Cut(closing.Headers[last].Value, " ")
	if strings.Count(offsets, " ") >= stream.MaxRecordBytes/pieceBytes {
		return closing, nil
	}
	var value []byte
	for field := range strings.FieldsSeq(offsets) {
		offset, err := strconv.ParseInt(field, 10, 64)
		if err != nil || offset < 0 || offset >= closing.Offset {
			return closing, nil //nolint:nilerr // The record is at fault, not the log.
		}
		batch, err := l.readStored(ctx, p, offset, everything)
		if err != nil {
			return stream.Record{}, err
		}
		if len(batch.Records) > 0 {
			value = append(value, batch.Records[0].Value...)
		}
	}
	value = append(value, closing.Value...)
	if digest(value) != sum {
		return closing, nil
	}
	closing.Value = value
	closing.Headers = append([]stream.Header(nil), closing.Headers[:last]...)
	return closing, nil
}

func digest(value []byte) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:])
}
