package cli

import (
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/remote/worker"
)

func (a *app) worker() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worker", Short: "Evaluate a server's jobs over HTTP alone, until interrupted", Args: operands,
		Example: "  SCORELINE_TOKEN=... scoreline worker --server https://grader.example.edu",
	}
	server := declareServer(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if server.URL == "" {
			return usagef("name the server with --server")
		}
		if _, err := a.config.Sandbox(); err != nil {
			return err
		}
		a.tell("Taking up to %s at a time from %s", count(a.config.Workers, "job"), server.URL)
		return worker.Run(cmd.Context(), *server, evaluator.Config{
			Evaluators: a.config.Evaluators, Workers: a.config.Workers, Dir: a.config.WorkerDir(), Sandbox: a.config.Sandbox,
			Unconfined: a.config.Unconfined, Logger: a.config.Logger,
		})
	}
	return cmd
}
