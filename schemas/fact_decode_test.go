package schemas

import (
	"reflect"
	"slices"
	"testing"
)

func FuzzPlainFactsAreReadLikeAnyOther(f *testing.F) {
	fact := Fact{Contest: "é", Track: "t", Kind: "k", Task: "a", Entrant: "e", Time: -5, Slot: "s", Seq: 2, Source: "f:1", Received: 9, Data: []byte(`{"data":[1]}`)}
	if err := fact.Seal(); err != nil {
		f.Fatal(err)
	}
	record, err := Marshal(&fact)
	if got, ok := decodePlainFact(record); err != nil || !ok || !reflect.DeepEqual(got, fact) {
		f.Fatalf("%s is read as %+v, %t, %v", record, got, ok, err)
	}
	f.Add(record)
	f.Add([]byte(`{"v":1,"data":null,"id":"late"}`))
	f.Add([]byte(`{"v":1,"id":"a","id":null,"data":1,"data":{}}`))
	f.Fuzz(func(t *testing.T, whole []byte) {
		for i := range min(len(whole), 300) + 1 { // and each with one byte fewer
			record := slices.Concat(whole[:max(0, i-1)], whole[i:])
			got, ok := decodePlainFact(record)
			if general, err := decodeAnyFact(record); ok && (err != nil || !reflect.DeepEqual(got, general)) {
				t.Fatalf("%s is read as %+v, not %+v, %v", record, got, general, err)
			}
		}
	})
}
