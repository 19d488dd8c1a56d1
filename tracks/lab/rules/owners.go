package rules

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Directory finds on a roster the students whom an LMS's download names.
type Directory struct {
	roster event.Roster
	ids    map[clue][]string
}

// clue is one thing that is known of a student.
type clue struct {
	kind clueKind
	text string
}

type clueKind int

const (
	byKey clueKind = iota
	byGitHub
	byLMSID
	byParticipant
	byGroup
	byFolder
	byName
	byFamilyFirst
	byBareName
	byBareFamilyFirst
)

// letters keeps the letters, accents and digits of a name, in lower case. Each LMS drops other punctuation.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && r != 'ʼ' {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(name))
}

// BareName is the same for names that differ only in letter case, punctuation and accents.
func BareName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f { // other scripts' marks are vowels
			return -1
		}
		return r
	}, letters(name))
}

// orders gives a student's name with the given name first, and each way in which the family name may come first.
func orders(s event.Student) (given string, familyFirst []string) {
	for _, name := range []string{s.SortableName, s.Name} {
		if family, first, sorted := strings.Cut(name, ","); sorted {
			familyFirst = append(familyFirst, name)
			if s.Name == "" || s.Name == name {
				return first + " " + family, familyFirst
			}
			return s.Name, familyFirst
		}
	}
	words := strings.Fields(s.Name)
	for i := 1; i < len(words); i++ {
		familyFirst = append(familyFirst, strings.Join(slices.Concat(words[i:], words[:i]), " "))
	}
	return s.Name, familyFirst
}

// NewDirectory indexes a roster.
func NewDirectory(roster event.Roster) Directory {
	d := Directory{roster: roster, ids: map[clue][]string{}}
	for id, s := range roster.Students {
		add := func(kind clueKind, text string) {
			if c := (clue{kind, text}); text != "" && !slices.Contains(d.ids[c], id) {
				d.ids[c] = append(d.ids[c], id)
			}
		}
		for _, key := range append([]string{id, s.Email, s.SISID, s.Login}, s.Folders...) {
			add(byKey, strings.ToLower(key))
		}
		add(byGitHub, strings.ToLower(s.GitHub))
		add(byLMSID, s.LMSID)
		add(byParticipant, s.Participant)
		if s.Name == "" && s.SortableName == "" {
			s.Name = id
		}
		given, familyFirst := orders(s)
		add(byName, letters(given))
		add(byBareName, BareName(given))
		for _, name := range familyFirst {
			add(byFamilyFirst, letters(name))
			add(byBareFamilyFirst, BareName(name))
		}
		for _, folder := range s.Folders {
			add(byFolder, folder)
		}
		for _, group := range s.Groups {
			add(byGroup, letters(group))
			add(byName, letters(group+given)) // as Moodle before 4.1 names each member's copy
		}
	}
	return d
}

// Group lists the members of a group, or those who share a repository.
func (d Directory) Group(name string) []string {
	if sharers := d.ids[clue{byFolder, name}]; len(sharers) > 1 {
		return slices.Sorted(slices.Values(sharers))
	}
	return slices.Sorted(slices.Values(d.ids[clue{byGroup, letters(name)}]))
}

// HasGitHub reports whether a student has that login there.
func (d Directory) HasGitHub(login string) bool {
	return len(d.ids[clue{byGitHub, strings.ToLower(login)}]) > 0
}

// Participant finds a student by Moodle's number. Groups are numbered too, so the name must agree.
func (d Directory) Participant(o event.Owner) []string {
	if o.LMS != event.Moodle {
		return nil
	}
	return d.agreeing(d.ids[clue{byParticipant, o.Number}], o.Name)
}

// agreeing leaves out the students whom the roster gives another name.
func (d Directory) agreeing(ids []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		given, familyFirst := orders(d.roster.Students[id])
		return name != "" && given != "" && !slices.ContainsFunc(append(familyFirst, given), func(listed string) bool {
			return strings.Contains(BareName(name), BareName(listed))
		})
	})
}

