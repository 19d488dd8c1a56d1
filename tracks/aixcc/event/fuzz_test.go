package event_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// A line that is accepted must be usable by every later stage, or it would be acknowledged and never scored.
func FuzzAcceptedLinesBecomeFacts(f *testing.F) {
	log, err := os.ReadFile("../../../testdata/aixcc/round-1/audit.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range bytes.Lines(log) {
		if ev, _ := event.Parse(line); !seen[ev.Type] {
			seen[ev.Type] = true
			f.Add(line)
			f.Add(line[:len(line)/2])
		}
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		ev, err := event.Parse(line)
		if err != nil {
			return
		}
		fact, err := ev.Fact()
		if err != nil {
			t.Fatalf("it makes no fact: %v", err)
		}
		fact.Contest = ev.Round
		if err := fact.Seal(); err != nil {
			t.Fatalf("its fact cannot be sealed: %v", err)
		}
		back, err := event.FromFact(fact)
		if err != nil || back.Type != ev.Type || back.Time != ev.Time || (back.Payload == nil) != (ev.Payload == nil) {
			t.Errorf("%+v comes back as %+v, %v", ev, back, err)
		}
	})
}
