// Package host is what the process that scores lends a track: its sandbox, images and
// messages. The command line, the API and the Go package all score through it.
package host

import (
	"fmt"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
)

// Host is the process that scores. Its messages go to Config.Progress.
type Host struct {
	Config deployment.Config
	// PublishOnly means that another process runs the jobs, so this one need not be able to.
	PublishOnly bool
}

// Evaluates reports whether this process may have to run the jobs.
func (h Host) Evaluates() bool { return !h.PublishOnly && !h.Config.OnlyWait }

// Tell writes a message for the user, who may not trust all that it quotes.
func (h Host) Tell(format string, args ...any) {
	fmt.Fprintln(h.Config.Progress, report.Lines(fmt.Sprintf(format, args...)))
}

// Warn is Tell, for a warning.
func (h Host) Warn(format string, args ...any) { h.Tell("warning: "+format, args...) }
