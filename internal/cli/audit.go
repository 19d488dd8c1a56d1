package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/track/host"
)

func (a *app) scoreAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit LOG...",
		Short: "Score an AIxCC audit log",
		Long: `Score an AIxCC audit log. A LOG may be -, for standard input, and may be
compressed with gzip or zstd. Ground truth and overrides may be further LOGs.`,
		Example: "  scoreline score audit audit-final.jsonl --verdicts verdicts.csv",
	}
	s, audit := a.newAuditScorer(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		audit.Logs = paths
		return s.run(cmd.Context(), func(h host.Host) (*host.Input, error) { return h.Audit(cmd.Context(), *audit) })
	}
	return cmd
}

func (a *app) newAuditScorer(cmd *cobra.Command) (*scorer, *host.Audit) {
	e, flags := &host.Audit{Stdin: a.stdin, Switches: map[string]bool{}}, cmd.Flags()
	flags.StringVar(&e.Round, "round", "", "`id` of the round to take from a log of several")
	flags.StringVar(&e.Verdicts, "verdicts", "", "`CSV` of patch x PoV outcomes that are already known")
	flags.StringVar(&e.Evaluator, "evaluator", "", "`local|scantron|none` (default: scantron if $SCANTRON_FQDN is set, else local with --objects)")
	flags.StringVar(&e.Objects, "objects", "", "folder or s3://bucket/prefix `URL` of the archived files [$AWS_STORAGE_URI]")
	declareEnvironment(flags, &e.Environment)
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
	return a.newScorer(cmd, &e.Common, "the round's id"), e
}
