// Package track is all that the engine knows of a kind of contest.
package track

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
)

// Track is one kind of contest. It needs Spec and Commands; the rest may be left out.
type Track struct {
	// Spec has the pure rules, and Evaluators run the kinds of job that those ask for.
	Spec       grading.Spec
	Evaluators []evaluator.Evaluator
	// Commands makes its subcommands of `score`, and any of its own. Those have a GroupID.
	Commands func(*console.Console) []*cobra.Command
	// Uploads serves `submit`, and the API's form.
	Uploads   upload.Taker
	Presenter live.Presenter
	// Web has its words and pages. Without any, its contests get those that all have.
	Web dashboard.Web

	// Check and Serve declare the track's flags on the commands of those names.
	Check func(*pflag.FlagSet) Checker
	Serve func(*pflag.FlagSet) route.Service

	Checkups []Checkup
	Settings []Setting
	Exports  []Export
	Aim      Aim
	Roster   Roster
}

// Checker serves `check`. The first in the List that recognises a path gets it.
type Checker struct {
	Recognises func(path string) bool
	Run        func(context.Context, *host.Checking) error
}

// Checkup is a line of `doctor`: one thing that a machine may lack.
type Checkup struct {
	Name string
	// NeededFor is empty for what every command needs.
	NeededFor string
	// Examine says what it found, or what is wrong and how to mend it.
	Examine func(context.Context, host.Host) (string, error)
}

// FindProgram is for a Checkup. Its error names the Debian packages that supply the program.
func FindProgram(name, packages string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH; install it with `sudo apt-get install %s`", name, packages)
	}
	return path, nil
}

// Setting is a key of `contests set` that is no rule.
type Setting struct {
	Key, Usage string
	// Choose returns the fact that states a value.
	Choose func(ctx context.Context, h host.Host, value string) (schemas.Fact, error)
}

// Export is a flag of `export` that writes something other than an archive.
type Export struct {
	Flag, Usage string
	Write       func(ctx context.Context, con *console.Console, p *deployment.Pipeline, s lookup.Selection, path string) error
}

// Aim completes what an override is aimed at.
type Aim struct {
	// Content returns the hash of a submission that can be replaced under its id.
	Content func(schemas.Submission) string
	// PoV returns the id of the one that the user means, among those that a patch was tried against.
	PoV func(tasks []schemas.TaskResults, patch schemas.Submission, wanted string) (string, error)
}

// Roster serves `tokens add`.
type Roster struct {
	// Read returns the entrants in a file.
	Read func(path string) ([]string, error)
	// Check refuses a name that the contest's roster lacks.
	Check func(contest *publish.Contest, names []string) error
}
