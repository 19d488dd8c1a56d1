package read

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/format/when"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/classlist"
)

// The names that columns go by, the most telling first.
var (
	timeColumns = []string{
		"time", "handed_in", "submitted", "submitted_at", "submission_time", "received", "timestamp", "date",
		"last_modified_(submission)", "submission_timestamp", "submission_date", "submitted_date", "submitted_on", "date_submitted",
	}
	extensionColumns = []string{
		"extension", "extended_to", "deadline", "due",
		"extended_until", "extension_until", "extension_date", "extension_due_date", "extended_deadline", "extended_due_date", "new_deadline", "new_due_date",
	}
)

var (
	// moodleExtension is part of a worksheet's status.
	moodleExtension = regexp.MustCompile(`Extension granted until:? (.*?)(?: - |$)`)
	extensionLike   = regexp.MustCompile(`(?i)exten[sd]|extra (time|days|hours)`)
)

// Timetable is a table of hand-in times and extensions, by the names in it, in Unix milliseconds.
type Timetable struct {
	HandedIn   map[string][]int64
	Extensions map[string]int64
	// Notes say what was left out.
	Notes []string

	table *classlist.Table
	// places has the file and line of each name's first row.
	places map[string]string
}

// Check refuses a table that names a stranger.
func (t Timetable) Check(members Members) error {
	var strangers publish.Problems
	for _, name := range slices.Sorted(maps.Keys(t.places)) {
		if err := members.Check(name); err != nil {
			strangers.Add(t.places[name], err)
		}
	}
	if strangers.Count > 0 {
		return publish.Refusef("the times cannot be used:%s", strangers)
	}
	return nil
}

// For gives the rows of an LMS's export the ids that their students have in a class, by whatever key both have.
func (t Timetable) For(students map[string]event.Student) Timetable {
	if t.table == nil || t.table.LMS == "" {
		return t
	}
	ids := t.table.Match(students)
	t.HandedIn, t.Extensions, t.places = renamed(t.HandedIn, ids), renamed(t.Extensions, ids), renamed(t.places, ids)
	return t
}

// Numbered returns a roster with the participants' numbers that a Moodle worksheet
// gives, by which namesakes are told apart in the download. It is nil if there are none.
func (t Timetable) Numbered(roster event.Roster) *event.Roster {
	if t.table == nil || t.table.LMS != classlist.Moodle {
		return nil
	}
	var numbered *event.Roster
	ids := t.table.Match(roster.Students)
	for _, row := range t.table.Rows {
		if id, known := ids[row.ID]; known && row.Student.Participant != "" {
			if numbered == nil {
				numbered = &event.Roster{Students: maps.Clone(roster.Students)}
			}
			numbered.Students[id] = combined(roster.Students[id], event.Student{Participant: row.Student.Participant})
		}
	}
	return numbered
}

func renamed[T any](values map[string]T, ids map[string]string) map[string]T {
	byID := map[string]T{}
	for name, value := range values {
		if id, known := ids[name]; known {
			byID[id] = value
		} else if _, taken := byID[name]; !taken {
			byID[name] = value
		}
	}
	return byID
}

// stamp is a date in a table, as it is written.
type stamp struct {
	row          classlist.Row
	column, text string
	extension    bool
}

