package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/track/host"
)

func declareChallengeFlags(flags *pflag.FlagSet, tooling, diff *string) {
	flags.StringVar(tooling, "tooling", "", "`folder` of a challenge's fuzz tooling, which has projects/NAME/")
	flags.StringVar(diff, "diff", "", "`file` with a delta challenge's change (default: from base_ref, .aixcc/delta.diff or ../diff/ref.diff)")
}

func (a *app) scoreChallenge() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "challenge CHALLENGE [ENTRIES] --tooling DIR",
		Short: "Score teams' PoVs and patches on an AIxCC challenge",
		Long: `Score teams' PoVs and patches on an AIxCC challenge, with no audit log.
CHALLENGE is a source tree with .aixcc/challenge.yaml. ENTRIES holds
TEAM/povs/HARNESS/FILE and TEAM/patches/FILE; without it, this only opens the task.`,
		Example: "  scoreline score challenge examples/aixcc/minicfg examples/aixcc/teams --tooling examples/aixcc/fuzz-tooling",
		Args:    cobra.RangeArgs(1, 2),
	}
	var c host.Challenge
	s := a.newScorer(cmd, &c.Common, "the challenge folder's name")
	declareChallengeFlags(cmd.Flags(), &c.Tooling, &c.Diff)
	declareEnvironment(cmd.Flags(), &c.Environment)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		c.Source, c.Entries = paths[0], strings.Join(paths[1:], "")
		return s.run(cmd.Context(), func(h host.Host) (*host.Input, error) { return h.Challenge(cmd.Context(), c) })
	}
	return cmd
}
