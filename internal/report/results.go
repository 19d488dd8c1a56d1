package report

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Leaderboard lays out standings.
func Leaderboard(standings *schemas.Standings) Table {
	t := Table{Columns: []string{"rank", "entrant", "score", "provisional"}}
	for _, column := range standings.Columns {
		t.AddColumn(column.Name)
	}
	for _, entry := range standings.Entries {
		row := []any{nil, entry.Entrant, nil, entry.Provisional}
		if entry.Score != nil {
			row[2] = *entry.Score
		}
		if entry.Rank != 0 {
			row[0] = entry.Rank
		}
		for _, column := range standings.Columns {
			row = append(row, cellOf(entry, column))
		}
		t.Add(row...)
	}
	return t
}

func cellOf(entry schemas.Standing, column schemas.Column) any {
	figure, ok := entry.Figures[column.Name]
	switch {
	case column.Type == schemas.ColumnText:
		return entry.Labels[column.Name]
	case !ok:
		return nil
	case column.Type == schemas.ColumnCount:
		return int64(figure)
	}
	return figure
}

// OfTask ranks the entrants who have a score on one task. It keeps the track's
// columns that mean something there.
func OfTask(standings *schemas.Standings, task schemas.TaskResults) *schemas.Standings {
	labels := map[string]map[string]string{}
	for _, entry := range standings.Entries {
		labels[entry.Entrant] = labelsOn(task.ID, standings.Columns, entry.Labels)
	}
	board, filled := *standings, map[string]float64{}
	board.Entries = nil
	for _, sheet := range task.Sheets {
		if score := sheet.Score; score != nil {
			maps.Copy(filled, score.Figures)
			board.Entries = append(board.Entries, schemas.Standing{
				Entrant: sheet.Entrant, Score: &score.Points, Provisional: score.Provisional,
				Labels: labels[sheet.Entrant], Figures: score.Figures,
			})
		}
	}
	board.Entries = schemas.Rank(board.Entries)
	board.Columns = slices.DeleteFunc(slices.Clone(board.Columns), func(c schemas.Column) bool {
		_, ok := filled[c.Name]
		return isOfOneTask(c) || !ok && c.Type != schemas.ColumnText && len(board.Entries) > 0
	})
	for i := range board.Columns {
		board.Columns[i].Minor = false
	}
	return &board
}

func isOfOneTask(c schemas.Column) bool { return c.Minor && c.Type == schemas.ColumnText }

// labelsOn puts a task's own label, TASK_NAME, in the place of NAME.
func labelsOn(task string, columns []schemas.Column, labels map[string]string) map[string]string {
	own := maps.Clone(labels)
	for _, c := range columns {
		if !isOfOneTask(c) {
			continue
		}
		delete(own, c.Name)
		if at := strings.LastIndex(c.Name, "_"); at >= 0 && c.Name[:at] == task {
			name := c.Name[at+1:]
			if delete(own, name); labels[c.Name] != "" {
				own[name] = labels[c.Name]
			}
		}
	}
	return own
}

// Submissions has a row for each submission.
func Submissions(tasks []schemas.TaskResults) Table {
	t := Table{Columns: []string{"task", "entrant", "submission", "kind", "verdict", "points", "reason"}}
	t.Types = map[string]reflect.Type{"points": reflect.TypeFor[float64]()}
	for sheet, s := range schemas.Submissions(tasks) {
		t.Add(sheet.Task, sheet.Entrant, s.ID, s.Kind, s.Verdict, s.Points, s.Reason)
	}
	return t
}

// Tests has a row for each test of each submission.
func Tests(tasks []schemas.TaskResults) Table {
	t := Table{Columns: []string{"task", "entrant", "submission", "test", "verdict", "reason"}}
	for sheet, s := range schemas.Submissions(tasks) {
		for _, test := range s.Tests {
			t.Add(sheet.Task, sheet.Entrant, s.ID, test.Name, test.Verdict, test.Reason)
		}
	}
	return t
}

// Rules lists a track's rules with their values in a run.
func Rules(track grading.Spec, values map[string]string) Table {
	t := Table{Columns: []string{"rule", "value", "default", "choices", "meaning"}}
	for _, rule := range track.Rules {
		t.Add(rule.Name, cmp.Or(values[rule.Name], rule.Default()), rule.Default(), rule.Choices(), rule.Meaning)
	}
	return t
}

// RuleList words the rules that depart from the defaults.
func RuleList(rules map[string]string) string {
	if len(rules) == 0 {
		return "the defaults"
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		list = append(list, name+"="+rules[name])
	}
	return strings.Join(list, " ")
}
