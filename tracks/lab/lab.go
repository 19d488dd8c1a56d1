// Package lab is the track of programming labs.
package lab

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	"github.com/scoreline/scoreline/tracks/lab/rules"
	"github.com/scoreline/scoreline/tracks/lab/setup"
	"github.com/scoreline/scoreline/tracks/lab/web"
)

// New returns the track.
func New() track.Track {
	return track.Track{
		Spec:       rules.Spec(),
		Evaluators: judge.Evaluators(),
		Commands: func(con *console.Console) []*cobra.Command {
			return []*cobra.Command{scoreLab(con), initCommand(con), similarCommand(con), gradebookCommand(con), feedbackCommand(con)}
		},
		Uploads:   upload.Taker{Take: take, Terms: terms},
		Presenter: live.Presenter{Charts: charts},
		Web:       dashboard.Web{Files: web.Files, Pages: []dashboard.Page{{File: "terminal.html", InlineStyles: true}}}, // as xterm.js writes them
		Check:     checker,
		Serve:     serve,
		Checkups: []track.Checkup{
			{Name: "memcheck", NeededFor: "memory checks in labs", Examine: examineMemcheck},
			{Name: "gdb", NeededFor: "backtraces in labs", Examine: func(context.Context, host.Host) (string, error) { return track.FindProgram("gdb", "gdb") }},
		},
		Roster: track.Roster{Read: readRoster, Check: checkRoster},
	}
}

func checker(flags *pflag.FlagSet) track.Checker {
	var mode string
	declareMemcheck(flags, &mode)
	record := flags.Bool("record", false, "write a lab's missing expected outputs, from its reference solution")
	return track.Checker{
		Recognises: func(path string) bool { return *record || labpolicy.Recognises(path) },
		Run: func(ctx context.Context, c *host.Checking) error {
			if *record {
				if err := setup.Record(ctx, c); err != nil {
					return err
				}
			}
			return setup.Check(ctx, c, mode)
		},
	}
}

func examineMemcheck(ctx context.Context, h host.Host) (string, error) {
	box, err := h.Config.Sandbox()
	if err != nil {
		return track.FindProgram("valgrind", "valgrind")
	}
	checker, err := memcheck.Resolve(ctx, box, sandbox.Image{}, "auto", "c")
	return checker.Mode + ", proved on faulty programs", err
}

func declareMemcheck(flags *pflag.FlagSet, mode *string) {
	console.Choice(flags, mode, "memcheck", "check memory with `auto|sanitizers|valgrind|off` (default: as the policy says)",
		"auto", event.Sanitizers, event.Valgrind, event.Off)
}

func scoreLab(con *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lab POLICY [SUBMISSIONS]",
		Short: "Grade a programming lab",
		Long: `Grade a programming lab. POLICY is an autOScan policy, a buildservice task or
an ICPC problem package. SUBMISSIONS is a folder or a zip, with one folder, file
or zip per student; without it, this only defines the lab.`,
		Example: "  scoreline score lab examples/lab/policy.yml examples/lab/submissions",
		Args:    console.Operands,
	}
	var l setup.Input
	s := con.NewScorer(cmd, &l.Common, "the policy's name")
	declareMemcheck(cmd.Flags(), &l.Memcheck)
	console.DeclareEnvironment(cmd.Flags(), &l.Environment)
	cmd.Flags().StringVar(&l.Roster, "roster", "", "`table` of the class: a CSV, or an LMS's roster, worksheet or gradebook")
	cmd.Flags().StringVar(&l.Times, "times", "", "`CSV` of extensions, and of the times at which this work was handed in")
	cmd.Flags().StringVar(&l.Zone, "time-zone", "", "`zone` of those times and a download's, such as Europe/Madrid (default: the policy's, or UTC)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		l.Policy, l.Submissions = paths[0], strings.Join(paths[1:], "")
		return s.Run(cmd.Context(), &l)
	}
	return cmd
}
