package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
)

// logInterval is how often progress is reported where a line cannot be redrawn.
const logInterval = 10 * time.Second

// progress tells the user how evaluation is going.
type progress struct {
	*Console
	start, shown time.Time
	endedAtStart int
	drawn        bool
}

func (p *progress) update(jobs schemas.JobCounts) {
	now, ended := time.Now(), jobs.Done+jobs.Errored
	if p.start.IsZero() {
		p.start, p.endedAtStart = now, ended
	}
	line := progressLine(ended, jobs.Open, ended-p.endedAtStart, now.Sub(p.start))
	if file, ok := p.Stderr.(*os.File); ok && IsTerminal(file) {
		fmt.Fprint(file, "\r\x1b[K", line)
		p.drawn = true
	} else if now.Sub(p.shown) >= logInterval {
		p.Tell("%s", line)
		p.shown = now
	}
}

// progressLine estimates from the pace so far. Answers can raise more jobs, so
// the total is only of those known.
func progressLine(ended, open, endedSinceStart int, elapsed time.Duration) string {
	line := fmt.Sprintf("Evaluating: %d of %s so far", ended, report.Count(ended+open, "job"))
	if endedSinceStart > 0 {
		left := time.Duration(float64(elapsed) * float64(open) / float64(endedSinceStart))
		line += fmt.Sprintf(", about %v left", max(time.Second, left.Round(time.Second)))
	}
	return line
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.Stderr, "\r\x1b[K")
	}
}

// IsTerminal reports whether w is one.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Process runs a request, and tells the user of its jobs.
func (c *Console) Process(ctx context.Context, p *deployment.Pipeline, wait deployment.WaitRequest) error {
	meter := &progress{Console: c}
	wait.Progress = meter.update
	evaluated, err := p.Process(ctx, wait)
	meter.clear()
	if err != nil {
		return err
	}
	jobs, err := p.Jobs(ctx, wait.Contest)
	if evaluated > 0 || jobs.Done > 0 {
		c.Tell("Evaluated %s here; the standings rest on %s", report.Count(evaluated, "job"), report.Count(jobs.Done, "verdict"))
	}
	return err
}