// Candidates lists the students who fit an owner best. Doubt is 0 for an id, and grows as a name fits more loosely.
func (d Directory) Candidates(o event.Owner) (ids []string, doubt int) {
	key := func(text string) []string { return d.ids[clue{byKey, strings.ToLower(text)}] }
	sure := [][]string{d.Participant(o), slices.Concat(key(o.Email), key(o.SISID)), key(o.Listed), key(o.Login)}
	kinds := []clueKind{byName, byBareName, byFamilyFirst, byBareFamilyFirst}
	switch o.LMS {
	case event.GitHub:
		sure = slices.Insert(sure, 0, d.ids[clue{byGitHub, strings.ToLower(o.Login)}])
	case event.Canvas:
		sure = append(sure, d.ids[clue{byLMSID, o.Number}], d.agreeing(key(o.Number), o.Name))
	}
	for _, ids := range sure {
		if len(ids) > 0 {
			return slices.Compact(slices.Sorted(slices.Values(ids))), 0
		}
	}
	if o.LMS == event.Canvas || strings.Contains(o.Name, ",") {
		kinds = []clueKind{byFamilyFirst, byBareFamilyFirst, byName, byBareName}
	}
	for i, kind := range kinds {
		text := letters(o.Name)
		if kind >= byBareName {
			text = BareName(o.Name)
		}
		ids = slices.DeleteFunc(slices.Sorted(slices.Values(d.ids[clue{kind, text}])), func(id string) bool { return isOther(o, d.roster.Students[id]) })
		if len(ids) > 0 {
			return ids, i + 1
		}
	}
	return nil, 0
}

// isOther holds for a namesake, whom the same kind of id tells apart.
func isOther(o event.Owner, s event.Student) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && !strings.EqualFold(a, b) }
	return o.LMS == event.Canvas && differ(o.Number, s.LMSID) || differ(o.Login, s.Login) || differ(o.SISID, s.SISID) || differ(o.Email, s.Email)
}

// match gives each owner's student, or "". A name that fits two students, or that two owners have, settles nothing.
func (d Directory) match(owners map[string]event.Owner) map[string]string {
	students, doubts, claims := map[string]string{}, map[string]int{}, map[string][]string{}
	// Where the roster's ids are Canvas's, someone with another number is a namesake.
	numbered := slices.ContainsFunc(slices.Collect(maps.Values(owners)), func(o event.Owner) bool {
		ids, _ := d.Candidates(o)
		return o.LMS == event.Canvas && slices.Contains(ids, o.Number)
	})
	for name, owner := range owners {
		ids, doubt := d.Candidates(owner)
		if numbered && doubt > 0 && owner.Number != "" {
			ids = nil
		}
		if named := d.ids[clue{byKey, strings.ToLower(name)}]; len(named) == 1 && (len(ids) == 0 || doubt > 0) {
			ids, doubt = named, 0
		}
		if students[name], doubts[name] = "", doubt; len(ids) == 1 {
			claims[ids[0]] = append(claims[ids[0]], name)
		}
	}
	for id, names := range claims {
		for _, name := range names {
			if doubts[name] == 0 || !slices.ContainsFunc(names, func(other string) bool { return other != name && doubts[other] <= doubts[name] }) {
				students[name] = id
			}
		}
	}
	return students
}

// enrol renews the register, after the roster or a lab's downloads have changed.
func (c *contest) enrol() {
	owners := map[string]map[string]event.Owner{}
	for id, t := range c.tasks {
		owners[id] = t.downloads.Value.Owners
	}
	c.register = registerOf(c.roster.Value, owners)
	c.aliases = c.register.others()
	for _, t := range c.tasks {
		clear(t.names)
		for name := range t.handIns {
			t.file(name, c.register)
		}
	}
}

// FinderOf is Finder, for the names in an LMS's downloads too. Their owners are by task.
func FinderOf(roster event.Roster, owners map[string]map[string]event.Owner) func(name string) string {
	return registerOf(roster, owners).find
}

func registerOf(roster event.Roster, owners map[string]map[string]event.Owner) register {
	r, directory := newRegister(roster), NewDirectory(roster)
	r.owners = map[string]string{}
	for _, ofTask := range owners {
		for name, id := range directory.match(ofTask) {
			if other, seen := r.owners[name]; seen && other != id {
				id = ""
			}
			r.owners[name] = id
		}
	}
	return r
}
