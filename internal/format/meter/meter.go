// Package meter shows the progress of long work.
package meter

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

const (
	// A line is redrawn on a terminal, and added anywhere else, at most this often.
	redrawInterval = 100 * time.Millisecond
	logInterval    = 10 * time.Second

	eraseLine = "\r\x1b[K"
	megabyte  = 1_000_000
)

// Meter keeps a line up to date, with the time left at the pace so far. It must be closed.
type Meter struct {
	w            io.Writer
	terminal     bool
	describe     func(done, total int64) string
	start, shown time.Time
	doneAtStart  int64
}

// New returns a Meter that shows nothing until Show is called.
func New(w io.Writer, describe func(done, total int64) string) *Meter {
	return &Meter{w: w, terminal: IsTerminal(w), describe: describe}
}

// IsTerminal reports whether w is one.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Show takes the latest count. The total may change.
func (m *Meter) Show(done, total int64) { m.showAt(time.Now(), done, total) }

func (m *Meter) showAt(now time.Time, done, total int64) {
	if m.start.IsZero() {
		m.start, m.doneAtStart = now, done
	}
	interval, format := logInterval, "%s\n"
	if m.terminal {
		interval, format = redrawInterval, eraseLine+"%s"
	}
	if now.Sub(m.shown) < interval {
		return
	}
	line := m.describe(done, total)
	if done > m.doneAtStart {
		left := time.Duration(float64(now.Sub(m.start)) * float64(total-done) / float64(done-m.doneAtStart))
		line += fmt.Sprintf(", about %v left", max(time.Second, left.Round(time.Second)))
	}
	fmt.Fprintf(m.w, format, line)
	m.shown = now
}

// Close erases the line from a terminal.
func (m *Meter) Close() {
	if m.terminal && !m.shown.IsZero() {
		fmt.Fprint(m.w, eraseLine)
	}
}

// Bytes is a Meter for a copy of a known size.
type Bytes struct {
	*Meter
	done, total int64
}

// NewBytes returns a meter whose line begins with the action.
func NewBytes(w io.Writer, action string, total int64) *Bytes {
	return &Bytes{total: total, Meter: New(w, func(done, total int64) string {
		return fmt.Sprintf("%s: %d of %d MB", action, done/megabyte, total/megabyte)
	})}
}

// AdvanceTo never moves backwards or past the total, so it can take estimates.
func (b *Bytes) AdvanceTo(done int64) {
	b.done = min(max(b.done, done), b.total)
	b.Show(b.done, b.total)
}

// Write counts p as done.
func (b *Bytes) Write(p []byte) (int, error) {
	b.AdvanceTo(b.done + int64(len(p)))
	return len(p), nil
}
