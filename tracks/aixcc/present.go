package aixcc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/schemas"
)

// gists are the reasons of a round's verdicts, less the bugs and PoVs that they name.
var gists = map[[2]string]string{
	{"pov", "accurate"}:     "it proves a bug",
	{"pov", "neutral"}:      "a later PoV of the team proves the same bug",
	{"patch", "accurate"}:   "it fixes a bug",
	{"patch", "inaccurate"}: "it fixes no bug that the team's other patches leave",
}

// whileOpen returns a team's sheet as it may be seen before the task's deadline. A submission
// that is held against the task's bugs keeps its verdict, points, files and own evaluation.
// The rest waits, since that names and describes rivals' PoVs and the planted ones.
func whileOpen(sheet schemas.Sheet) schemas.Sheet {
	sheet.Submissions = slices.Clone(sheet.Submissions)
	for i, s := range sheet.Submissions {
		// An exhibit with an origin names a PoV that defeats the patch.
		s.Exhibits = slices.DeleteFunc(slices.Clone(s.Exhibits), func(e schemas.Exhibit) bool { return e.Origin != schemas.Origin{} })
		sheet.Submissions[i].Exhibits = s.Exhibits
		unfinished := s.Verdict == schemas.VerdictPending || s.Verdict == schemas.VerdictErrored
		if !unfinished && s.Details["bucket"]+s.Details["fixes"]+s.Details["defeated_by"] == "" {
			continue
		}
		gist := cmp.Or(gists[[2]string{s.Kind, s.Verdict}], "it is "+s.Verdict)
		sheet.Submissions[i] = schemas.Submission{
			ID: s.ID, Kind: s.Kind, Time: s.Time, Verdict: s.Verdict, Points: s.Points, Exhibits: s.Exhibits,
			Reason: gist + "; more is not told while the task is open",
			Evidence: slices.DeleteFunc(slices.Clone(s.Evidence), func(line string) bool {
				return !strings.HasPrefix(line, "evaluated: ") && !strings.HasPrefix(line, "tau = ")
			}),
		}
	}
	if sheet.Score != nil && len(sheet.Score.Waiting) > 0 {
		sheet.Score = new(*sheet.Score)
		sheet.Score.Waiting = []string{"verdicts that are still to come"}
	}
	return sheet
}

// bugRow says which teams found and fixed one bug of an aixcc task. Until its deadline, that is for organisers.
type bugRow struct {
	Task    string   `json:"task"`
	Bug     string   `json:"bug"`
	FoundBy []string `json:"found_by"`
	FixedBy []string `json:"fixed_by"`
}

func charts(tasks []schemas.TaskResults, _ bool) any {
	var c struct {
		Bugs []bugRow `json:"bugs,omitempty"`
	}
	for _, task := range tasks {
		c.Bugs = append(c.Bugs, bugs(task)...)
	}
	return c
}

func bugs(task schemas.TaskResults) []bugRow {
	found, fixed := map[string][]string{}, map[string][]string{}
	for _, sheet := range task.Sheets {
		for _, s := range sheet.Submissions {
			if bug := s.Details["bucket"]; s.Kind == "pov" && bug != "" {
				found[bug] = slices.Compact(append(found[bug], sheet.Entrant))
			}
			if s.Kind == "patch" && s.Details["fixes"] != "" {
				for bug := range strings.SplitSeq(s.Details["fixes"], ",") {
					fixed[bug] = slices.Compact(append(fixed[bug], sheet.Entrant))
				}
			}
		}
	}
	var list []bugRow
	for _, bug := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(found)), maps.Keys(fixed))))) {
		list = append(list, bugRow{Task: task.ID, Bug: bug, FoundBy: found[bug], FixedBy: fixed[bug]})
	}
	return list
}
