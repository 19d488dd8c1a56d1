package cli

import (
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
)

func (a *app) check() *cobra.Command {
	c := host.Check{Print: func(table report.Table) error {
		if len(table.Rows) == 0 && a.format == report.Text {
			return nil
		}
		return a.print(table)
	}}
	cmd := &cobra.Command{
		Use:     "check POLICY|BENCHMARK_DIR|CHALLENGE",
		Short:   "Say what is wrong with a lab, a benchmark or a challenge, before anyone is graded",
		Example: "  scoreline check examples/lab/policy.yml\n  scoreline check examples/repair/tinybench\n  scoreline check examples/aixcc/minicfg --tooling examples/aixcc/fuzz-tooling",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			c.Path = paths[0]
			return a.host().Check(cmd.Context(), c)
		},
	}
	declareBenchmarkFlags(cmd.Flags(), &c.Options)
	declareChallengeFlags(cmd.Flags(), &c.Tooling, &c.Diff)
	declareEnvironment(cmd.Flags(), &c.Environment)
	declareMemcheck(cmd.Flags(), &c.Memcheck)
	cmd.Flags().BoolVar(&c.Strict, "strict", false, "exit with 1 if anything is wrong")
	cmd.Flags().BoolVar(&c.Logs, "logs", false, "print the output of each step that failed")
	return cmd
}
