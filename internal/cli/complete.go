package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
)

// completionTime is how long a key press may wait for the names of contests.
const completionTime = 3 * time.Second

// complete teaches the shell what usage lines already say: a|b are choices, and CONTEST and RUN are stored names.
func (a *app) complete(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		a.complete(child)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if name, _ := pflag.UnquoteUsage(flag); strings.Contains(name, "|") {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(strings.Split(name, "|"), cobra.ShellCompDirectiveNoFileComp)) // each is registered once
		}
	})
	operands := strings.Fields(cmd.Use)[1:]
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		switch operand := strings.Trim(append(operands, "")[min(len(args), len(operands))], "[]"); {
		case operand == "CONTEST":
			return a.storedNames(cmd.Context(), ""), cobra.ShellCompDirectiveNoFileComp
		case strings.HasPrefix(operand, "RUN"):
			return a.storedNames(cmd.Context(), args[0]), cobra.ShellCompDirectiveNoFileComp
		case strings.Contains(operand, "|") && operand == strings.ToLower(operand):
			return strings.Split(operand, "|"), cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
}

// storedNames lists a contest's runs or, given "", the contests. It fetches nothing, and keeps quiet about any failure.
func (a *app) storedNames(ctx context.Context, contest string) (names []string) {
	if _, err := chdb.Installed(); err != nil && a.Config.ClickHouse == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	a.Config.Progress = io.Discard
	_ = a.With(ctx, deployment.Reader, func(p *deployment.Pipeline) error {
		all, err := p.Store.Published(ctx, contest)
		for _, result := range all {
			name := result.Contest
			if contest != "" {
				name = result.Standings.RunName()
			}
			names = append(names, report.Line(name))
		}
		return err
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
