package read

import (
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/format/spelling"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// Members tells a class's students from mistyped names.
type Members struct {
	roster event.Roster
	find   func(name string) string
	// others have work, and need not be on the roster.
	others []string
}

// MembersOf knows a contest's roster, or the one that is about to replace it, and all who have handed in.
func MembersOf(contest *publish.Contest, next *event.Roster, others ...string) (Members, error) {
	roster, err := publish.Value[event.Roster](contest, event.KindRoster)
	if next != nil {
		roster = *next
	}
	for fact := range contest.Slots() {
		if fact.Kind == event.KindHandIn {
			others = append(others, fact.Entrant)
		}
	}
	return Members{roster: roster, find: rules.Finder(roster), others: others}, err
}

// Has holds for any name in a contest with no roster.
func (m Members) Has(name string) bool {
	_, listed := m.roster.Students[m.find(name)]
	return listed || len(m.roster.Students) == 0 || slices.Contains(m.others, name)
}

// Check refuses a stranger. Its error names a student, so it is for the instructor only.
func (m Members) Check(name string) error {
	if m.Has(name) {
		return nil
	}
	var names []string
	for id, student := range m.roster.Students {
		names = append(append(names, id, student.Name, student.Email), student.Folders...)
	}
	nearest := spelling.Nearest(name, slices.DeleteFunc(names, func(name string) bool { return name == "" }))
	if !m.Has(nearest) {
		return publish.Refusef("%q is not on the roster, or not once: several students go by %q, so use an id", name, nearest)
	}
	hint := fmt.Sprintf("%q", nearest)
	if id := m.find(nearest); id != nearest {
		hint += fmt.Sprintf(", who is %s", id)
	}
	return publish.Refusef("%q is not on the roster; did you mean %s?", name, hint)
}
