package cli

import (
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/pipeline"
)

func (a *app) catchUp() *cobra.Command {
	return &cobra.Command{
		Use: "catch-up", Short: "Process all that has been published, and stop", Args: operands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.with(cmd.Context(), pipeline.Start, func(p *pipeline.Pipeline) error {
				return a.process(cmd.Context(), p, pipeline.Errand{})
			})
		},
	}
}

func (a *app) rebuild() *cobra.Command {
	return &cobra.Command{
		Use: "rebuild", Short: "Empty ClickHouse and refill it from the topics", Args: operands,
		RunE: func(cmd *cobra.Command, _ []string) error { return pipeline.Rebuild(cmd.Context(), a.config) },
	}
}
