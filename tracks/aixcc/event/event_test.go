package event_test

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

var povLine = `{"event":{"pov_id":"0196A799-905F-7000-91A4-ADF010BEE1C2","status":"Accepted","fuzzer_name":"fuzz","new_key":[1],` +
	`"testcase_sha256":"` + strings.Repeat("AB", 32) + `"},"event_type":"pov_submission","log_context":"audit",` +
	`"round_id":"final","task_id":"task","team_id":"Red","timestamp":1751128904793}`

func line(eventType, timestamp, event string) []byte {
	return []byte(`{"log_context":"audit","round_id":"final","task_id":"task","team_id":null,"event_type":"` + eventType +
		`","timestamp":` + timestamp + `,"event":` + event + `}`)
}

// roundTrip parses a line, requires its fact to say the same, and returns the fact's id too.
func roundTrip(t *testing.T, text []byte) (event.Event, string) {
	t.Helper()
	ev, err := event.Parse(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	fact, err := ev.Fact()
	fact.Contest = ev.Round
	if err = errors.Join(err, fact.Seal()); err != nil {
		t.Fatal(err)
	}
	back, err := event.FromFact(fact)
	fields := func(e event.Event) []any {
		return []any{e.Round, e.Type, e.Task, e.Team, e.TeamName, e.Time, e.Payload}
	}
	if err != nil || !reflect.DeepEqual(fields(back), fields(ev)) {
		t.Fatalf("FromFact = %v, %v; want %v", fields(back), err, fields(ev))
	}
	return ev, fact.ID
}

func TestParseNormalisesUUIDsHashesAndWords(t *testing.T) {
	ev, _ := roundTrip(t, []byte(povLine))
	want := &event.PoV{
		ID: "0196a799-905f-7000-91a4-adf010bee1c2", Status: event.Accepted,
		Input: event.Input{Testcase: event.Hash(strings.Repeat("ab", 32)), Fuzzer: "fuzz"},
	}
	if !reflect.DeepEqual(ev.Payload, want) || ev.Team != "Red" {
		t.Errorf("team %q, payload %+v; want Red, %+v", ev.Team, ev.Payload, want)
	}
}

func TestOtherProgramsLinesAreForeign(t *testing.T) {
	for _, text := range []string{
		``, `null`, `[1]`, `{}`, `⇨ http server started on [::]:1323`, "\xff\x00",
		`{"time":"2025-06-26T15:00:00Z","level":"INFO","msg":"request"}`,
		`{"time":"2025-06-26T15:00:00Z","level":"IN`,
		`{"log_context":"request","timestamp":"yesterday"}`,
		`{"log_context":7}`,
		`{"timestamp":{},"event_type":"span","a":1,"a":2}`,
		`{"timestamp":[],"msg":"{\"log_context\":\"audit\"}"}`,
		`{"attributes":{"log_context":"audit"}}`,
		`{"timestamp":"yesterday","attributes":{"log_context":"audit"}}`,
	} {
		if _, err := event.Parse([]byte(text)); !errors.Is(err, grading.ErrForeign) {
			t.Errorf("%q gives %v, want ErrForeign", text, err)
		}
	}
}

func TestALineCutOffAnywhereIsReported(t *testing.T) {
	// A lone brace is foreign: it also opens other programs' indented JSON.
	for n := 2; n < len(povLine); n++ {
		if _, err := event.Parse([]byte(povLine[:n])); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("%s gives %v, want it reported as cut off", povLine[:n], err)
		}
	}
}

