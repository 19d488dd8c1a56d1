package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Say what this machine lacks, and how to install it", Args: console.Operands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := report.Table{Columns: []string{"check", "status", "detail"}}
			var failure error
			for _, c := range a.checkups() {
				switch found, err := c.Examine(cmd.Context(), a.Host()); {
				case err == nil:
					table.Add(c.Name, "ok", found)
				case c.NeededFor != "":
					table.Add(c.Name, "missing", fmt.Sprintf("needed for %s: %v", c.NeededFor, err))
				default:
					table.Add(c.Name, "failed", err.Error())
					failure = errors.New("nothing can be scored until the failed checks pass")
				}
			}
			return errors.Join(a.Print(table), failure)
		},
	}
}

func (a *app) checkups() []track.Checkup {
	all := []track.Checkup{
		{Name: "topics", Examine: func(ctx context.Context, h host.Host) (string, error) { return deployment.CheckLog(ctx, h.Config) }},
		{Name: "blobs", Examine: func(ctx context.Context, h host.Host) (string, error) { return deployment.CheckBlobs(ctx, h.Config) }},
		{Name: "clickhouse", Examine: examineClickHouse},
		{Name: "sandbox", NeededFor: "running submitted code", Examine: examineSandbox},
	}
	for _, t := range a.tracks {
		all = append(all, t.Checkups...)
	}
	return all
}

func examineClickHouse(ctx context.Context, h host.Host) (string, error) {
	if dsn := h.Config.ClickHouse; dsn != "" {
		return "the server answers", clickhouse.Ping(ctx, clickhouse.Config{Writer: dsn, CA: h.Config.ClickHouseCA})
	}
	library, err := chdb.Installed()
	if errors.Is(err, chdb.ErrNotFetched) {
		return "the first command that needs the engine downloads it", nil
	}
	return "embedded engine at " + library, err
}

func examineSandbox(_ context.Context, h host.Host) (string, error) {
	box, err := h.Config.Sandbox()
	if err != nil {
		return "", err
	}
	return strings.Join(box.Enforced(), ", "), nil
}
