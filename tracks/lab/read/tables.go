package read

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/internal/format/when"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const maxTableBytes = 64 << 20

// codeFence ends a table that was pasted from Markdown.
const codeFence = "```"

// The names that columns go by, the most telling first.
var (
	studentColumns   = []string{"entrant", "student_id", "sid", "id", "id_number", "student", "login", "username", "user", "folder", "email", "name"}
	folderColumns    = []string{"folder", "directory", "dir", "submission", "file"}
	nameColumns      = []string{"name", "full_name", "student_name", "student"}
	timeColumns      = []string{"time", "handed_in", "submitted", "submitted_at", "submission_time", "received", "timestamp", "date"}
	extensionColumns = []string{"extension", "extended_to", "deadline", "due"}
)

func cell(row csvfile.Row, columns ...string) string {
	for _, column := range columns {
		if value := row.Get(column); value != "" {
			return norm.NFC.String(value)
		}
	}
	return ""
}

// readStudents visits each row of a table with the student that it names. Since
// a row that is left out would change a grade, any fault refuses the file.
func readStudents(file string, visit func(student string, row csvfile.Row) error) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s is past the limit of %d MiB", file, maxTableBytes>>20)
	if info, err := f.Stat(); err == nil && info.Size() > maxTableBytes {
		return tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(f, maxTableBytes+1))
	if err != nil {
		return err
	} else if len(content) > maxTableBytes {
		return tooLarge
	}
	content, err = text.DecodeValid(content)
	if err != nil {
		return fmt.Errorf(`%s:%d: the encoding is not UTF-8, nor UTF-16 with a byte-order mark; save the file as "CSV UTF-8"`,
			file, bytes.Count(content, []byte("\n"))+1)
	}
	for _, column := range studentColumns {
		rows := 0
		err = csvfile.Read(file, bytes.NewReader(content), []string{column}, func(row csvfile.Row) error {
			if slices.ContainsFunc(studentColumns, func(name string) bool { return row.Get(name) == codeFence }) {
				return nil
			}
			rows++
			student := cell(row, column)
			fault := row.Err
			if fault == nil {
				if fault = schemas.CheckName(student); fault != nil {
					fault = fmt.Errorf("the %s %w", column, fault)
				} else {
					fault = visit(student, row)
				}
			}
			if fault != nil {
				return fmt.Errorf("%s:%d: %w", file, row.Line, fault)
			}
			return nil
		})
		if rows > 0 {
			return err
		} else if err == nil {
			return fmt.Errorf("%s has a header but no rows", file)
		}
	}
	return fmt.Errorf("%s needs a header with one of the columns %s", file, strings.Join(studentColumns, ", "))
}

// LoadRoster reads a table of students, with their folders, names and addresses.
func LoadRoster(file string) (event.Roster, error) {
	roster, owners := event.Roster{Students: map[string]event.Student{}}, map[string]string{}
	return roster, readStudents(file, func(id string, row csvfile.Row) error {
		student := roster.Students[id]
		name := cmp.Or(cell(row, nameColumns...), strings.TrimSpace(cell(row, "first_name")+" "+cell(row, "last_name", "surname")))
		if name == id {
			name = ""
		}
		if student.Name != "" && name != "" && name != student.Name {
			return fmt.Errorf("%s is both %s and %s", id, student.Name, name)
		}
		student.Name, student.Email = cmp.Or(name, student.Name), cmp.Or(cell(row, "email", "email_address"), student.Email)
		if folder := strings.Trim(cell(row, folderColumns...), `/\`); folder != "" {
			folder, _ = splitArchive(folder)
			if owner := cmp.Or(owners[strings.ToLower(folder)], id); owner != id {
				return fmt.Errorf("the folder %s is both %s's and %s's", folder, owner, id)
			}
			owners[strings.ToLower(folder)] = id
			student.Folders = slices.Compact(append(student.Folders, folder))
		}
		roster.Students[id] = student
		return nil
	})
}

// Timetable is a table of hand-in times and extensions, by the names in it, in Unix milliseconds.
type Timetable struct {
	HandedIn   map[string][]int64
	Extensions map[string]int64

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

// LoadTimes reads a Timetable. Times that name no zone are in the given one.
func LoadTimes(file string, zone *time.Location) (Timetable, error) {
	times := Timetable{HandedIn: map[string][]int64{}, Extensions: map[string]int64{}, places: map[string]string{}}
	err := readStudents(file, func(student string, row csvfile.Row) error {
		times.places[student] = cmp.Or(times.places[student], fmt.Sprintf("%s:%d", file, row.Line))
		handedIn := cell(row, timeColumns...)
		if date, clock := cell(row, "date"), cell(row, "time"); date != "" && clock != "" {
			handedIn = date + " " + clock
		}
		if handedIn != "" {
			at, err := when.Parse(handedIn, zone)
			if err != nil {
				return err
			}
			times.HandedIn[student] = append(times.HandedIn[student], at.UnixMilli())
		}
		extension := cell(row, extensionColumns...)
		if extension == "" {
			return nil
		}
		at, err := when.Parse(extension, zone)
		times.Extensions[student] = max(times.Extensions[student], at.UnixMilli())
		return err
	})
	if err == nil && len(times.HandedIn)+len(times.Extensions) == 0 {
		err = fmt.Errorf("%s holds no times; it needs a column such as %s or %s", file, timeColumns[0], extensionColumns[0])
	}
	return times, err
}
