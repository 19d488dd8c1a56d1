package locallog

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/scoreline/scoreline/internal/stream"
)

// runBytes is the size, before compression, at which a run is closed.
const runBytes = 1 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// run is one row: consecutive records of a topic that share a key. Its data is
// an S2 block that holds, for each record, the value, the number of headers,
// and their names and values. Numbers are uvarints; strings follow their length.
type run struct {
	topic, key  string
	first, next int64
	checksum    uint32
	data        []byte
}

// sum covers the position too, so that a sound run in the wrong place is caught.
func (r run) sum() uint32 {
	place := appendString(appendString(nil, r.topic), r.key)
	place = binary.AppendVarint(binary.AppendVarint(place, r.first), r.next)
	return crc32.Update(crc32.Checksum(place, castagnoli), castagnoli, r.data)
}

// workspace is the buffers of one call of pack.
type workspace struct{ plain, scratch []byte }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// pack encodes the records of one topic as runs, with offsets from 0 and no
// checksum: both are settled under the write lock.
func pack(topic string, records []stream.Record) []run {
	var (
		runs  []run
		first int
	)
	space, _ := workspaces.Get().(*workspace)
	plain, scratch := space.plain[:0], space.scratch
	defer func() {
		space.plain, space.scratch = plain, scratch
		workspaces.Put(space)
	}()
	for i, r := range records {
		plain = appendString(plain, r.Value)
		plain = binary.AppendUvarint(plain, uint64(len(r.Headers)))
		for _, h := range r.Headers {
			plain = appendString(appendString(plain, h.Name), h.Value)
		}
		next := i + 1
		if next < len(records) && records[next].Key == r.Key && len(plain) < runBytes {
			continue
		}
		scratch = s2.Encode(scratch[:cap(scratch)], plain)
		runs = append(runs, run{
			topic: topic, key: r.Key, first: int64(first), next: int64(next),
			data: append([]byte(nil), scratch...),
		})
		plain, first = plain[:0], next
	}
	return runs
}

func appendString[S string | []byte](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// unpack appends the run's records to dst, under the given topic name, and
// reports their encoded size. Their values share one buffer.
func (r run) unpack(dst []stream.Record, topic string) ([]stream.Record, int, error) {
	if r.sum() != r.checksum {
		return nil, 0, r.damaged("fail their checksum")
	}
	plain, err := s2.Decode(nil, r.data)
	if err != nil {
		return nil, 0, r.damaged("cannot be decompressed")
	}
	d := decoder{rest: plain}
	dst = slices.Grow(dst, int(min(max(r.next-r.first, 0), int64(len(plain)))))
	var previous []stream.Header
	for offset := r.first; offset < r.next && !d.failed; offset++ {
		record := stream.Record{Topic: topic, Key: r.key, Offset: offset, Value: d.bytes()}
		if n := d.length(); n > 0 {
			record.Headers = make([]stream.Header, n)
			for i := range record.Headers {
				var like stream.Header
				if i < len(previous) {
					like = previous[i]
				}
				record.Headers[i] = stream.Header{Name: d.text(like.Name), Value: d.text(like.Value)}
			}
			previous = record.Headers
		}
		dst = append(dst, record)
	}
	if d.failed || len(d.rest) > 0 {
		return nil, 0, r.damaged("cannot be decoded")
	}
	return dst, len(plain), nil
}

func (r run) damaged(symptom string) error {
	return fmt.Errorf("records %d to %d %s: %w", r.first, r.next-1, symptom, errDamaged)
}

// decoder yields zero values, and sets failed, where its input runs out.
type decoder struct {
	rest   []byte
	failed bool
}

// length reads a count of things that each take at least a byte.
func (d *decoder) length() int {
	n, width := binary.Uvarint(d.rest)
	if width <= 0 || n > uint64(len(d.rest[width:])) {
		d.failed = true
		return 0
	}
	d.rest = d.rest[width:]
	return int(n)
}

// text shares a likely string, if that is what it reads.
func (d *decoder) text(likely string) string {
	if b := d.bytes(); string(b) != likely {
		return string(b)
	}
	return likely
}

func (d *decoder) bytes() []byte {
	n := d.length()
	if n == 0 {
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}
