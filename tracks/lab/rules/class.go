package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// register finds the student whom a folder, or a row of times, is named after.
type register struct {
	roster event.Roster
	// aliases are in lower case. One that two students share leads to "".
	aliases map[string]string
	// owners has the student for each name that an LMS's download gave, or "" if that is not sure.
	owners map[string]string
}

func newRegister(roster event.Roster) register {
	// An LMS's own numbers are no aliases: they are small, and could be anything else's.
	aliases := aliasesOf(roster, func(_ string, s event.Student) []string {
		return []string{s.SISID, s.Login, s.GitHub, s.SortableName}
	})
	maps.Copy(aliases, aliasesOf(roster, func(id string, s event.Student) []string {
		return append([]string{id, s.Name, s.Email}, s.Folders...)
	}))
	return register{roster: roster, aliases: aliases}
}

func aliasesOf(roster event.Roster, names func(id string, student event.Student) []string) map[string]string {
	aliases := map[string]string{}
	for id, student := range roster.Students {
		for _, alias := range names(id, student) {
			alias = strings.ToLower(alias)
			if other, taken := aliases[alias]; taken && other != id {
				aliases[alias] = ""
			} else {
				aliases[alias] = id
			}
		}
	}
	return aliases
}

// Finder returns a function that gives the entrant for a name that work was handed in under.
func Finder(roster event.Roster) func(name string) string { return newRegister(roster).find }

// find returns the name itself for someone who is not on the roster.
func (r register) find(name string) string {
	if _, listed := r.roster.Students[name]; listed {
		return name
	}
	if id, downloaded := r.owners[name]; downloaded {
		return cmp.Or(id, name)
	}
	return cmp.Or(r.aliases[strings.ToLower(name)], name)
}

// others returns the aliases that lead to one student, and are not simply that student's id.
func (r register) others() map[string]string {
	others := map[string]string{}
	maps.Copy(others, r.aliases)
	for name := range r.owners {
		if id := r.find(name); id != name {
			others[strings.ToLower(name)] = id
		} else if others[strings.ToLower(name)] != name {
			delete(others, strings.ToLower(name))
		}
	}
	maps.DeleteFunc(others, func(alias, id string) bool { return alias == "" || id == "" || alias == id })
	return others
}

// latest rekeys times by student. Of two for one student, the later counts.
func (r register) latest(times map[string]int64) map[string]int64 {
	byStudent := make(map[string]int64, len(times))
	for name, at := range times {
		byStudent[r.find(name)] = max(byStudent[r.find(name)], at)
	}
	return byStudent
}

// class lists, in order, all who are on the roster or have handed in to a lab.
func (c *contest) class(t *task) []string {
	students := slices.AppendSeq(slices.Collect(maps.Keys(t.names)), maps.Keys(c.roster.Value.Students))
	slices.Sort(students)
	return slices.Compact(students)
}

// file notes whose a name is that work was handed in under.
func (t *task) file(name string, r register) {
	student := r.find(name)
	if at, filed := slices.BinarySearch(t.names[student], name); !filed {
		t.names[student] = slices.Insert(t.names[student], at, name)
	}
}

// worksOf gives a student's versions, oldest first. They are numbered as they were published,
// under whatever name, so that a new one leaves the number in an override as it was.
func (t *task) worksOf(student string) (works []work) {
	for _, name := range t.names[student] {
		at := 0
		for _, version := range t.handIns[name] { // these keep their order, whatever the clocks said
			for at < len(works) && works[at].version.Fact.Time <= version.Fact.Time {
				at++
			}
			works = slices.Insert(works, at, work{student: student, version: version})
			at++
		}
	}
	for i := range works {
		works[i].id = strconv.Itoa(i + 1)
	}
	return works
}

// Admits reports whether a contest of this track has no roster, or has a name on its roster or on a hand-in.
func Admits(facts grading.Contest, name string) bool {
	c, ok := facts.(*contest)
	if !ok {
		return false
	}
	students := c.roster.Value.Students
	_, listed := students[register{roster: c.roster.Value, aliases: c.register.aliases}.find(name)]
	for _, t := range c.tasks {
		listed = listed || len(t.handIns[name]) > 0
	}
	return listed || len(students) == 0
}
