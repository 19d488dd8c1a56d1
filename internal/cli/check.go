package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
)

func (a *app) check() *cobra.Command {
	c := host.Check{Print: func(table report.Table) error {
		if len(table.Rows) == 0 && a.Format == report.Text {
			return nil
		}
		return a.Print(table)
	}}
	var checkers []track.Checker
	cmd := &cobra.Command{
		Use:     "check POLICY|BENCHMARK_DIR|CHALLENGE",
		Short:   "Say what is wrong with a lab, a benchmark or a challenge, before anyone is graded",
		Example: "  scoreline check examples/lab/policy.yml\n  scoreline check examples/repair/tinybench\n  scoreline check examples/aixcc/minicfg --tooling examples/aixcc/fuzz-tooling",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			c.Path = paths[0]
			for _, checker := range checkers {
				if checker.Recognises(c.Path) {
					return a.Host().Check(cmd.Context(), c, checker.Run)
				}
			}
			return fmt.Errorf("no track can check %s", c.Path)
		},
	}
	for _, t := range a.tracks {
		if t.Check != nil {
			checkers = append(checkers, t.Check(cmd.Flags()))
		}
	}
	console.DeclareEnvironment(cmd.Flags(), &c.Environment)
	cmd.Flags().BoolVar(&c.Strict, "strict", false, "exit with 1 if anything is wrong")
	cmd.Flags().BoolVar(&c.Logs, "logs", false, "print the output of each step that failed")
	return cmd
}
