// Package host reads what users bring to each track, and publishes it. The
// command line, the API's adapters and the Go package all score through it.
package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/ossfuzz"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron"
	aixccrules "github.com/scoreline/scoreline/tracks/aixcc/rules"
	labjudge "github.com/scoreline/scoreline/tracks/lab/judge"
	labrules "github.com/scoreline/scoreline/tracks/lab/rules"
	predictionsjudge "github.com/scoreline/scoreline/tracks/predictions/judge"
	predictionsrules "github.com/scoreline/scoreline/tracks/predictions/rules"
	repairjudge "github.com/scoreline/scoreline/tracks/repair/judge"
	repairrules "github.com/scoreline/scoreline/tracks/repair/rules"
)

// Host is the process that scores. Its messages go to Config.Progress.
type Host struct {
	Config deployment.Config
	// NoSandbox runs submitted code unconfined.
	NoSandbox bool
	// PublishOnly means that another process runs the jobs, so this one need not be able to.
	PublishOnly bool
}

// Equip gives the Config every track and evaluator, and its sandbox.
func (h *Host) Equip(ctx context.Context) {
	h.Config.Tracks = grading.Registry{
		aixccrules.Track(),
		repairrules.Track(),
		labrules.Track(),
		predictionsrules.Track(),
	}
	h.Config.Evaluators = slices.Concat(
		[]evaluator.Evaluator{ossfuzz.Evaluator(), scantron.Evaluator(), predictionsjudge.Evaluator()},
		repairjudge.Evaluators(),
		labjudge.Evaluators(),
	)
	h.Config.Unconfined = h.NoSandbox
	h.Config.Sandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
		if h.NoSandbox {
			return sandbox.Unconfined(), nil
		}
		return sandbox.New(ctx, h.Config.PrivateFolders()...)
	})
}

func (h Host) evaluates() bool { return !h.PublishOnly && !h.Config.OnlyWait }

func (h Host) tell(format string, args ...any) {
	fmt.Fprintln(h.Config.Progress, report.Lines(fmt.Sprintf(format, args...)))
}

func (h Host) warn(format string, args ...any) { h.tell("warning: "+format, args...) }

func count(n int, noun string) string { return english.Plural(n, noun, "") }
