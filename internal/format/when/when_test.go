package when_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/format/when"
)

func TestSpellings(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for want, texts := range map[string][]string{
		"2026-03-15T17:00:00Z": {
			"2026-03-15T17:00:00Z", "2026-03-15 18:00", " 2026/3/15  18:00:00 ", "2026-03-15T12:00:00-05:00", "2026-03-15 22:30 +0530",
			"2026-03-15 17:00 UTC", "2026-03-15 19:00 GMT+2", "1773594000", "1773594000000", "20260315T170000Z", "15/03/2026 18:00",
			"3/15/2026 6:00 PM", "15.03.2026, 18.00", "March 15th, 2026 at 6pm", "Sunday, 15 March 2026, 6:00\u202fp.m.", "15-MAR-2026 18:00",
		},
		"2026-04-03T21:59:59.999Z": {"2026-04-03", "3.4.2026", "3. 4. 2026.", "Apr 3, 2026", "3rd of April 2026", "20260403"},
		"2026-04-03T22:00:00Z":     {"2026-04-03 24:00", "04/04/2026 12:00 am"},
	} {
		for _, text := range texts {
			if got, err := when.Parse(text, berlin); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
				t.Errorf("%q gave %v, %v; want %s", text, got.UTC(), err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"03/04/2026": "write 2026-04-03 or 2026-03-04", "03-04-2026 10:00": "ambiguous", "15/03/26": "four digits",
		"2026-02-30": "calendar", "2026-13-01": "calendar", "3.15.2026": "calendar", "1 Smarch 2026": "calendar",
		"2026-03-15 25:00": "time of day", "2026-03-15 13:00 pm": "time of day", "2026-03-15 10:00+25": "offset",
		"2026-03-15 10:00 CST": "not a date", "": "not a date", "46096.5": "not a date", "March 15": "not a date",
	} {
		if got, err := when.Parse(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestAnyMomentIsReadBackOrCalledAmbiguous(t *testing.T) {
	layouts := []string{time.RFC3339, time.RFC1123Z, time.DateTime, "02/01/2006 15:04:05", "1/2/2006 3:04:05 PM", "2.1.2006 15:04:05", "January 2, 2006 3:04:05pm"}
	rapid.Check(t, func(t *rapid.T) {
		want := time.Unix(rapid.Int64Range(1e9, 4e9).Draw(t, "unix"), 0).UTC()
		text := want.Format(rapid.SampledFrom(layouts).Draw(t, "layout"))
		ambiguous := strings.Contains(text, "/") && want.Day() <= 12 && want.Day() != int(want.Month())
		if got, err := when.Parse(text, nil); ambiguous != (err != nil) || err == nil && !got.Equal(want) {
			t.Fatalf("%q gave %v, %v", text, got, err)
		}
	})
}
