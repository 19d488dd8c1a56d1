package read

import (
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// Students is the roster, and those who have work and are not on it, with what an LMS's download
// said of them. It is the class as it will be once the delivery, which may be empty, is published.
func (c *Course) Students(d Delivery) map[string]event.Student {
	byTask, owners := maps.Clone(c.owners), map[string]event.Owner{}
	byTask[c.task] = map[string]event.Owner{}
	maps.Copy(byTask[c.task], c.owners[c.task])
	maps.Copy(byTask[c.task], d.owners)
	for _, task := range append(slices.Sorted(maps.Keys(byTask)), c.task) {
		maps.Copy(owners, byTask[task])
	}
	students, entrant := map[string]event.Student{}, rules.FinderOf(c.members.roster, byTask)
	for _, name := range slices.AppendSeq(slices.Clone(c.members.others), maps.Keys(d.Works)) {
		students[entrant(name)] = studentOf(name, owners[name])
	}
	maps.Copy(students, c.members.roster.Students)
	return students
}

func studentOf(name string, o event.Owner) event.Student {
	s := event.Student{Name: o.Name, Email: o.Email, SISID: o.SISID}
	switch o.LMS {
	case event.Canvas:
		s.LMSID = o.Number
	case event.GitHub:
		s.GitHub = o.Login
	case event.Moodle:
		if strings.HasSuffix(name, "_"+o.Number) { // any other number may be another assignment's, or a group's
			s.Participant = o.Number
		}
	default:
		s.Login = o.Login
	}
	return s
}
