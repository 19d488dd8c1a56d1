package cli

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/api"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
)

// serving is `serve`.
type serving struct {
	*app
	listen string
	// healthOnly is for a process with no API that was given an address all the same.
	healthOnly bool
	services   []route.Service
}

func (a *app) serve() *cobra.Command {
	s := &serving{app: a}
	cmd := &cobra.Command{Use: "serve", Short: "Run the stages, the API and the dashboard, until interrupted", Args: console.Operands}
	cmd.Flags().StringVar(&s.listen, "listen", "127.0.0.1:8000", "`address` of the API. Without that stage, one that you give has /health, /ready and /metrics")
	cmd.Flags().StringSliceVar(&s.Config.Stages, "stages", deployment.DefaultStages(), "the `stages` that this process runs")
	cmd.Flags().StringVar(&a.Config.Parquet, "parquet", "", "also run the parquet stage, which archives every result in this `folder`")
	cmd.Flags().DurationVar(&a.Config.ParquetEvery, "parquet-every", time.Minute, "the longest `time` that a result waits for its Parquet file")
	cmd.Flags().DurationVar(&a.Config.Grace, "grace", 20*time.Second, "the `time` that running jobs get to finish once the server is told to stop")
	cmd.Flags().DurationVar(&a.Config.Lease, "lease", deployment.DefaultLease, "the `time` that an HTTP worker may be silent before its job goes to another")
	for _, t := range a.tracks {
		if t.Serve != nil {
			s.services = append(s.services, t.Serve(cmd.Flags()))
		}
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := s.settleStages(); err != nil {
			return err
		}
		s.healthOnly = !slices.Contains(s.Config.Stages, deployment.StageAPI)
		if s.healthOnly && !cmd.Flags().Changed("listen") {
			s.listen = ""
		}
		for _, service := range s.services {
			if service.Prepare == nil {
				continue
			} else if err := service.Prepare(cmd.Context(), &a.Config, !s.healthOnly); err != nil {
				return err
			}
		}
		if s.healthOnly {
			s.services = nil
		}
		s.warnOfClusterTraps()
		ctx := cmd.Context()
		defer context.AfterFunc(ctx, func() { s.Tell("Stopping once the work under way is done; a second signal stops at once") })()
		err := a.With(ctx, deployment.Server, func(p *deployment.Pipeline) error {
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
	for i, stage := range s.Config.Stages {
		if s.Config.Stages[i] = strings.ToLower(strings.TrimSpace(stage)); !slices.Contains(known, s.Config.Stages[i]) {
			return publish.Usagef("there is no stage %q; choose from %s", stage, strings.Join(known, ", "))
		}
	}
	if s.Config.Parquet != "" {
		s.Config.Stages = append(s.Config.Stages, deployment.StageParquet)
	}
	switch s.Config.Stages = slices.Compact(slices.Sorted(slices.Values(s.Config.Stages))); {
	case len(s.Config.Stages) == 0:
		return publish.Usagef("--stages names no stage")
	case s.Config.Parquet == "" && slices.Contains(s.Config.Stages, deployment.StageParquet):
		return publish.Usagef("the parquet stage needs a folder; give one with --parquet")
	case s.Config.ParquetEvery < 0:
		return publish.Usagef("--parquet-every cannot be negative")
	case s.Config.Lease < time.Second:
		return publish.Usagef("--lease must be at least 1s")
	case s.Config.Grace < 0:
		return publish.Usagef("--grace cannot be negative")
	}
	return nil
}

func (s *serving) warnOfClusterTraps() {
	if len(s.Config.Kafka) == 0 {
		return
	}
	evaluates := slices.Contains(s.Config.Stages, deployment.StageEvaluate)
	if s.Config.Blobs == "" && evaluates != slices.Contains(s.Config.Stages, deployment.StageAPI) {
		s.Warn("files are kept under %s, where a process with another data folder cannot find them; give all processes the same --blobs", s.Config.Data)
	}
	if !evaluates {
		return
	}
	if _, err := s.Config.Sandbox(); err != nil {
		s.Warn("every job that runs code will be errored on this worker: %v", err)
	}
}

func (s *serving) attend(ctx context.Context, p *deployment.Pipeline) error {
	if s.listen == "" {
		s.Tell("Running %s", strings.Join(s.Config.Stages, ", "))
		<-ctx.Done()
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close() //nolint:errcheck // the server has closed it, unless it never started
	server, err := api.New(ctx, api.Config{
		Pipeline: p, Host: s.Host(), Listener: listener, Logger: s.Config.Logger, Version: version(), HealthOnly: s.healthOnly,
		Tracks: s.tracks, Services: s.services,
	})
	if err != nil {
		return err
	}
	return server.Serve(ctx, func() {
		s.Tell("Listening on http://%s", listener.Addr())
		if server.Open() && !s.healthOnly {
			s.Tell("There are no tokens, so only this account is an organiser, and only on Linux; see `scoreline tokens add`.")
		}
	})
}
