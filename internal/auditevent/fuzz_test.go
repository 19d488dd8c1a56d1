package auditevent_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/scoreline/scoreline/internal/auditevent"
)

// A line that is accepted must be usable by every later stage, or it would be acknowledged and never scored.
func FuzzAcceptedLinesBecomeFacts(f *testing.F) {
	log, err := os.ReadFile("../../testdata/aixcc/round-1/audit.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range bytes.Lines(log) {
		if event, _ := auditevent.Parse(line); !seen[event.Type] {
			seen[event.Type] = true
			f.Add(line)
			f.Add(line[:len(line)/2])
		}
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		event, err := auditevent.Parse(line)
		if err != nil {
			return
		}
		fact, err := event.Fact()
		if err != nil {
			t.Fatalf("it makes no fact: %v", err)
		}
		fact.Contest = event.Round
		if err := fact.Seal(); err != nil {
			t.Fatalf("its fact cannot be sealed: %v", err)
		}
		back, err := auditevent.FromFact(fact)
		if err != nil || back.Type != event.Type || back.Time != event.Time || (back.Payload == nil) != (event.Payload == nil) {
			t.Errorf("%+v comes back as %+v, %v", event, back, err)
		}
	})
}
