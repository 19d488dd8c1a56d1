package meter

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestALogGetsFewLinesAndATerminalKeepsNone(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "2/10\n4/12, about 40s left\n",
		true:  eraseLine + "2/10" + eraseLine + "3/10, about 7s left" + eraseLine + "4/12, about 40s left" + eraseLine,
	} {
		var out strings.Builder
		m, start := New(&out, func(done, total int64) string { return fmt.Sprint(done, "/", total) }), time.Unix(1e9, 0)
		m.terminal = terminal
		m.showAt(start, 2, 10)
		m.showAt(start.Add(time.Millisecond), 2, 10)
		m.showAt(start.Add(time.Second), 3, 10)
		m.showAt(start.Add(10*time.Second), 4, 12)
		if m.Close(); out.String() != want {
			t.Errorf("terminal %v: wrote %q, want %q", terminal, out.String(), want)
		}
	}
}

func TestAnEstimateStopsAtTheTotal(t *testing.T) {
	var out strings.Builder
	NewBytes(&out, "Copying", 5*megabyte).AdvanceTo(9 * megabyte)
	if want := "Copying: 5 of 5 MB\n"; out.String() != want {
		t.Errorf("wrote %q, want %q", out.String(), want)
	}
}
