package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/deployment/verify"
	"github.com/scoreline/scoreline/internal/report"
)

func (a *app) verify() *cobra.Command {
	return a.Asking("verify CONTEST", "Recompute a contest from its facts, compare with what is stored, and print its digest",
		func(ctx context.Context, p *deployment.Pipeline, args []string) error {
			if err := p.NeedLog(); err != nil {
				return err
			}
			if _, err := lookup.StandingsOf(ctx, p, args[0], ""); err != nil {
				return err
			}
			found, err := verify.Contest(ctx, p, a.Config.Tracks, args[0])
			if err != nil {
				return err
			}
			if n := len(found.Findings); n > 0 {
				for _, finding := range found.Findings[:min(n, 20)] {
					a.Tell("%s", finding)
				}
				return fmt.Errorf("what is stored of %s differs from its facts in %s; `scoreline rebuild` refills ClickHouse from the topics", args[0], report.Count(n, "place"))
			}
			if found.Behind {
				a.Warn("events are still being processed, so this is the digest of the standings as they are stored now")
			}
			table := report.Table{Columns: []string{"contest", "facts", "runs", "digest"}}
			table.Add(args[0], found.Facts, found.Runs, found.Digest)
			return a.Print(table)
		})
}