// LoadTimes reads the Timetable of a lab. Times that name no zone are in the given one.
func LoadTimes(file, lab string, zone *time.Location) (Timetable, error) {
	table, err := classlist.Open(file)
	if err != nil {
		return Timetable{}, err
	}
	stamps, err := stampsOf(table, lab)
	if err != nil {
		return Timetable{}, err
	}
	texts, columns := map[string][]string{}, map[string]when.Column{}
	for _, s := range stamps {
		texts[s.column] = append(texts[s.column], s.text)
	}
	for column, cells := range texts {
		columns[column] = when.NewColumn(cells, zone)
	}
	t := Timetable{HandedIn: map[string][]int64{}, Extensions: map[string]int64{}, Notes: leftOut(table), table: table, places: map[string]string{}}
	place := func(row classlist.Row) {
		t.places[row.ID] = cmp.Or(t.places[row.ID], fmt.Sprintf("%s:%d", file, row.Line))
	}
	if table.LMS == "" { // an export also lists those who have nothing to do with the lab
		for _, row := range table.Rows {
			place(row)
		}
	}
	for _, s := range stamps {
		at, err := columns[s.column].Parse(s.text)
		if err != nil {
			return Timetable{}, table.At(s.row.Row, err)
		}
		place(s.row)
		if id := s.row.ID; s.extension {
			t.Extensions[id] = max(t.Extensions[id], at.UnixMilli())
		} else {
			t.HandedIn[id] = append(t.HandedIn[id], at.UnixMilli())
		}
	}
	return t, nil
}

func stampsOf(table *classlist.Table, lab string) ([]stamp, error) {
	columns, err := timeColumnsOf(table, lab)
	if err != nil {
		return nil, err
	}
	var stamps []stamp
	for _, row := range table.Rows {
		add := func(column, text string, extension bool) {
			if text != "" && text != "-" {
				stamps = append(stamps, stamp{row: row, column: column, text: text, extension: extension})
			}
		}
		column, text := table.Find(row.Row, columns...)
		if row.Get("date") != "" && row.Get("time") != "" {
			text = table.Cell(row.Row, "date") + " " + text
		}
		if table.LMS == classlist.Moodle {
			if m := moodleExtension.FindStringSubmatch(table.Cell(row.Row, "status")); m != nil {
				add("status", m[1], true)
			}
		}
		add(column, text, false)
		column, text = table.Find(row.Row, extensionColumns...)
		add(column, text, true)
	}
	if len(stamps) == 0 && (table.LMS == "" || !slices.ContainsFunc(columns, table.Rows[0].Has)) {
		return nil, fmt.Errorf("%s holds no times; it needs a column such as %s or %s, and has %s",
			table.File, timeColumns[0], extensionColumns[0], classlist.List(table.Columns))
	}
	return stamps, checkExtensions(table, stamps)
}

// timeColumnsOf picks one lab's column, if the table is Gradescope's of a whole course.
func timeColumnsOf(table *classlist.Table, lab string) ([]string, error) {
	const suffix = " - Submission Time"
	var titles []string
	for _, column := range table.Columns {
		if title, is := strings.CutSuffix(column, suffix); is {
			titles = append(titles, title)
		}
	}
	switch found := classlist.NamedAfter(lab, titles); {
	case len(found) == 1:
		return []string{titles[found[0]] + suffix}, nil
	case len(titles) == 0 || slices.ContainsFunc(timeColumns, table.Rows[0].Has):
		return timeColumns, nil
	case len(titles) == 1:
		return []string{titles[0] + suffix}, nil
	}
	return nil, fmt.Errorf("%s has the times of %s, and it is not clear which is %s; give that assignment's own export, or rename its column to %s",
		table.File, classlist.List(titles), lab, timeColumns[0])
}

// checkExtensions refuses a column that seems to give a student an extension, and that would be dropped.
func checkExtensions(table *classlist.Table, stamps []stamp) error {
	extended := map[string]bool{}
	for _, s := range stamps {
		extended[s.row.ID] = extended[s.row.ID] || s.extension
	}
	for _, column := range table.Unused() {
		if table.LMS != "" || !extensionLike.MatchString(column) {
			continue
		}
		for _, row := range table.Rows {
			if !extended[row.ID] && strings.ContainsAny(row.Get(column), "123456789") {
				return table.At(row.Row, fmt.Errorf("the column %q seems to hold extensions; name it %s and give each new deadline as a date, or remove it",
					column, extensionColumns[0]))
			}
		}
	}
	return nil
}
