package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/archive"
	"github.com/scoreline/scoreline/internal/blob/wholefile"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
)

func (a *app) export() *cobra.Command {
	var s selection
	var official bool
	cmd := a.asking("export CONTEST FILE", "Write a contest's events, results and files to one archive", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		switch s.contest = args[0]; {
		case s.contest == "" || args[1] == "":
			return usagef("CONTEST or FILE is empty")
		case s.run != "" && !official:
			return usagef("--run goes with --official; an archive has every run")
		case p.Log == nil:
			return p.NeedLog()
		case official:
			return a.exportOfficial(ctx, p, s, args[1])
		}
		return a.exportArchive(ctx, p, s.contest, args[1])
	})
	cmd.Flags().BoolVar(&official, "official", false, "write an AIxCC round's scores in the official tables' columns, to the folder FILE")
	cmd.Flags().StringVar(&s.run, "run", "", "with --official, the run to write (default: the one shown)")
	return cmd
}

func (a *app) exportArchive(ctx context.Context, p *deployment.Pipeline, contest, path string) error {
	standings, err := p.Store.AllStandings(ctx, contest)
	if err != nil {
		return err
	}
	if len(standings) == 0 {
		_, err := standingsOf(ctx, p, contest, "")
		return cmp.Or(err, fmt.Errorf("%s has only just been graded; try again", contest))
	}
	made, err := archive.Export(ctx, archive.Source{Log: p.Log, Blobs: p.Blobs, Results: p.Store, Tracks: a.config.Tracks, Standings: standings}, path)
	if err != nil {
		return err
	}
	if made.OpenJobs > 0 {
		a.warn("some jobs are still open, and whoever imports this archive will evaluate them")
	}
	a.tell("Wrote %s, %s, %s and %s to %s", count(made.Facts, "fact"), count(made.Verdicts, "verdict"),
		count(len(standings), "leaderboard"), count(made.Blobs, "blob"), path)
	return nil
}

func (a *app) exportOfficial(ctx context.Context, p *deployment.Pipeline, s selection, dir string) error {
	standings, tasks, err := s.load(ctx, p)
	if err != nil {
		return err
	}
	if standings.Track != aixccevent.Track {
		return fmt.Errorf("%s belongs to the %s track, and --official is for AIxCC rounds", s.contest, standings.Track)
	}
	var official report.Official
	err = publish.EachFact(ctx, p.Log, schemas.TopicFacts, s.contest, func(fact schemas.Fact) error {
		official.Note(fact)
		return nil
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	byTask, bySubmission := official.Tables(s.contest, standings, tasks)
	for name, table := range map[string]report.Table{"scores_by_team_and_task.csv": byTask, "scores_by_submission.csv": bySubmission} {
		if err := wholefile.Write(filepath.Join(dir, name), 0o666, func(w io.Writer) error { return table.Write(w, report.CSV) }); err != nil {
			return err
		}
	}
	if provisional(standings) {
		a.warn("some scores are provisional, which these tables cannot show")
	}
	a.tell("Wrote %s and %s in %s", count(len(byTask.Rows), "task score"), count(len(bySubmission.Rows), "submission"), dir)
	return nil
}

func (a *app) importArchive() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE", Short: "Check an archive, publish its contest and print the standings", Args: operands}
	maxSize := cmd.Flags().String("max-size", "20GiB", "refuse an archive that unpacks to more than this `size`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		limit, err := humanize.ParseBytes(*maxSize)
		if err != nil {
			return usagef("--max-size must be a size such as 50GiB, not %q", *maxSize)
		}
		source, err := archive.Open(ctx, args[0], a.config.Tracks, limit)
		if errors.Is(err, archive.ErrTooLarge) {
			err = fmt.Errorf("%w, which --max-size raises", err)
		}
		if err != nil {
			return fmt.Errorf("%w. Nothing was imported", err)
		}
		defer source.Close()
		return a.with(ctx, deployment.Start, func(p *deployment.Pipeline) error { return a.publishArchive(ctx, p, source) })
	}
	return cmd
}

func (a *app) publishArchive(ctx context.Context, p *deployment.Pipeline, source *archive.Archive) error {
	if source.OpenJobs > 0 {
		a.warn("some jobs were still open when this archive was made, and are evaluated now")
	}
	err := a.process(ctx, p, deployment.Errand{Contest: source.Contest, Publish: func(ctx context.Context) error {
		if err := p.AwaitFacts(ctx); err != nil {
			return err
		}
		added, err := source.Import(ctx, p.Log, p.Blobs)
		if err == nil {
			a.tell("Imported %s and %s of %s", count(added.Facts, "new fact"), count(added.Verdicts, "new verdict"), source.Contest)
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
			a.tell("The run %s was scored by an earlier release, and its standings differ under this one's corrected rules", now.Run)
		default:
			a.warn("the archive's facts give other standings for the run %s than those that it records", now.Run)
		}
	}
	standings, err := standingsOf(ctx, p, source.Contest, "")
	if err != nil {
		return err
	}
	return a.printLeaderboard(standings)
}
