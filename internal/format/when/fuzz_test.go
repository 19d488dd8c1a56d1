package when_test

import (
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/format/when"
)

func FuzzAcceptedTimesSurvivePrinting(f *testing.F) {
	for _, text := range []string{
		"2026-03-15", "2026-03-15T23:59:01.5+05:30", "Sun, 15th of March 2026 at 11.59 p.m.", "15.3.2026 24:00 UTC",
		"3/15/2026 9am", "20260315T235900Z", "1773619140.25", "1773619140250",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		moment, err := when.Parse(text, nil)
		if err != nil || moment.Year() > 9999 { // 24:00 on the last day of 9999
			return
		}
		printed := moment.Format(time.RFC3339Nano)
		if again, err := when.Parse(printed, time.FixedZone("", 3600)); err != nil || !again.Equal(moment) {
			t.Errorf("%q is %s, which reads as %s, %v", text, printed, again, err)
		}
	})
}
