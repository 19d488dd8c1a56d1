package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/track/host"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
)

func declareMemcheck(flags *pflag.FlagSet, mode *string) {
	choice(flags, mode, "memcheck", "check memory with `auto|sanitizers|valgrind|off` (default: as the policy says)",
		"auto", labevent.Sanitizers, labevent.Valgrind, labevent.Off)
}

func (a *app) scoreLab() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lab POLICY [SUBMISSIONS]",
		Short: "Grade a programming lab",
		Long: `Grade a programming lab. POLICY is an autOScan policy, a buildservice task or
an ICPC problem package. SUBMISSIONS is a folder or a zip, with one folder, file
or zip per student; without it, this only defines the lab.`,
		Example: "  scoreline score lab examples/lab/policy.yml examples/lab/submissions",
		Args:    operands,
	}
	var l host.Lab
	s := a.newScorer(cmd, &l.Common, "the policy's name")
	declareMemcheck(cmd.Flags(), &l.Memcheck)
	declareEnvironment(cmd.Flags(), &l.Environment)
	cmd.Flags().StringVar(&l.Roster, "roster", "", "`CSV` of the class, which maps folders to students")
	cmd.Flags().StringVar(&l.Times, "times", "", "`CSV` of extensions, and of the times at which this work was handed in")
	cmd.Flags().StringVar(&l.Zone, "time-zone", "", "`zone` of those times, such as Europe/Madrid (default: the policy's, or UTC)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		l.Policy, l.Submissions = paths[0], strings.Join(paths[1:], "")
		return s.run(cmd.Context(), func(h host.Host) (*host.Input, error) { return h.Lab(l) })
	}
	return cmd
}
