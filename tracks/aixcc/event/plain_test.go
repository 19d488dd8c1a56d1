package event

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

// checkAgainstStrict insists that the quick way changes no event, no fault and no byte that a fact's id hashes.
func checkAgainstStrict(t *testing.T, line []byte) {
	t.Helper()
	got, err := Parse(line)
	strict, fault := parseStrictly(line)
	if fmt.Sprint(err) != fmt.Sprint(fault) {
		t.Fatalf("%q: the fault is %v, not %v", line, err, fault)
	} else if err != nil {
		return
	}
	fact, err := got.Fact()
	want.NoError(t, err)
	fact.Contest = got.Round
	want.NoError(t, fact.Seal())
	plain, err := strict.Fact()
	want.NoError(t, err)
	want.NoError(t, (*jsontext.Value)(&plain.Data).Canonicalize(jsontext.CanonicalizeRawInts(false), alreadyRead))
	if !bytes.Equal(fact.Data, plain.Data) {
		t.Fatalf("%q: the data is %s, not %s", line, fact.Data, plain.Data)
	}
	if p, _ := newPayload(strict.Type); p != nil {
		want.NoError(t, json.Unmarshal(strict.raw, p, alreadyRead))
		strict.Payload = p
	}
	for _, ev := range []*Event{&got, &strict} {
		if truth, ok := ev.Payload.(*GroundTruth); ok { // only its presence counts
			truth.Original = fmt.Append(nil, truth.Revised())
		}
		ev.raw = nil
	}
	if !reflect.DeepEqual(got, strict) {
		t.Fatalf("%q is read as %+v, not %+v", line, got, strict)
	}
}

func FuzzPlainLinesAreReadLikeAnyOther(f *testing.F) {
	log, err := os.ReadFile("../../../testdata/aixcc/round-1/audit.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range bytes.Lines(log) {
		if ev, _ := Parse(line); !seen[ev.Type] {
			seen[ev.Type] = true
			f.Add(line)
		}
	}
	for _, rest := range []string{
		`"timestamp":17,"event":null`, `"timestamp":null`, `"timestamp":-1`, `"timestamp":1.5`, `"timestamp":1,"x":1,"x":1`,
		`"timestamp":1,"x":{"a":1,"a":1}`, `"timestamp":1,"team_id":7`, `"timestamp":1,"team_name":"é<\u00e9"`,
	} {
		f.Add([]byte(`{"log_context":"audit","round_id":"r","event_type":"other",` + rest + `}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		for i := range min(len(line), 600) + 1 { // and each with one byte fewer
			checkAgainstStrict(t, slices.Concat(line[:max(0, i-1)], line[i:]))
		}
	})
}
