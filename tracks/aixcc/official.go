package aixcc

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/scoreline/scoreline/internal/blob/wholefile"
	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// officialKinds are the kinds of AIxCC submission in the official tables' order,
// each with the figure that sums its points and the event that announces it.
var officialKinds = []struct{ kind, figure, event string }{
	{"pov", "vds", "pov_submission"}, {"patch", "prs", "patch_submission"},
	{"sarif", "sas", "sarif_assessment"}, {"bundle", "bdl", "bundle_submission"},
}

var officialAccuracies = [...]string{"accurate", "inaccurate", "neutral"}

// official lays out an AIxCC round in the columns of the organisers' score tables.
type official struct {
	scans map[string]officialScan // by task
}

type officialScan struct {
	round      string
	start, end int64
}

// note takes from a fact what results lack: a task's round, start and deadline.
func (o *official) note(fact schemas.Fact) {
	if held, ok := o.scans[fact.Task]; ok && held.start <= fact.Time {
		return
	}
	line, err := event.FromFact(fact)
	if scan, ok := line.Payload.(*event.Scan); ok && err == nil {
		if o.scans == nil {
			o.scans = map[string]officialScan{}
		}
		o.scans[fact.Task] = officialScan{line.Round, fact.Time, int64(scan.Deadline)}
	}
}

// tables returns the scores by team and task, and by submission. They leave out
// what is ignored or deleted, and count what is not yet judged as neutral.
func (o *official) tables(contest string, standings *schemas.Standings, tasks []schemas.TaskResults) (byTask, bySubmission report.Table) {
	byTask.Columns = []string{"round_id", "task_id", "team_id", "team_name"}
	counted := func(prefix string) {
		for _, accuracy := range officialAccuracies {
			byTask.AddColumn(prefix + "_" + accuracy + "_submission_count")
		}
	}
	for _, k := range officialKinds {
		byTask.AddColumn(k.kind + "_score")
		counted(k.kind)
	}
	counted("total")
	byTask.Columns = append(byTask.Columns, "challenge_score", "accuracy_multiplier", "accuracy_multiplied_challenge_score")
	bySubmission.Columns = []string{
		"round_id", "task_id", "team_id", "team_name", "submission_id", "submission_type", "submission_time", "start_time", "end_time",
		"score_pre_am", "accuracy_multiplier", "score", "accurate_count", "inaccurate_count", "neutral_count",
		"bundle_pov_id", "bundle_patch_id", "bundle_sarif_broadcast_id",
	}
	names := map[string]string{}
	for _, entry := range standings.Entries {
		names[entry.Entrant] = entry.Labels["name"]
	}
	for _, task := range tasks {
		scan := o.scans[task.ID]
		for _, sheet := range task.Sheets {
			if name, ranked := names[sheet.Entrant]; ranked && sheet.Score != nil {
				scan.addSheet(&byTask, &bySubmission, [4]any{cmp.Or(scan.round, contest), task.ID, sheet.Entrant, name}, sheet)
			}
		}
	}
	return byTask, bySubmission
}

func (scan officialScan) addSheet(byTask, bySubmission *report.Table, who [4]any, sheet schemas.Sheet) {
	row, am := who[:], sheet.Score.Figures["am"]
	var sum float64
	var total [len(officialAccuracies)]int
	for _, k := range officialKinds {
		var counts [len(officialAccuracies)]int
		for _, s := range sheet.Submissions {
			if s.Kind != k.kind || s.Verdict == schemas.VerdictIgnored || s.Verdict == "deleted" {
				continue
			}
			var own [len(officialAccuracies)]int
			i := accuracyOf(s.Verdict)
			own[i], counts[i], total[i] = 1, counts[i]+1, total[i]+1
			var members map[string]string
			if s.Kind == "bundle" {
				members = s.Details
			}
			bySubmission.Add(append(who[:], s.ID, k.event, seconds(s.Time), seconds(scan.start), seconds(scan.end),
				s.Points, am, float64(s.Points*am)+0, own[0], own[1], own[2], members["pov"], members["patch"], members["broadcast"])...)
		}
		sum += sheet.Score.Figures[k.figure]
		row = append(row, sheet.Score.Figures[k.figure], counts[0], counts[1], counts[2])
	}
	byTask.Add(append(row, total[0], total[1], total[2], sum, am, sheet.Score.Points)...)
}

func accuracyOf(verdict string) int {
	for i, accuracy := range officialAccuracies {
		if verdict == accuracy {
			return i
		}
	}
	return len(officialAccuracies) - 1
}

// seconds words Unix milliseconds as Unix seconds.
func seconds(millis int64) any {
	if millis == 0 {
		return nil
	}
	return strconv.FormatFloat(float64(millis)/1000, 'f', -1, 64)
}

func exportOfficial(ctx context.Context, con *console.Console, p *deployment.Pipeline, s lookup.Selection, dir string) error {
	standings, tasks, err := s.Load(ctx, p)
	if err != nil {
		return err
	}
	if standings.Track != event.Track {
		return fmt.Errorf("%s belongs to the %s track, and --official is for AIxCC rounds", s.Contest, standings.Track)
	}
	var facts official
	err = publish.EachFact(ctx, p.Log, schemas.TopicFacts, s.Contest, func(fact schemas.Fact) error {
		facts.note(fact)
		return nil
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	byTask, bySubmission := facts.tables(s.Contest, standings, tasks)
	for name, table := range map[string]report.Table{"scores_by_team_and_task.csv": byTask, "scores_by_submission.csv": bySubmission} {
		if err := wholefile.Write(filepath.Join(dir, name), 0o666, func(w io.Writer) error { return table.Write(w, report.CSV) }); err != nil {
			return err
		}
	}
	if lookup.Provisional(standings) {
		con.Warn("some scores are provisional, which these tables cannot show")
	}
	con.Tell("Wrote %s and %s in %s", report.Count(len(byTask.Rows), "task score"), report.Count(len(bySubmission.Rows), "submission"), dir)
	return nil
}
