package cli

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
)

func (a *app) replay() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay LOG...", Short: "Publish audit lines: at once, as they are written, or as they happened",
		Long: `Publish audit lines, and print no standings. With --follow or --speed, a running
server scores them as they come; without one, this command does, every second or so.`,
		Example: `  scoreline replay /var/log/capi/audit.jsonl --follow
  scoreline replay audit-final.jsonl ground-truth.jsonl --speed 60x`,
	}
	s, audit := a.newAuditScorer(cmd)
	s.quiet = true
	follow := cmd.Flags().Bool("follow", false, "keep reading as the logs grow and are rotated, until interrupted")
	pace := cmd.Flags().String("speed", "", "play the lines by their timestamps, so many `times` as fast, such as 60x")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var speed float64
		audit.Logs = paths
		switch paced := cmd.Flags().Changed("speed"); {
		case !*follow && !paced:
			return s.run(cmd.Context(), func(h host.Host) (*host.Input, error) { return h.Audit(cmd.Context(), *audit) })
		case len(paths) == 0:
			return usagef("name a LOG")
		case *follow && paced:
			return usagef("--follow keeps the log's own pace, so it takes no --speed")
		case paced:
			speed, _ = strconv.ParseFloat(strings.TrimRight(*pace, "xX×"), 64)
			if math.IsNaN(speed) || speed < 0.01 {
				return usagef("--speed must be a factor of 0.01 or more, such as 60x, not %q", *pace)
			}
		}
		return s.replayLive(cmd.Context(), *audit, speed)
	}
	return cmd
}

// replayLive follows the logs, or plays them if it is given a speed.
func (s *scorer) replayLive(ctx context.Context, audit host.Audit, speed float64) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	err := s.read(func(h host.Host) (*host.Input, error) {
		audit.Common = *s.common
		return h.Live(reading, audit, speed, !s.noWait)
	}, func(in *host.Input) error {
		steady := context.WithoutCancel(ctx) // publishing never waits for grading
		err := s.with(steady, deployment.OpenLog, func(p *deployment.Pipeline) error { return in.Publish(steady, p) })
		if err != nil || s.noWait {
			return err
		}
		return s.await(ctx, in, false)
	})
	if speed == 0 && ctx.Err() != nil && errors.Is(err, context.Canceled) { // an interrupt is how following is meant to end
		return nil
	}
	return err
}
