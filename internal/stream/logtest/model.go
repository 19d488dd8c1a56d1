package logtest

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/stream"
)

// anyAppendsMatchTheModel checks that, however records are mixed and split
// into calls, Read and Scan give each key's records in the order of appending.
func anyAppendsMatchTheModel(t *testing.T, s store) {
	log, topics := s.open(t), []string{Topic, OtherTopic}
	// The cases are drawn from fixed seeds, so every run tests the same ones.
	for seed := range 15 {
		keys := []string{"a" + strconv.Itoa(seed), "b" + strconv.Itoa(seed), "c" + strconv.Itoa(seed)}
		record := rapid.Custom(func(t *rapid.T) stream.Record {
			r := stream.Record{
				Topic: rapid.SampledFrom(topics).Draw(t, "topic"),
				Key:   rapid.SampledFrom(keys).Draw(t, "key"),
				Value: rapid.SliceOf(rapid.Byte()).Draw(t, "value"),
			}
			r.Headers = append(r.Headers, rapid.SliceOfN(rapid.Make[stream.Header](), 0, 3).Draw(t, "headers")...)
			return r
		})
		calls := rapid.SliceOfN(rapid.SliceOfN(record, 0, 20), 1, 4).Example(seed)
		for _, records := range calls {
			Must(t, log.Append(t.Context(), records))
		}
		for _, topic := range topics {
			all := ReadAll(t, log, topic)
			for _, key := range keys {
				want := only(slices.Concat(calls...), topic, key)
				Same(t, only(all, topic, key), want)
				Same(t, scan(t, log, topic, key), want)
			}
		}
	}
}

func only(records []stream.Record, topic, key string) []stream.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r stream.Record) bool { return r.Topic != topic || r.Key != key })
}
