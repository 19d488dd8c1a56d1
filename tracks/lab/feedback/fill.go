package feedback

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/classlist"
)

// Filling is the grades that go into one column of an LMS's sheet.
type Filling struct {
	// Name is the lab's, or the contest's if the grades are those of a Term. Labs are all of the contest's.
	Name string
	Term bool
	Labs []string
	// Column and OutOf are the teacher's choices, if any.
	Column string
	OutOf  float64
	// Students are the class, by id.
	Students map[string]event.Student
	Entries  []schemas.Standing
	Tasks    []schemas.TaskResults
}

// Filled is a sheet with its grades.
type Filled struct {
	Content []byte
	// Heading is that of the column, of which Grades cells have one.
	Heading  string
	Grades   int
	Warnings []string
}

// What the teacher is told of a row, in this order.
const (
	noRow       = "graded, but no row is clearly theirs"
	noStudent   = "left as they were, since they are not clearly a student with a grade"
	provisional = "left as they were, since their grades are provisional"
	excused     = "left as they were, since the sheet excuses or locks them"
	doubtful    = "left as they were, since they have no work here, and some work has no row"
	handGraded  = "left as they were, since they have no work here, and the sheet has a grade"
	zeroed      = "given 0, since they handed in nothing"
	replaced    = "had another grade in the sheet, which is replaced"
)

// Into returns the sheet with each percentage as points of the column's maximum, and all else as it was.
func (f Filling) Into(sheet *classlist.Table) (Filled, error) {
	column, err := f.pickColumn(sheet)
	if err != nil {
		return Filled{}, err
	}
	matches, worked, mark := sheet.Match(f.Students), f.worked(), decimalMark(sheet, column)
	if len(matches) == 0 {
		return Filled{}, fmt.Errorf("no row of %s is a student of %s; give the sheet to `score lab` as --roster, with the class's work", sheet.File, f.Name)
	}
	hasRow := map[string]bool{}
	for _, id := range matches {
		hasRow[id] = true
	}
	entries, told, strayWork := map[string]schemas.Standing{}, map[string][]string{}, false
	for _, entry := range f.Entries {
		entries[entry.Entrant] = entry
		if !hasRow[entry.Entrant] {
			told[noRow] = append(told[noRow], entry.Entrant)
			strayWork = strayWork || worked[entry.Entrant] && entry.Labels["name"]+entry.Labels["email"] == ""
		}
	}
	var edits []csvfile.Edit
	filled := Filled{Heading: column.heading}
	for _, row := range sheet.Rows {
		if !slices.Equal(row.Columns(), sheet.Columns) {
			return Filled{}, sheet.At(row.Row, fmt.Errorf("the row lies under another header than %q's; fill in one table at a time", column.heading))
		}
		tell := func(what string) { told[what] = append(told[what], cmp.Or(row.Student.Name, row.ID)) }
		entry, cell := entries[matches[row.ID]], row.At(column.at)
		held, graded := parsePoints(cell)
		absent := entry.Score != nil && *entry.Score == 0 && !worked[entry.Entrant]
		switch {
		case entry.Score == nil:
			tell(noStudent)
		case entry.Provisional:
			tell(provisional)
		case isExcused(cell) || strings.EqualFold(row.Get("grade_can_be_changed"), "no"):
			tell(excused)
		case absent && held != 0:
			tell(handGraded)
		case absent && strayWork:
			tell(doubtful)
		default:
			maximum, err := f.maximum(sheet, column, row)
			if err != nil {
				return Filled{}, err
			}
			points := math.Round(*entry.Score*maximum) / 100
			filled.Grades++
			switch {
			case graded && held == points:
				continue
			case graded:
				tell(replaced)
			case absent:
				tell(zeroed)
			}
			edits = append(edits, csvfile.Edit{Row: row.Row, Column: column.at, Value: strings.Replace(strconv.FormatFloat(points, 'f', 2, 64), ".", mark, 1)})
		}
	}
	for _, what := range []string{noRow, noStudent, provisional, excused, doubtful, handGraded, zeroed, replaced} {
		if len(told[what]) > 0 {
			filled.Warnings = append(filled.Warnings, what+": "+classlist.List(told[what]))
		}
	}
	if filled.Content, err = csvfile.Rewrite(sheet.Content, edits); err != nil {
		return Filled{}, fmt.Errorf("%s: %w", sheet.File, err)
	}
	return filled, nil
}

// worked has those who handed in something, or whose grade an override bears on.
func (f Filling) worked() map[string]bool {
	worked := map[string]bool{}
	for sheet, s := range schemas.Submissions(f.Tasks) {
		worked[sheet.Entrant] = worked[sheet.Entrant] || s.Verdict != event.Missing || len(sheet.Notes) > 0
	}
	for _, entry := range f.Entries {
		worked[entry.Entrant] = worked[entry.Entrant] || len(entry.Notes) > 0
	}
	return worked
}

func isExcused(cell string) bool {
	return slices.Contains([]string{"ex", "na", "excused", "exempt", "exempted", "excluded"}, classlist.Plain(cell))
}

func (f Filling) maximum(sheet *classlist.Table, column gradeColumn, row classlist.Row) (float64, error) {
	stated, _ := parsePoints(column.outOf(row))
	switch {
	case stated > 0 && f.OutOf > 0 && stated != f.OutOf:
		return 0, publish.Usagef("%s says that %q is out of %g, and --out-of says %g", sheet.File, column.heading, stated, f.OutOf)
	case stated == 0 && f.OutOf == 0:
		return 0, publish.Usagef("%s:%d: the sheet does not say what %q is out of; give its maximum with --out-of, or --out-of 100 for percentages",
			sheet.File, row.Line, column.heading)
	}
	return cmp.Or(stated, f.OutOf), nil
}
