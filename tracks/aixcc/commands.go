package aixcc

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/cli/console"
)

func scoreAudit(con *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit LOG...",
		Short: "Score an AIxCC audit log",
		Long: `Score an AIxCC audit log. A LOG may be -, for standard input, and may be
compressed with gzip or zstd. Ground truth and overrides may be further LOGs.`,
		Example: "  scoreline score audit audit-final.jsonl --verdicts verdicts.csv",
	}
	s, audit := newAuditScorer(con, cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		audit.Logs = paths
		return s.Run(cmd.Context(), audit)
	}
	return cmd
}

func newAuditScorer(con *console.Console, cmd *cobra.Command) (*console.Scorer, *Audit) {
	e, flags := &Audit{Stdin: con.Stdin, Switches: map[string]bool{}}, cmd.Flags()
	flags.StringVar(&e.Round, "round", "", "`id` of the round to take from a log of several")
	flags.StringVar(&e.Verdicts, "verdicts", "", "`CSV` of patch x PoV outcomes that are already known")
	flags.StringVar(&e.Evaluator, "evaluator", "", "`local|scantron|none` (default: scantron if $SCANTRON_FQDN is set, else local with --objects)")
	flags.StringVar(&e.Objects, "objects", "", "folder or s3://bucket/prefix `URL` of the archived files [$AWS_STORAGE_URI]")
	console.DeclareEnvironment(flags, &e.Environment)
	for name, usage := range map[string]string{
		"disable-pov-validation": "take every PoV's result from the log",
		"skip-scantron-tests":    "leave the functionality tests out of patch x PoV jobs (default true)",
		"run-scantron-tests":     "the same as --skip-scantron-tests=false",
		"rescore-passed":         "evaluate again the PoVs and patches that the log calls passed",
		"rescore-failed":         "evaluate again those that the log calls failed",
		"rescore-errored":        "evaluate again those that the log calls errored or inconclusive",
	} {
		flags.BoolFunc(name, usage, func(text string) (err error) {
			e.Switches[name], err = strconv.ParseBool(text)
			return err
		})
	}
	return con.NewScorer(cmd, &e.Common, "the round's id"), e
}

func declareChallengeFlags(flags *pflag.FlagSet, tooling, diff *string) {
	flags.StringVar(tooling, "tooling", "", "`folder` of a challenge's fuzz tooling, which has projects/NAME/")
	flags.StringVar(diff, "diff", "", "`file` with a delta challenge's change (default: from base_ref, .aixcc/delta.diff or ../diff/ref.diff)")
}

func scoreChallenge(con *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "challenge CHALLENGE [ENTRIES] --tooling DIR",
		Short: "Score teams' PoVs and patches on an AIxCC challenge",
		Long: `Score teams' PoVs and patches on an AIxCC challenge, with no audit log.
CHALLENGE is a source tree with .aixcc/challenge.yaml. ENTRIES holds
TEAM/povs/HARNESS/FILE and TEAM/patches/FILE; without it, this only opens the task.`,
		Example: "  scoreline score challenge examples/aixcc/minicfg examples/aixcc/teams --tooling examples/aixcc/fuzz-tooling",
		Args:    cobra.RangeArgs(1, 2),
	}
	var c Challenge
	s := con.NewScorer(cmd, &c.Common, "the challenge folder's name")
	declareChallengeFlags(cmd.Flags(), &c.Tooling, &c.Diff)
	console.DeclareEnvironment(cmd.Flags(), &c.Environment)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		c.Source, c.Entries = paths[0], strings.Join(paths[1:], "")
		return s.Run(cmd.Context(), &c)
	}
	return cmd
}
