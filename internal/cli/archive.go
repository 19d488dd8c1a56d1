package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/archive"
	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

func (a *app) export() *cobra.Command {
	var s lookup.Selection
	var exports []track.Export
	var cmd *cobra.Command
	cmd = a.Asking("export CONTEST FILE", "Write a contest's events, results and files to one archive", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		chosen := slices.IndexFunc(exports, func(e track.Export) bool { on, _ := cmd.Flags().GetBool(e.Flag); return on })
		switch s.Contest = args[0]; {
		case s.Contest == "" || args[1] == "":
			return publish.Usagef("CONTEST or FILE is empty")
		case s.Run != "" && chosen < 0:
			return publish.Usagef("--run goes with a flag such as --official; an archive has every run")
		case p.NeedLog() != nil:
			return p.NeedLog()
		case chosen >= 0:
			return exports[chosen].Write(ctx, a.Console, p, s, args[1])
		}
		return a.exportArchive(ctx, p, s.Contest, args[1])
	})
	for _, t := range a.tracks {
		exports = append(exports, t.Exports...)
	}
	for _, e := range exports {
		cmd.Flags().Bool(e.Flag, false, e.Usage)
	}
	cmd.Flags().StringVar(&s.Run, "run", "", "the run to write, if not to an archive (default: the one shown)")
	return cmd
}

func (a *app) exportArchive(ctx context.Context, p *deployment.Pipeline, contest, path string) error {
	standings, err := p.Store.Published(ctx, contest)
	if err != nil {
		return err
	}
	if len(standings) == 0 {
		_, err := lookup.StandingsOf(ctx, p, contest, "")
		return cmp.Or(err, fmt.Errorf("%s has only just been graded; try again", contest))
	}
	made, err := archive.Export(ctx, archive.Source{Log: p.Log, Blobs: p.Blobs, Results: p.Store, Tracks: a.Config.Tracks, Standings: standings}, path)
	if err != nil {
		return err
	}
	if made.OpenJobs > 0 {
		a.Warn("some jobs are still open, and whoever imports this archive will evaluate them")
	}
	a.Tell("Wrote %s, %s, %s and %s to %s", report.Count(made.Facts, "fact"), report.Count(made.Verdicts, "verdict"),
		report.Count(len(standings), "leaderboard"), report.Count(made.Blobs, "blob"), path)
	return nil
}

func (a *app) importArchive() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE", Short: "Check an archive, publish its contest and print the standings", Args: console.Operands}
	maxSize := cmd.Flags().String("max-size", "20GiB", "refuse an archive that unpacks to more than this `size`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		limit, err := humanize.ParseBytes(*maxSize)
		if err != nil {
			return publish.Usagef("--max-size must be a size such as 50GiB, not %q", *maxSize)
		}
		source, err := archive.Open(ctx, args[0], a.Config.Tracks, limit)
		if errors.Is(err, archive.ErrTooLarge) {
			err = fmt.Errorf("%w, which --max-size raises", err)
		}
		if err != nil {
			return fmt.Errorf("%w. Nothing was imported", err)
		}
		defer source.Close()
		return a.With(ctx, deployment.Scorer, func(p *deployment.Pipeline) error { return a.publishArchive(ctx, p, source) })
	}
	return cmd
}

func (a *app) publishArchive(ctx context.Context, p *deployment.Pipeline, source *archive.Archive) error {
	if source.OpenJobs > 0 {
		a.Warn("some jobs were still open when this archive was made, and are evaluated now")
	}
	err := a.Process(ctx, p, deployment.WaitRequest{Contest: source.Contest, Publish: func(ctx context.Context) error {
		if err := p.AwaitFacts(ctx); err != nil {
			return err
		}
		added, err := source.Import(ctx, p.Log, p.Blobs)
		if err == nil {
			a.Tell("Imported %s and %s of %s", report.Count(added.Facts, "new fact"), report.Count(added.Verdicts, "new verdict"), source.Contest)
		}
		return err
	}})
	if err != nil {
		return err
	}
	all, err := p.Store.AllStandings(ctx, source.Contest)
	if err != nil {
		return err
	}
	for _, result := range all {
		switch now, then := result.Standings, cmp.Or(source.Boards[result.Standings.Run], &schemas.Standings{Grader: result.Standings.Grader}); {
		case reflect.DeepEqual(now.Entries, then.Entries):
		case then.Grader < now.Grader:
			a.Tell("The run %s was scored by an earlier release, and its standings differ under this one's corrected rules", now.Run)
		default:
			a.Warn("the archive's facts give other standings for the run %s than those that it records", now.Run)
		}
	}
	standings, err := lookup.StandingsOf(ctx, p, source.Contest, "")
	if err != nil {
		return err
	}
	return a.PrintLeaderboard(standings)
}
