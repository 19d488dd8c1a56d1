package aixcc

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
)

func replay(con *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: console.GroupScore, Use: "replay LOG...", Short: "Publish audit lines: at once, as they are written, or as they happened",
		Long: `Publish audit lines, and print no standings. With --follow or --speed, a running
server scores them as they come; without one, this command does, every second or so.`,
		Example: `  scoreline replay /var/log/capi/audit.jsonl --follow
  scoreline replay audit-final.jsonl ground-truth.jsonl --speed 60x`,
	}
	s, audit := newAuditScorer(con, cmd)
	s.Quiet = true
	follow := cmd.Flags().Bool("follow", false, "keep reading as the logs grow and are rotated, until interrupted")
	pace := cmd.Flags().String("speed", "", "play the lines by their timestamps, so many `times` as fast, such as 60x")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var speed float64
		audit.Logs = paths
		switch paced := cmd.Flags().Changed("speed"); {
		case !*follow && !paced:
			return s.Run(cmd.Context(), audit)
		case len(paths) == 0:
			return publish.Usagef("name a LOG")
		case *follow && paced:
			return publish.Usagef("--follow keeps the log's own pace, so it takes no --speed")
		case paced:
			speed, _ = strconv.ParseFloat(strings.TrimRight(*pace, "xX×"), 64)
			if math.IsNaN(speed) || speed < 0.01 {
				return publish.Usagef("--speed must be a factor of 0.01 or more, such as 60x, not %q", *pace)
			}
		}
		return replayLive(cmd.Context(), s, audit, speed)
	}
	return cmd
}

// replayLive follows the logs, or plays them if it is given a speed.
func replayLive(ctx context.Context, s *console.Scorer, audit *Audit, speed float64) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	err := s.Read(reading, func(reading context.Context, h host.Host) (*host.Batch, error) {
		return audit.readLive(reading, h, speed, !s.NoWait)
	}, func(in *host.Batch) error {
		steady := context.WithoutCancel(ctx) // publishing never waits for grading
		err := deployment.WithTopics(steady, s.Config, func(p *deployment.Topics) error { return in.Publish(steady, p) })
		if err != nil || s.NoWait {
			return err
		}
		return s.Await(ctx, in, false)
	})
	if speed == 0 && ctx.Err() != nil && errors.Is(err, context.Canceled) { // an interrupt is how following is meant to end
		return nil
	}
	return err
}
