package classlist

import (
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// keys are what no two students share. A Participant is left out, since each assignment gives another.
func keys(s event.Student) []string { return []string{s.SISID, s.Email, s.Login, s.GitHub, s.LMSID} }

// differ holds if two have different keys of one kind.
func differ(a, b event.Student) bool {
	theirs := keys(b)
	for i, key := range keys(a) {
		if key != "" && theirs[i] != "" && !strings.EqualFold(key, theirs[i]) {
			return true
		}
	}
	return false
}

// handles are the keys by which a student is looked up. Those that an LMS counts out meet only their own kind.
func handles(id string, s event.Student) []string {
	all := []string{s.SISID, s.Email, s.Login, s.GitHub}
	if s.LMSID != "" {
		all = append(all, "\x00user "+s.LMSID)
	}
	if s.Participant != "" {
		all = append(all, "\x00participant "+s.Participant)
	}
	if id != s.LMSID && id != s.Name {
		all = append(all, id)
	}
	return all
}

// index leads from a word, in lower case, to the ids of those who have it.
type index map[string][]string

func (x index) add(id string, words ...string) {
	for _, word := range words {
		if word = strings.ToLower(word); word != "" && !slices.Contains(x[word], id) {
			x[word] = append(x[word], id)
		}
	}
}

func (x index) find(words ...string) []string {
	var ids []string
	for _, word := range words {
		ids = append(ids, x[strings.ToLower(word)]...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Match leads from the ids of a table's rows to those of the same people among students. A row that
// could be two of them has no match, nor have two rows that could be the same one. A name
// counts only if no key does, nobody else on either side has it, and no key speaks against it.
func (t *Table) Match(students map[string]event.Student) map[string]string {
	byKey, byName, rowsByName := index{}, index{}, index{}
	for id, s := range students {
		byKey.add(id, handles(id, s)...)
		byKey.add(id, s.Folders...)
		byName.add(id, id, s.Name, s.SortableName, s.SISID, s.Email, s.Login, s.GitHub)
	}
	for _, row := range t.Rows {
		rowsByName.add(strconv.Itoa(row.Line), row.Student.Name, row.Student.SortableName)
	}
	keyed, named := index{}, index{} // from students to rows
	claim := func(claims index, id, row string) {
		if !slices.Contains(claims[id], row) {
			claims[id] = append(claims[id], row)
		}
	}
	for _, row := range t.Rows {
		s := row.Student
		found := byKey.find(handles(row.ID, s)...)
		if held, listed := students[row.ID]; listed && row.ID != s.Name && !differ(held, s) && (len(found) == 0 || slices.Contains(found, row.ID)) {
			found = []string{row.ID}
		}
		if len(found) > 1 {
			found = slices.DeleteFunc(found, func(id string) bool { return differ(students[id], s) })
		} else if len(found) == 0 && len(rowsByName.find(s.Name, s.SortableName)) == 1 {
			if ids := byName.find(s.Name, s.SortableName); len(ids) == 1 && !differ(students[ids[0]], s) {
				claim(named, ids[0], row.ID)
			}
		}
		if len(found) == 1 {
			claim(keyed, found[0], row.ID)
		}
	}
	matches := map[string]string{}
	for id := range students {
		rows := keyed[id]
		if len(rows) == 0 {
			rows = named[id]
		}
		if len(rows) == 1 {
			matches[rows[0]] = id
		}
	}
	return matches
}
