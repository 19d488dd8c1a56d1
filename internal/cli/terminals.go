package cli

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/tracks/lab/terminal"
)

const (
	// terminalKeyVariable has no flag, as other users can read a command line.
	terminalKeyVariable = "SCORELINE_TERMINAL_KEY"
	minTerminalKeyBytes = 16
)

// terminalOptions are those of `serve --terminals`.
type terminalOptions struct {
	on bool
	terminal.Settings
}

func (o *terminalOptions) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&o.on, "terminals", false, "let organisers open shells on a copy of a lab submission")
	flags.IntVar(&o.Most, "terminal-limit", 5, "the `number` of terminals that may be open at once")
	flags.DurationVar(&o.Idle, "terminal-idle", 10*time.Minute, "the `time` that a terminal lasts with no input or output")
	flags.DurationVar(&o.Life, "terminal-life", 45*time.Minute, "the `time` that a terminal lasts in all")
	flags.DurationVar(&o.Linger, "terminal-linger", time.Minute, "the `time` that a terminal lasts with no pane")
	flags.StringSliceVar(&o.Origins, "terminal-origin", nil, "other `sites` whose pages may open a pane, such as https://grader.example.org")
}

func (s *serving) settleTerminals() error {
	o := &s.terminals
	switch o.Key = os.Getenv(terminalKeyVariable); {
	case !o.on:
		return nil
	case s.noSandbox:
		return usagef("--terminals cannot be used with --no-sandbox")
	case s.healthOnly:
		return usagef("--terminals needs the %s stage", deployment.StageAPI)
	case o.Most < 1 || min(o.Idle, o.Life, o.Linger) <= 0:
		return usagef("--terminal-limit, --terminal-idle, --terminal-life and --terminal-linger must be above 0")
	case o.Key != "" && len(o.Key) < minTerminalKeyBytes:
		return usagef("%s must have at least %d bytes", terminalKeyVariable, minTerminalKeyBytes)
	}
	for _, pattern := range o.Origins {
		if _, err := path.Match(pattern, ""); err != nil {
			return usagef("--terminal-origin %q: %v", pattern, err)
		}
	}
	return nil
}

func (s *serving) openTerminals(p *deployment.Pipeline) (*terminal.Desk, error) {
	box, err := s.config.Sandbox()
	if err != nil {
		return nil, fmt.Errorf("--terminals works only with a sandbox: %w", err)
	}
	return terminal.New(terminal.Config{
		Settings: s.terminals.Settings, Sandbox: box, Blobs: p.Blobs, Dir: filepath.Join(s.config.Data, "terminals"), Logger: s.config.Logger,
		Image: p.Image,
	})
}
