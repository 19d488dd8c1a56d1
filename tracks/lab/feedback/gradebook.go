package feedback

import (
	"cmp"
	"slices"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
)

// Gradebook has a row for each student, in order of id, with a percentage for
// each lab and for the term.
func Gradebook(standings *schemas.Standings) report.Table {
	labs := slices.DeleteFunc(slices.Clone(standings.Columns), func(c schemas.Column) bool { return c.Type == schemas.ColumnText })
	t := report.Table{Columns: []string{"entrant", "name", "email", "score", "provisional"}}
	for _, lab := range labs {
		t.AddColumn(lab.Name)
	}
	for _, entry := range slices.SortedFunc(slices.Values(standings.Entries), func(a, b schemas.Standing) int { return cmp.Compare(a.Entrant, b.Entrant) }) {
		row := []any{entry.Entrant, entry.Labels["name"], entry.Labels["email"], *entry.Score, entry.Provisional}
		for _, lab := range labs {
			row = append(row, entry.Figures[lab.Name])
		}
		t.Add(row...)
	}
	return t
}
