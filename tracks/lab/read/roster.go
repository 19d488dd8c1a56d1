package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/classlist"
)

var folderColumns = []string{"folder", "directory", "dir", "submission", "file"}

// RosterFile is a table of students, with their folders, names and addresses.
type RosterFile struct {
	event.Roster
	// Notes say what was left out.
	Notes []string

	table *classlist.Table
}

// LoadRoster reads a teacher's own table, or an LMS's export.
func LoadRoster(file string) (RosterFile, error) {
	table, err := classlist.Open(file)
	if err != nil {
		return RosterFile{}, err
	}
	students, owners := map[string]event.Student{}, map[string]string{}
	for _, row := range table.Rows {
		id, student := row.ID, row.Student
		if student.Name == id {
			student.Name = ""
		}
		if held := students[id].Name; held != "" && student.Name != "" && held != student.Name {
			return RosterFile{}, table.At(row.Row, fmt.Errorf("%s is both %s and %s", id, held, student.Name))
		}
		folder := table.Cell(row.Row, folderColumns...)
		if folder = strings.Trim(cmp.Or(folder, table.Cell(row.Row, "student_repository_name")), `/\`); folder != "" {
			folder, _ = splitArchive(folder)
			// A group in GitHub Classroom shares a repository.
			if owner := cmp.Or(owners[strings.ToLower(folder)], id); owner != id && table.LMS != classlist.Classroom {
				return RosterFile{}, table.At(row.Row, fmt.Errorf("the folder %s is both %s's and %s's", folder, owner, id))
			}
			owners[strings.ToLower(folder)] = id
			student.Folders = []string{folder}
		}
		// Moodle lists a student's groups in one cell.
		for group := range strings.SplitSeq(table.Cell(row.Row, "group", "groups", "group_name"), ", ") {
			if group != "" {
				student.Groups = append(student.Groups, group)
			}
		}
		students[id] = combined(students[id], student)
	}
	return RosterFile{Roster: event.Roster{Students: students}, Notes: leftOut(table), table: table}, nil
}

// After returns the roster that replaces the one held. In an LMS's export, a student who was there
// already keeps the id, and what the export does not say, so that work and overrides stay theirs.
func (r RosterFile) After(held event.Roster) event.Roster {
	if r.table.LMS == "" {
		return r.Roster
	}
	matches, students := r.table.Match(held.Students), map[string]event.Student{}
	for id, student := range r.Students {
		if heldID, known := matches[id]; known {
			if _, taken := r.Students[heldID]; !taken || heldID == id {
				id, student = heldID, combined(held.Students[heldID], student)
			}
		}
		students[id] = student
	}
	return event.Roster{Students: students}
}

// combined is what two rows say of one student.
func combined(earlier, later event.Student) event.Student {
	folders := slices.Clone(earlier.Folders)
	for _, folder := range later.Folders {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(later.Groups) == 0 {
		later.Groups = earlier.Groups
	}
	return event.Student{
		Groups:       later.Groups,
		Name:         cmp.Or(later.Name, earlier.Name),
		Email:        cmp.Or(later.Email, earlier.Email),
		Folders:      folders,
		SortableName: cmp.Or(later.SortableName, earlier.SortableName),
		SISID:        cmp.Or(later.SISID, earlier.SISID),
		Login:        cmp.Or(later.Login, earlier.Login),
		LMSID:        cmp.Or(later.LMSID, earlier.LMSID),
		Participant:  cmp.Or(later.Participant, earlier.Participant),
		GitHub:       cmp.Or(later.GitHub, earlier.GitHub),
	}
}

func leftOut(table *classlist.Table) (notes []string) {
	if len(table.Staff) > 0 {
		notes = append(notes, fmt.Sprintf("%s: left out as staff or test students: %s", table.File, classlist.List(table.Staff)))
	}
	if unused := table.Unused(); len(unused) > 0 {
		notes = append(notes, fmt.Sprintf("%s: columns that are not used: %s", table.File, classlist.List(unused)))
	}
	return notes
}
