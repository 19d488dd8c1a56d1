package stream

import (
	"context"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestAnInboxHandsOverOnlyTheOffsetsThatWereStored(t *testing.T) {
	var relay Relay
	p := Partition{Topic: "facts"}
	in := newInbox()
	defer relay.subscribe(p, in)()
	store := func(p Partition, first int64, values string) {
		var records []Record
		for _, c := range []byte(values) {
			records = append(records, Record{Value: []byte{c}})
		}
		relay.Stored(t.Context(), p, first, records)
	}
	store(p, 7, "hi") // writers finish in any order, and another process wrote 5 and 6
	store(p, 1, "bcde")
	store(Partition{Topic: "facts", Index: 1}, 5, "xy")
	got := map[int64]string{}
	for _, offset := range []int64{0, 2, 5, 7, 9} {
		batch, _ := in.take(t.Context(), offset)
		for i, record := range batch.Records {
			want.Equal(t, record.Offset, offset+int64(i))
			want.Equal(t, batch.Next, offset+int64(len(batch.Records)))
			got[offset] += string(record.Value)
		}
	}
	want.Equal(t, got, map[int64]string{2: "cde", 7: "hi"})
}

func TestAStageThatTakesNothingIsLeftToReadTheLog(t *testing.T) {
	var relay Relay
	in := newInbox()
	defer relay.subscribe(Partition{}, in)()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	half := []Record{{Value: make([]byte, relayBytes/2)}}
	for offset := range int64(5) {
		relay.Stored(impatient, Partition{}, offset, half)
	}
	for offset := range int64(5) {
		_, handed := in.take(t.Context(), offset)
		want.Equal(t, handed, offset >= 3)
	}
}
