package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/track/host"
	repairread "github.com/scoreline/scoreline/tracks/repair/read"
)

func declareBenchmarkFlags(flags *pflag.FlagSet, o *repairread.Options) {
	flags.StringSliceVar(&o.Bugs, "bugs", nil, "take only these `bugs`: subject/bug_id, a subject, an id or a range of ids, separated by commas; or all")
	flags.StringVar(&o.Driver, "driver", "", "YAML `file` of commands (deploy, configure, build, test, verify, clean) to use in place of the scripts")
	flags.BoolVar(&o.Machine.Network, "setup-network", false, "open the network while the unpatched program is set up")
	flags.Float64Var(&o.TestSeconds, "test-timeout", 0, "`seconds` for each test, in place of the metadata's test_timeout")
}

func (a *app) scoreRepair() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair BENCHMARK_DIR [PATCHES_DIR]",
		Short: "Score repair tools' patches on a Cerberus benchmark",
		Long: `Score repair tools' patches on a Cerberus benchmark. Patches lie at
PATCHES_DIR/<tool>/<subject>/<bug_id>/*, or in a SWE-bench predictions file
given in its place. Without patches, this only defines the tasks.
--bugs and --top hold until they are given again.`,
		Example: "  scoreline score repair examples/repair/tinybench examples/repair/patches",
		Args:    cobra.RangeArgs(1, 2),
	}
	var r host.Repair
	s := a.newScorer(cmd, &r.Common, "the benchmark folder's name")
	declareBenchmarkFlags(cmd.Flags(), &r.Options)
	declareEnvironment(cmd.Flags(), &r.Environment)
	top := cmd.Flags().String("top", "", "count only each tool's first `N` patches for a bug, or all (default: the contest's so far, or all)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if r.Top, _ = strconv.Atoi(*top); strings.EqualFold(*top, "all") {
			r.Top = -1
		} else if cmd.Flags().Changed("top") && r.Top < 1 {
			return usagef("--top must be at least 1, or all")
		}
		r.Benchmark, r.Patches = paths[0], strings.Join(paths[1:], "")
		return s.run(cmd.Context(), func(h host.Host) (*host.Input, error) { return h.Repair(r) })
	}
	return cmd
}
