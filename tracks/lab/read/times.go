package read

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// timekeeper adds to the times that a lab has, so that each stays with its version.
type timekeeper struct {
	event.Times
	student func(name string) string
}

func openTimes(contest *publish.Contest, task string, class map[string]history) (timekeeper, error) {
	held, err := publish.Value[event.Times](contest, event.TimesSlot(task))
	k := timekeeper{
		Times:   event.Times{HandedIn: map[string]int64{}, Versions: map[string]int64{}, Extensions: map[string]int64{}},
		student: contest.View.Entrant,
	}
	maps.Copy(k.HandedIn, held.HandedIn)
	maps.Copy(k.Versions, held.Versions)
	maps.Copy(k.Extensions, held.Extensions)
	k.settle(class)
	return k, err
}

func (k timekeeper) of(version rules.Work) int64 {
	return k.Versions[event.VersionKey(version.Fact.Entrant, version.Fact.Seq)]
}

// set leaves a time of receipt as it is.
func (k timekeeper) set(version rules.Work, at int64) {
	if at != 0 && !version.Value.Received {
		k.Versions[event.VersionKey(version.Fact.Entrant, version.Fact.Seq)] = at
	}
}

// fromFolders keeps the versions that only the instructor can give a time.
func (h history) fromFolders() history {
	return slices.DeleteFunc(slices.Clone(h), func(version rules.Work) bool { return version.Value.Received })
}

// settle gives the times that waited for a student's work to the versions that there are now.
func (k timekeeper) settle(class map[string]history) {
	waiting := map[string]int64{}
	for name, at := range k.HandedIn {
		if student := k.student(name); len(class[student].fromFolders()) > 0 {
			waiting[student] = max(waiting[student], at)
			delete(k.HandedIn, name)
		}
	}
	for student, at := range waiting {
		for _, version := range class[student] {
			k.set(version, cmp.Or(k.of(version), at))
		}
	}
}

// take reads in a table. Delivered has the places of the versions that came with it.
func (k timekeeper) take(table Timetable, class map[string]history, delivered map[string][]int) {
	rows, extended := map[string][]int64{}, map[string]bool{}
	for name, times := range table.HandedIn {
		rows[k.student(name)] = append(rows[k.student(name)], times...)
	}
	for name := range table.Extensions {
		extended[k.student(name)] = true
	}
	maps.DeleteFunc(k.Extensions, func(name string, _ int64) bool { return extended[k.student(name)] })
	maps.Copy(k.Extensions, table.Extensions)
	maps.DeleteFunc(k.HandedIn, func(name string, _ int64) bool { return len(rows[k.student(name)]) > 0 })
	for name, times := range table.HandedIn {
		if len(class[k.student(name)].fromFolders()) == 0 {
			k.HandedIn[name] = slices.Max(times)
		}
	}
	for student, times := range rows {
		slices.Sort(times)
		k.share(slices.Compact(times), class[student], delivered[student])
	}
}

// share gives the latest of one student's times, which are in order, to the versions
// that came with them, or else to the newest from a folder.
func (k timekeeper) share(times []int64, versions history, delivered []int) {
	fromFolders := versions.fromFolders()
	if len(fromFolders) == 0 {
		return
	}
	free := slices.Clone(times)
	if len(delivered) == 0 {
		k.set(fromFolders[len(fromFolders)-1], slices.Max(times))
	} else {
		for _, later := range versions[slices.Max(delivered)+1:] {
			free = slices.DeleteFunc(free, func(at int64) bool { return at == k.of(later) })
		}
	}
	for _, place := range delivered {
		if len(free) > 0 {
			k.set(versions[place], slices.Max(free))
		}
	}
	// With a row for each version, those that have no time of their own take theirs in order.
	if len(times) != len(fromFolders) {
		return
	}
	for i, version := range fromFolders[:len(times)-1] {
		if at := k.of(version); at == 0 || at == times[len(times)-1] {
			k.set(version, times[i])
		}
	}
}

// facts is empty for a lab with no times.
func (k timekeeper) facts(task string) ([]schemas.Fact, error) {
	if len(k.HandedIn)+len(k.Versions)+len(k.Extensions) == 0 {
		return nil, nil
	}
	fact, err := publish.Fact(event.KindTimes, k.Times)
	fact.Task, fact.Slot = task, event.TimesSlot(task)
	return []schemas.Fact{fact}, err
}
