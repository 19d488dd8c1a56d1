package cli

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/api"
	"github.com/scoreline/scoreline/tracks/lab/terminal"
)

// serving is `serve`.
type serving struct {
	*app
	listen string
	stages []string
	// healthOnly is for a process with no API that was given an address all the same.
	healthOnly bool
	terminals  terminalOptions
	autoscan   api.AutOScan
}

func (a *app) serve() *cobra.Command {
	s := &serving{app: a}
	cmd := &cobra.Command{Use: "serve", Short: "Run the stages, the API and the dashboard, until interrupted", Args: operands}
	cmd.Flags().StringVar(&s.listen, "listen", "127.0.0.1:8000", "`address` of the API. Without that stage, one that you give has /health, /ready and /metrics")
	cmd.Flags().StringSliceVar(&s.stages, "stages", deployment.DefaultStages(), "the `stages` that this process runs")
	cmd.Flags().StringVar(&a.config.Parquet, "parquet", "", "also run the parquet stage, which archives every result in this `folder`")
	cmd.Flags().DurationVar(&a.config.ParquetEvery, "parquet-every", time.Minute, "the longest `time` that a result waits for its Parquet file")
	cmd.Flags().DurationVar(&a.config.Grace, "grace", 20*time.Second, "the `time` that running jobs get to finish once the server is told to stop")
	cmd.Flags().DurationVar(&a.config.Lease, "lease", deployment.DefaultLease, "the `time` that an HTTP worker may be silent before its job goes to another")
	cmd.Flags().StringVar(&a.config.AutOScan, "autoscan", "", "answer autOScan's clients, with the assignments and zips of this folder or s3://bucket/prefix `URL`; their secret may be in $"+autoscanSecretVariable)
	s.terminals.declare(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := s.settleStages(); err != nil {
			return err
		}
		s.healthOnly = !slices.Contains(s.stages, deployment.StageAPI)
		if s.healthOnly && !cmd.Flags().Changed("listen") {
			s.listen = ""
		}
		if err := s.settleTerminals(); err != nil {
			return err
		}
		if err := s.settleAutOScan(cmd.Context()); err != nil {
			return err
		}
		s.warnOfClusterTraps()
		ctx := cmd.Context()
		defer context.AfterFunc(ctx, func() { s.tell("Stopping once the work under way is done; a second signal stops at once") })()
		err := a.with(ctx, deployment.Server(s.stages), func(p *deployment.Pipeline) error {
			return p.Serve(ctx, func(ctx context.Context) error { return s.attend(ctx, p) })
		})
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is how a server ends
		}
		return err
	}
	return cmd
}

func (s *serving) settleStages() error {
	known := append(deployment.DefaultStages(), deployment.StageParquet)
	for i, stage := range s.stages {
		if s.stages[i] = strings.ToLower(strings.TrimSpace(stage)); !slices.Contains(known, s.stages[i]) {
			return usagef("there is no stage %q; choose from %s", stage, strings.Join(known, ", "))
		}
	}
	if s.config.Parquet != "" {
		s.stages = append(s.stages, deployment.StageParquet)
	}
	switch s.stages = slices.Compact(slices.Sorted(slices.Values(s.stages))); {
	case len(s.stages) == 0:
		return usagef("--stages names no stage")
	case s.config.Parquet == "" && slices.Contains(s.stages, deployment.StageParquet):
		return usagef("the parquet stage needs a folder; give one with --parquet")
	case s.config.ParquetEvery < 0:
		return usagef("--parquet-every cannot be negative")
	case s.config.Lease < time.Second:
		return usagef("--lease must be at least 1s")
	case s.config.Grace < 0:
		return usagef("--grace cannot be negative")
	}
	return nil
}

func (s *serving) warnOfClusterTraps() {
	if len(s.config.Kafka) == 0 {
		return
	}
	evaluates := slices.Contains(s.stages, deployment.StageEvaluate)
	if s.config.Blobs == "" && evaluates != slices.Contains(s.stages, deployment.StageAPI) {
		s.warn("files are kept under %s, where a process with another data folder cannot find them; give all processes the same --blobs", s.config.Data)
	}
	if !evaluates {
		return
	}
	if _, err := s.config.Sandbox(); err != nil {
		s.warn("every job that runs code will be errored on this worker: %v", err)
	}
}

func (s *serving) attend(ctx context.Context, p *deployment.Pipeline) error {
	if s.listen == "" {
		s.tell("Running %s", strings.Join(s.stages, ", "))
		<-ctx.Done()
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close() //nolint:errcheck // the server has closed it, unless it never started
	var terminals *terminal.Desk
	if s.terminals.on {
		if terminals, err = s.openTerminals(p); err != nil {
			return err
		}
		defer terminals.Close()
	}
	server, err := api.New(ctx, api.Config{
		Pipeline: p, Host: s.host(), Listener: listener, Logger: s.config.Logger, Version: version(), HealthOnly: s.healthOnly,
		Terminals: terminals, AutOScan: s.autoscan,
	})
	if err != nil {
		return err
	}
	s.tell("Listening on http://%s", listener.Addr())
	if server.Open() && !s.healthOnly {
		s.tell("There are no tokens, so only this account is an organiser, and only on Linux; see `scoreline tokens add`.")
	}
	return server.Serve(ctx)
}
