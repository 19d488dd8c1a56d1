package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
)

func (a *app) catchUp() *cobra.Command {
	return &cobra.Command{
		Use: "catch-up", Short: "Process all that has been published, and stop", Args: console.Operands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.With(cmd.Context(), deployment.Scorer, func(p *deployment.Pipeline) error {
				return a.Process(cmd.Context(), p, deployment.WaitRequest{})
			})
		},
	}
}

func (a *app) rebuild() *cobra.Command {
	return &cobra.Command{
		Use: "rebuild", Short: "Empty ClickHouse and refill it from the topics", Args: console.Operands,
		RunE: func(cmd *cobra.Command, _ []string) error { return deployment.Rebuild(cmd.Context(), a.Config) },
	}
}

func (a *app) backup() *cobra.Command {
	return &cobra.Command{
		Use: "backup DIR", Short: "Copy the topics and files into a new data folder, also beside a server", Args: console.Operands,
		Long: `Copy the topics and files into a new data folder, also beside a running server.
To restore it, name it with --data, or move it to where the data folder was.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			damaged, err := deployment.Backup(cmd.Context(), a.Config, args[0])
			if err != nil {
				return err
			}
			if a.Config.BlobsInBucket() {
				a.Warn("the files stay in %s; give the same --blobs when you restore", a.Config.Blobs)
			}
			for _, name := range damaged {
				a.Tell("the blob %s does not match its hash", name)
			}
			if len(damaged) > 0 {
				return fmt.Errorf("%s holds all but %s; supply those files again, or take them from an older backup", args[0], report.Count(len(damaged), "damaged blob"))
			}
			a.Tell("Backed up %s to %s", a.Config.Data, args[0])
			return nil
		},
	}
}
