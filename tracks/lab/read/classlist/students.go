package classlist

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// LMS is a product that exports tables.
type LMS string

// The products whose tables are known.
const (
	Moodle     LMS = "Moodle"
	Canvas     LMS = "Canvas"
	Blackboard LMS = "Blackboard"
	Classroom  LMS = "GitHub Classroom"
	Gradescope LMS = "Gradescope"
)

// The columns that give a student's id, the most telling first. Ids that are in use depend on the order.
var (
	ownKeys    = []string{"entrant", "student_id", "sid", "id", "id_number", "student", "login", "username", "user", "folder", "email", "name"}
	exportKeys = []string{
		"canvas_user_id", "sis_user_id", "sis_id", "sis_login_id", "login_id", "email_address",
		"roster_identifier", "identifier", "github_username", "full_name", "student_name", "first_name",
	}
)

var (
	participant = regexp.MustCompile(`^Participant ?(\d+)$`)
	// testLogin is the one that Canvas makes up for its test student.
	testLogin = regexp.MustCompile(`^[0-9a-f]{40}$`)
	staffRole = regexp.MustCompile(`(?i)\b(teacher|instructor|ta|teaching assistant|reader|grader|manager|designer|observer|course builder)\b`)
)

func recognise(row csvfile.Row) LMS {
	hasAny := func(columns ...string) bool { return slices.ContainsFunc(columns, row.Has) }
	switch {
	case row.Has("github_username") && hasAny("identifier", "roster_identifier"):
		return Classroom
	case hasAny("sis_user_id", "sis_login_id", "student_sis_id", "canvas_user_id"), row.Has("login_id") && row.Has("sis_id"),
		row.Has("id") && (row.Has("student") && row.Has("section") || strings.EqualFold(row.Get("student"), "Points Possible")):
		return Canvas
	case row.Has("username") && row.Has("last_name") && hasAny("student_id", "last_access", "availability"),
		slices.ContainsFunc(row.Columns(), func(column string) bool { return strings.Contains(column, "[Total Pts:") }):
		return Blackboard
	case row.Has("email_address") && hasAny("first_name", "full_name"), participant.MatchString(row.Get("identifier")):
		return Moodle
	case row.Has("email") && row.Has("sid"):
		return Gradescope
	}
	return ""
}

// add takes in a row. Key is the column that the header was found by.
func (t *Table) add(row csvfile.Row, key string) error {
	student := t.describe(row)
	if t.LMS == Canvas && len(t.Rows) == 0 && strings.Join(keys(student), "") == "" {
		t.PointsPossible = row // the last row above the students, below any of posting policies
		return nil
	}
	if t.isStaff(row, student) {
		t.Staff = append(t.Staff, cmp.Or(student.Name, student.Email, student.Login))
		return nil
	}
	id := t.idOf(row, key, student)
	if err := schemas.CheckName(id); err != nil {
		return fmt.Errorf("the %s %w", key, err)
	}
	t.Rows = append(t.Rows, Row{Row: row, ID: id, Student: student})
	return nil
}

func (t *Table) describe(row csvfile.Row) event.Student {
	first, last := t.Cell(row, "first_name"), t.Cell(row, "last_name", "surname")
	s := event.Student{
		Name:   cmp.Or(t.Cell(row, "name", "full_name", "student_name", "student"), strings.TrimSpace(first+" "+last)),
		Email:  t.Cell(row, "email", "email_address"),
		SISID:  t.Cell(row, "sis_user_id", "student_sis_id", "sis_id", "id_number", "sid"),
		Login:  t.Cell(row, "sis_login_id", "login_id", "login", "username"),
		GitHub: t.Cell(row, "github_username", "github"),
	}
	if first != "" && last != "" {
		s.SortableName = last + ", " + first
	}
	switch t.LMS {
	case Canvas:
		s.LMSID = t.Cell(row, "id", "canvas_user_id", "student_id")
		s.SISID = cmp.Or(s.SISID, t.Cell(row, "user_id"))
		if family, given, sortable := strings.Cut(s.Name, ", "); sortable {
			s.SortableName, s.Name = s.Name, given+" "+family
		}
	case Classroom:
		s.SISID = t.Cell(row, "identifier", "roster_identifier")
	case Moodle:
		if m := participant.FindStringSubmatch(t.Cell(row, "identifier")); m != nil {
			s.Participant = m[1]
		}
	case Blackboard, Gradescope:
		s.SISID = cmp.Or(s.SISID, t.Cell(row, "student_id"))
	}
	return s
}

func (t *Table) isStaff(row csvfile.Row, s event.Student) bool {
	switch {
	case t.LMS == "":
		return false
	case t.LMS == Canvas && s.SISID == "" && (s.Name == "Test Student" || testLogin.MatchString(s.Login)):
		return true
	case t.LMS == Blackboard && strings.HasSuffix(s.Login, "_previewuser"):
		return true
	}
	role := t.Cell(row, "role", "roles")
	return staffRole.MatchString(role) && !strings.Contains(strings.ToLower(role), "student")
}

// idOf takes the key column's cell. An export may leave that empty, and has better ids than a name.
func (t *Table) idOf(row csvfile.Row, key string, s event.Student) string {
	own := slices.Contains(ownKeys, key)
	if t.LMS == "" && key != "first_name" {
		return t.Cell(row, key)
	} else if own && (key != "name" || t.LMS == Moodle) && row.Get(key) != "" {
		return t.Cell(row, key)
	}
	id := cmp.Or(s.LMSID, s.SISID, s.Login, s.Email, s.GitHub)
	switch {
	case id == "" && s.Participant != "":
		return row.Get("identifier")
	case id == "" && t.LMS == "", id == "" && t.LMS == Moodle && !row.Has("identifier"):
		return s.Name
	}
	return id
}

// separateNamesakes gives other ids to rows that share a name as their id, and are different people.
func (t *Table) separateNamesakes() error {
	first, shared := map[string]Row{}, map[string]bool{}
	for _, row := range t.Rows {
		other, seen := first[row.ID]
		isName := row.ID == row.Student.Name
		switch distinct := differ(other.Student, row.Student); {
		case !seen:
			first[row.ID] = row
		case distinct && (isName || t.LMS == Classroom), isName && t.LMS == Moodle:
			shared[row.ID] = true
		case distinct && t.LMS != "":
			return t.At(row.Row, fmt.Errorf("%s is also the id of another student, on line %d", row.ID, other.Line))
		}
	}
	for i, row := range t.Rows {
		if !shared[row.ID] {
			continue
		}
		s := row.Student
		if s.SISID == row.ID {
			s.SISID = ""
		}
		id := cmp.Or(s.SISID, s.Login, s.Email, s.GitHub)
		if _, taken := first[id]; taken || schemas.CheckName(id) != nil {
			return t.At(row.Row, fmt.Errorf("several students are called %s; give each an id", row.ID))
		}
		s.Name = cmp.Or(s.Name, row.ID)
		t.Rows[i].ID, t.Rows[i].Student = id, s
	}
	return nil
}
