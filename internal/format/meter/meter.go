// Package meter shows the progress of a long copy.
package meter

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	megabyte = 1_000_000

	// plainLines is the most that a meter prints to a log or a pipe.
	plainLines = 4
)

// Meter shows how many of a known number of bytes are done: as a bar on a
// terminal, and as a few plain lines anywhere else.
type Meter struct {
	w           io.Writer
	action      string
	done, total int64
	bar         *progressbar.ProgressBar // nil unless w is a terminal
}

// New returns a Meter, which must be closed. total must be more than 0.
func New(w io.Writer, action string, total int64) *Meter {
	m := &Meter{w: w, action: action, total: total}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		m.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetDescription(action),
			progressbar.OptionShowBytes(true),
			progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetRenderBlankState(true))
	}
	return m
}

// AdvanceTo never moves backwards or past the total, so it can take estimates.
func (m *Meter) AdvanceTo(done int64) {
	before := m.done
	m.done = min(max(before, done), m.total)
	if m.bar != nil {
		_ = m.bar.Set64(m.done)
	} else if m.done*plainLines/m.total > before*plainLines/m.total {
		fmt.Fprintf(m.w, "%s: %d of %d MB\n", m.action, m.done/megabyte, m.total/megabyte)
	}
}

// Write counts p as done.
func (m *Meter) Write(p []byte) (int, error) {
	m.AdvanceTo(m.done + int64(len(p)))
	return len(p), nil
}

// Close ends the bar's line.
func (m *Meter) Close() {
	if m.bar != nil {
		fmt.Fprintln(m.w)
	}
}
