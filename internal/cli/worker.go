package cli

import (
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/remote/worker"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
)

func (a *app) worker() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worker", Short: "Evaluate a server's jobs over HTTP alone, until interrupted", Args: console.Operands,
		Example: "  SCORELINE_TOKEN=... scoreline worker --server https://grader.example.edu",
	}
	server := declareServer(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if server.URL == "" {
			return publish.Usagef("name the server with --server")
		}
		if _, err := a.Config.Sandbox(); err != nil {
			return err
		}
		a.Tell("Taking up to %s at a time from %s", report.Count(a.Config.Workers, "job"), server.URL)
		return worker.Run(cmd.Context(), *server, evaluator.Config{
			Evaluators: a.Config.Evaluators, Workers: a.Config.Workers, Dir: a.Config.WorkerDir(), Sandbox: a.Config.Sandbox,
			Unconfined: a.Config.Unconfined, Logger: a.Config.Logger,
		})
	}
	return cmd
}
