package locallog

import (
	"errors"
	"reflect"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/scoreline/scoreline/internal/stream"
)

// The checksum is made to fit, or no input would reach the decoder.
func FuzzRunsAreWholeOrDamaged(f *testing.F) {
	seed := pack("facts", []stream.Record{{Value: []byte(`{"v":1}`), Headers: []stream.Header{{Name: "source", Value: "a.jsonl:1"}}}, {}})
	plain, err := s2.Decode(nil, seed[0].data)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(plain, uint8(2))
	f.Add(plain, uint8(3))
	f.Fuzz(func(t *testing.T, plain []byte, count uint8) {
		open := func(r run) ([]stream.Record, error) {
			r.checksum = r.sum()
			records, _, err := r.unpack(nil, r.topic)
			return records, err
		}
		records, err := open(run{topic: "facts", key: "k", next: int64(count), data: s2.Encode(nil, plain)})
		if errors.Is(err, errDamaged) {
			return
		}
		if err != nil || len(records) != int(count) {
			t.Fatalf("%d records of %d, %v", len(records), count, err)
		}
		for _, r := range pack("facts", records) {
			if again, err := open(r); err != nil || !reflect.DeepEqual(again, records[r.first:r.next]) {
				t.Errorf("%v comes back as %v, %v", records, again, err)
			}
		}
	})
}
