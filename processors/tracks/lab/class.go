package lab

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/labevent"
	"github.com/scoreline/scoreline/processors/tracks"
)

// register finds the student whom a folder, or a row of times, is named after.
type register struct {
	roster labevent.Roster
	// aliases are in lower case. One that two students share leads to "".
	aliases map[string]string
}

func newRegister(roster labevent.Roster) register {
	r := register{roster: roster, aliases: map[string]string{}}
	for id, student := range roster.Students {
		for _, alias := range append([]string{id, student.Name, student.Email}, student.Folders...) {
			alias = strings.ToLower(alias)
			if other, taken := r.aliases[alias]; taken && other != id {
				r.aliases[alias] = ""
			} else {
				r.aliases[alias] = id
			}
		}
	}
	return r
}

// Finder returns a function that gives the entrant for a name that work was handed in under.
func Finder(roster labevent.Roster) func(name string) string { return newRegister(roster).find }

// find returns the name itself for someone who is not on the roster.
func (r register) find(name string) string {
	if _, listed := r.roster.Students[name]; listed {
		return name
	}
	return cmp.Or(r.aliases[strings.ToLower(name)], name)
}

// latest rekeys times by student. Of two for one student, the later counts.
func (r register) latest(times map[string]int64) map[string]int64 {
	byStudent := make(map[string]int64, len(times))
	for name, at := range times {
		byStudent[r.find(name)] = max(byStudent[r.find(name)], at)
	}
	return byStudent
}

// class gives each student's versions, oldest first. Those of a student who is
// on the roster and handed in nothing are empty.
func (r register) class(handIns map[string]tracks.History[labevent.HandIn]) map[string]tracks.History[labevent.HandIn] {
	class := map[string]tracks.History[labevent.HandIn]{}
	for id := range r.roster.Students {
		class[id] = nil
	}
	last := func(name string) int64 { return handIns[name][len(handIns[name])-1].Fact.Time }
	for _, name := range slices.SortedFunc(maps.Keys(handIns), func(a, b string) int {
		return cmp.Or(cmp.Compare(last(a), last(b)), cmp.Compare(a, b))
	}) {
		student := r.find(name)
		class[student] = append(class[student], handIns[name]...)
	}
	return class
}
