package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// about names the details of an entry that a leaderboard shows.
var about = []string{"team", "model", "institution", "paper", "code"}

// credits words what is behind the entries that count on an entrant's scored sheets. Each detail
// has a label for the whole line and, on a board of several tasks, one for each task.
func credits(sheets []schemas.Sheet, byTask bool) map[string]string {
	labels := map[string]string{}
	put := func(name, value string) {
		if value != "" {
			labels[name] = value
		}
	}
	for _, name := range about {
		values := detail(sheets, name)
		put(name, summary(name, sheets, values))
		for i, sheet := range sheets {
			if byTask {
				put(sheet.Task+"_"+name, values[i])
			}
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return labels
}

// detail has a value for each sheet. A team or institution is the entrant's, so it need be given only once.
func detail(sheets []schemas.Sheet, name string) []string {
	values := make([]string, len(sheets))
	for i, sheet := range sheets {
		values[i] = sheet.Counted().Details[name]
	}
	if given := distinct(values); len(given) == 1 && (name == "team" || name == "institution") {
		return slices.Repeat(given, len(sheets))
	}
	return values
}

func distinct(values []string) (given []string) {
	for _, value := range values {
		if value != "" && !slices.Contains(given, value) {
			given = append(given, value)
		}
	}
	return given
}

// summary is the value that all tasks share. Failing that, names are listed with their tasks, and links are left out.
func summary(name string, sheets []schemas.Sheet, values []string) string {
	given := distinct(values)
	if len(given) == 1 && !slices.Contains(values, "") {
		return given[0]
	} else if name == "paper" || name == "code" {
		return ""
	}
	for n, value := range given {
		var tasks []string
		for i, sheet := range sheets {
			if values[i] == value {
				tasks = append(tasks, sheet.Task)
			}
		}
		given[n] = fmt.Sprintf("%s (%s)", value, strings.Join(tasks, ", "))
	}
	return strings.Join(given, "; ")
}

// creditColumns has those of each detail that someone gave.
func creditColumns(tasks []grading.Task, entries []schemas.Standing) []schemas.Column {
	var whole, byTask []schemas.Column
	for _, name := range about {
		given := func(e schemas.Standing) bool {
			return e.Labels[name] != "" || len(e.Labels) > 0 && slices.ContainsFunc(tasks, func(t grading.Task) bool { return e.Labels[t.ID+"_"+name] != "" })
		}
		if !slices.ContainsFunc(entries, given) {
			continue
		}
		whole = append(whole, schemas.Column{Name: name, Type: schemas.ColumnText})
		for _, t := range tasks {
			byTask = append(byTask, schemas.Column{Name: t.ID + "_" + name, Type: schemas.ColumnText, Minor: true})
		}
	}
	if len(tasks) == 1 {
		return whole
	}
	return append(whole, byTask...)
}
