package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/format/meter"
	"github.com/scoreline/scoreline/internal/report"
)

// tabular marks a command that prints one table, which may be a file or Parquet.
const tabular = "tabular"

func (a *app) withOutput(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{tabular: ""}
	cmd.Flags().StringVarP(&a.Output, "output", "o", "", "write to this `file`; .parquet, .csv or .json at its end sets the default --format")
	return cmd
}

// settleOutput chooses the format of a file, and keeps Parquet from where it is no use.
func (a *app) settleOutput(cmd *cobra.Command) error {
	ending := report.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(a.Output), ".")))
	if !cmd.Flags().Changed("format") && slices.Contains(formats, ending) {
		a.Format = ending
	}
	if a.Format != report.Parquet {
		return nil
	}
	if _, ok := cmd.Annotations[tabular]; !ok {
		return errors.New("--format parquet is for `results` and `sql`")
	}
	if a.Output == "" && meter.IsTerminal(a.Stdout) {
		return errors.New("a terminal cannot show Parquet; give --output FILE, or redirect the output")
	}
	return nil
}
