package live

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
	predictionsevent "github.com/scoreline/scoreline/tracks/predictions/event"
	repairevent "github.com/scoreline/scoreline/tracks/repair/event"
)

// Overview returns an Overview as JSON.
func (s *Sight) Overview(ctx context.Context) (json.RawMessage, error) {
	return share(s, "overview", func() (json.RawMessage, error) {
		var o Overview
		if s.withheld {
			return schemas.Marshal(o)
		}
		tasks, err := s.tasks(ctx)
		if err != nil {
			return nil, err
		}
		o.Timeline = timeline(s.Standings(), tasks)
		for _, task := range tasks {
			column := TaskScores{Task: task.ID, Title: task.Title, Scores: map[string]Cell{}}
			task.Sheets = slices.DeleteFunc(slices.Clone(task.Sheets), func(sheet schemas.Sheet) bool { return sheet.Score == nil })
			for _, sheet := range task.Sheets {
				column.Scores[sheet.Entrant] = Cell{sheet.Score.Points, sheet.Score.Provisional}
			}
			o.Tasks = append(o.Tasks, column)
			switch s.board.standings.Track {
			case aixccevent.Track:
				if !s.isOpen(task.ID) {
					o.Bugs = append(o.Bugs, bugs(task)...)
				}
			case repairevent.Track:
				o.countVerdicts(task)
			case labevent.Track:
				o.Tests = append(o.Tests, passRates(task, s.organiser)...)
			case predictionsevent.Track:
				o.Curves = append(o.Curves, curves(task, s.organiser)...)
			}
		}
		return schemas.Marshal(o)
	})
}

func bugs(task clickhouse.Task) []Bug {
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
	var list []Bug
	for _, bug := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(found)), maps.Keys(fixed))))) {
		list = append(list, Bug{Task: task.ID, Bug: bug, FoundBy: found[bug], FixedBy: fixed[bug]})
	}
	return list
}

func (o *Overview) countVerdicts(task clickhouse.Task) {
	for _, sheet := range task.Sheets {
		at, listed := slices.BinarySearchFunc(o.Verdicts, sheet.Entrant, func(t ToolResults, tool string) int { return cmp.Compare(t.Entrant, tool) })
		if !listed {
			o.Verdicts = slices.Insert(o.Verdicts, at, ToolResults{Entrant: sheet.Entrant, Counts: map[string]int{}})
		}
		for _, s := range sheet.Submissions {
			o.Verdicts[at].Counts[s.Verdict]++
		}
	}
}

// counted is the version that gives a sheet its score, on a track that has versions.
func counted(sheet schemas.Sheet) schemas.Submission {
	if at := slices.IndexFunc(sheet.Submissions, func(s schemas.Submission) bool { return s.Details["counts"] == "true" }); at >= 0 {
		return sheet.Submissions[at]
	}
	return schemas.Submission{}
}

func passRates(task clickhouse.Task, withHidden bool) []PassRate {
	var rates []PassRate
	places := map[string]int{}
	for _, sheet := range task.Sheets {
		for _, test := range counted(sheet).Tests {
			if test.Hidden && !withHidden || test.Verdict == schemas.VerdictPending || test.Verdict == schemas.VerdictErrored {
				continue
			}
			if _, listed := places[test.Name]; !listed {
				places[test.Name], rates = len(rates), append(rates, PassRate{Task: task.ID, Test: test.Name, Hidden: test.Hidden})
			}
			rate := &rates[places[test.Name]]
			if rate.Total++; test.Verdict == labevent.Pass {
				rate.Passed++
			}
		}
	}
	return rates
}

func curves(task clickhouse.Task, withROC bool) []Curve {
	var list []Curve
	for _, sheet := range task.Sheets {
		entry, curve := counted(sheet), Curve{Task: task.ID, Entrant: sheet.Entrant, Metrics: map[string][3]float64{}}
		figure := func(key string) float64 { value, _ := strconv.ParseFloat(entry.Details[key], 64); return value }
		for _, name := range []string{predictionsevent.AUROC, predictionsevent.F1, predictionsevent.Accuracy} {
			if entry.Details[name] != "" {
				curve.Metrics[name] = [3]float64{figure(name + "_low"), figure(name), figure(name + "_high")}
			}
		}
		if withROC && len(entry.Exhibits) > 0 {
			_ = schemas.Unmarshal([]byte(entry.Exhibits[0].Text), &curve.ROC) // without it, there is only no curve
		}
		list = append(list, curve)
	}
	return list
}