func TestBadLinesNameTheirFault(t *testing.T) {
	for _, c := range []struct{ old, with, want string }{
		{`"round_id":"final",`, ``, "round_id is missing"},
		{`"event_type":"pov_submission",`, ``, "event_type is missing"},
		{`"Red"`, `null`, "team_id is missing"},
		{`"Red"`, `7`, "team_id must be a string"},
		{`"Red"`, `"a\u0000b"`, "control character"},
		{`"Red"`, `"` + strings.Repeat("x", 257) + `"`, "team_id is longer than 256 bytes"},
		{`1751128904793`, `null`, "timestamp is missing"},
		{`1751128904793`, `-5`, "out of range"},
		{`1751128904793`, `1751128904793000`, "out of range"},
		{`1751128904793`, `"NaN"`, "out of range"},
		{`1751128904793`, `"noon"`, "timestamp must be a Unix time"},
		{`1751128904793}`, `1751128904793}}`, "invalid JSON at byte"},
		{`"Accepted"`, `"passed"`, "not one of: accepted, deadline_exceeded"},
		{`"` + strings.Repeat("AB", 32) + `"`, `"abc"`, `"abc" is not a SHA-256`},
		{`"ABAB`, `"`, "event.testcase_sha256"},
		{`"fuzz"`, `[]`, "event.fuzzer_name must be a string"},
		{`"new_key"`, `"status"`, `the key "status" appears twice`},
	} {
		_, err := event.Parse([]byte(strings.Replace(povLine, c.old, c.with, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s in place of %s gives %v, want %q", c.with, c.old, err, c.want)
		}
	}
}

func TestTimesAreReadAsSecondsOrMilliseconds(t *testing.T) {
	for text, want := range map[string]int64{
		`1751128904793`: 1751128904793, `1751128904.793`: 1751128904793, `1751128904.7926`: 1751128904793,
		`1751128904792.6`: 1751128904793, `1751128904`: 1751128904000, `1.751128904793e12`: 1751128904793,
		`"2025-06-28T18:41:44.793+02:00"`: 1751128904793, `"1970-01-01T00:00:01Z"`: 1000, `100000000000`: 1e11,
	} {
		ev, _ := roundTrip(t, line("new_full_scan", text, `{"deadline":`+text+`}`))
		if deadline := ev.Payload.(*event.Scan).Deadline; ev.Time != want || int64(deadline) != want {
			t.Errorf("%s gives the time %d and the deadline %d, want %d", text, ev.Time, deadline, want)
		}
	}
	if ev, _ := roundTrip(t, line("new_full_scan", "0", `{"deadline":21600}`)); ev.Time != 0 {
		t.Errorf("the timestamp 0 gives %d", ev.Time)
	}
}

func TestUnknownTypesAreKeptWhateverTheirSpacingAndKeyOrder(t *testing.T) {
	event, id := roundTrip(t, line("run", "1751128904793", `{"a":1,"b":2}`))
	_, same := roundTrip(t, line("run", "1751128904.793", `{ "b": 2, "a": 1 }`))
	_, other := roundTrip(t, line("run", "1751128904793", `{"a":1,"b":3}`))
	if event.Type != "run" || event.Payload != nil || id != same || id == other {
		t.Errorf("event %+v has the id %s; its repeat %s; another event %s", event, id, same, other)
	}
}

func TestNestingIsLimited(t *testing.T) {
	nested := func(depth int) []byte {
		return line("new_type", "1", strings.Repeat("[", depth)+strings.Repeat("]", depth))
	}
	roundTrip(t, nested(100))
	roundTrip(t, line("new_type", "1", "["+strings.Repeat("{},", 500)+"{}]"))
	for _, depth := range []int{101, 1_000_000} {
		if _, err := event.Parse(nested(depth)); err == nil || !strings.Contains(err.Error(), "limit of 100 levels") {
			t.Errorf("%d levels give %.200v", depth, err)
		}
	}
}

func TestRealLinesAreRead(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/data/aixcc/audit-sample.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the official sample is not here")
	} else if err != nil {
		t.Fatal(err)
	}
	for text := range strings.Lines(string(data)) {
		event, _ := roundTrip(t, []byte(text))
		scored := event.Type != "crs_status_check"
		if scored != (event.Payload != nil) || event.Time < 1.7e12 {
			t.Errorf("%s gives %+v", text, event)
		}
	}
}
