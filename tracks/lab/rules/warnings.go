package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// What a warning says of the students whom it lists.
const (
	warnUntimed   = "there is a deadline but no hand-in time (see --times), so nothing is taken off for"
	warnCharged   = "marked late with no hand-in time (see --times), so the least penalty is taken off for"
	warnSpared    = "marked late with no hand-in time (see --times), and nothing is taken off for"
	warnStranger  = "graded, but not on the roster"
	warnMissing   = "handed in nothing"
	warnNobody    = "a hand-in time or extension names nobody in the class"
	warnIdentical = "handed in identical files"
)

// remark is something that holds of a student. Only warnIdentical has a source.
type remark struct{ what, source string }

// remarks are a lab's warnings, kept up to date a student at a time.
type remarks struct {
	of       map[string][]remark // by student
	students map[remark][]string // sorted
	shared   map[string]bool     // the sources of several students
}

func newRemarks() remarks {
	return remarks{of: map[string][]remark{}, students: map[remark][]string{}, shared: map[string]bool{}}
}

// set replaces those of a student.
func (r remarks) set(student string, now ...remark) {
	if slices.Equal(r.of[student], now) {
		return
	}
	for _, old := range r.of[student] {
		at, _ := slices.BinarySearch(r.students[old], student)
		if r.students[old] = slices.Delete(r.students[old], at, at+1); len(r.students[old]) < 2 {
			delete(r.shared, old.source)
		}
	}
	for _, next := range now {
		at, _ := slices.BinarySearch(r.students[next], student)
		if r.students[next] = slices.Insert(r.students[next], at, student); len(r.students[next]) > 1 && next.source != "" {
			r.shared[next.source] = true
		}
	}
	r.of[student] = now
}

func (r remarks) warnings(task string) (warnings []string) {
	warn := func(about remark) {
		const most = 10
		students := r.students[about]
		if len(students) > most {
			students = append(students[:most:most], fmt.Sprintf("and %d more", len(students)-most))
		}
		if len(students) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %s: %s", task, about.what, strings.Join(students, ", ")))
		}
	}
	for _, what := range []string{warnUntimed, warnCharged, warnSpared, warnStranger, warnMissing, warnNobody} {
		warn(remark{what: what})
	}
	for _, source := range slices.Sorted(maps.Keys(r.shared)) {
		warn(remark{warnIdentical, source})
	}
	return warnings
}

// remarksOn one student's versions.
func (g gradedTask) remarksOn(student string, versions []work, stranger bool) (found []remark) {
	if len(versions) == 0 {
		return []remark{{what: warnMissing}}
	}
	last := versions[len(versions)-1].version
	switch percent, _ := g.clock.leastPenalty(student); {
	case g.clock.markedLate(student, last) && percent > 0 && g.run.Rules[ruleLate] != "waive":
		found = append(found, remark{what: warnCharged})
	case g.clock.markedLate(student, last):
		found = append(found, remark{what: warnSpared})
	case g.clock.deadline != nil && g.clock.handedIn(student, last) == 0:
		found = append(found, remark{what: warnUntimed})
	}
	if stranger {
		found = append(found, remark{what: warnStranger})
	}
	if last.Value.Source != "" {
		found = append(found, remark{warnIdentical, last.Value.Source})
	}
	return found
}
