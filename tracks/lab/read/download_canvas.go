package read

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// These have the student, the late mark, the student's id, the file's id and the file.
var (
	canvasName = regexp.MustCompile(`^(?:([^\s.]*?)_)??(LATE_|late_)?(\d+|anon_[0-9A-Za-z]{5})_(?:(\d{1,18})_(.+)|(?:text|link)\.html)$`)
	// canvasShortName has one number, as many a plain class's files do.
	canvasShortName = regexp.MustCompile(`^([^\s.]+?)_(LATE_|late_)?()(\d{1,18})_(.+)$`)
)

// canvasFile is an item of a Canvas download.
type canvasFile struct {
	item, name string
	owner      event.Owner
	id         int64
	late       bool
}

func (d *download) canvasFiles() (files []canvasFile) {
	for _, item := range d.names() {
		match := canvasName.FindStringSubmatch(item)
		if match == nil {
			match = canvasShortName.FindStringSubmatch(item)
		}
		if match == nil || !d.items[item].lone {
			continue
		}
		f := canvasFile{item: item, name: cmp.Or(match[5], "text.html"), late: match[2] != ""}
		f.owner = event.Owner{LMS: event.Canvas, Name: match[1], Number: match[3]}
		f.id, _ = strconv.ParseInt(match[4], 10, 64)
		if ids, _ := d.directory.Candidates(event.Owner{LMS: event.Canvas, Number: match[4]}); match[3] == "" && len(ids) == 1 {
			f.owner.Number, f.id = match[4], 1 // the one number is the student's
		}
		files = append(files, f)
	}
	return files
}

// isCanvas tells Canvas's names from such as lab_1_2_ines.py, which would make a whole class one student.
func (d *download) isCanvas(files []canvasFile) bool {
	names, ids, known := map[string]bool{}, map[int64]bool{}, false
	for _, f := range files {
		owner := f.owner
		if len(owner.Number) < 3 { // it may as well count labs
			owner.Number = ""
		}
		students, _ := d.directory.Candidates(owner)
		known = known || f.late || len(students) > 0 && f.owner.Name != "" || strings.HasPrefix(f.owner.Number, "anon_")
		if f.owner.Number != "" && f.owner.Name != "" && f.id > 1 {
			names[f.owner.Name], ids[f.id] = true, true
			known = known || strings.HasPrefix(d.folder, "submissions") && f.id > 999 && len(f.owner.Number) > 3 ||
				slices.ContainsFunc(earlierNames(f.name), d.isProgram)
		}
	}
	return known || len(names) > 1 && len(ids) >= len(names)
}

func (d *download) readCanvas() error {
	files := d.canvasFiles()
	if !d.isCanvas(files) {
		return nil
	}
	slices.SortStableFunc(files, func(a, b canvasFile) int { return cmp.Compare(a.id, b.id) })
	places := map[event.Owner]int{}
	for _, f := range files {
		at, seen := places[f.owner]
		// With no id, only a second file of one name shows a namesake.
		if !seen || f.owner.Number == "" && slices.ContainsFunc(d.parcels[at].attempts[0].entries, func(e entry) bool { return e.name == f.name }) {
			at, places[f.owner] = len(d.parcels), len(d.parcels)
			d.parcels = append(d.parcels, parcel{owner: f.owner, name: cmp.Or(f.owner.Name, "student"), attempts: make([]attempt, 1)})
		}
		a := &d.parcels[at].attempts[0]
		a.entries = append(a.entries, d.take(f.item, f.name))
		a.stamp = event.Stamp{Attempt: max(f.id, 1), Late: a.stamp.Late || f.late}
	}
	for _, p := range d.parcels {
		p.attempts[0].entries = d.restoreNames(p.name, p.attempts[0].entries)
	}
	return nil
}

// copyNumber is what Canvas adds to the name of a file that the student has uploaded before. After many tries it is a UUID.
var copyNumber = regexp.MustCompile(`^(.+?)-(?:\d{1,3}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})((?:\.[A-Za-z]\w*)*)$`)

// earlierNames lists what a file may have been called, beginning with its name now.
func earlierNames(name string) []string {
	names := []string{name}
	for copyNumber.MatchString(name) {
		name = copyNumber.ReplaceAllString(name, "$1$2")
		names = append(names, name)
	}
	return names
}

func (d *download) isProgram(name string) bool {
	return slices.ContainsFunc(d.recipe.Programs, func(program string) bool { return strings.EqualFold(path.Base(program), name) })
}

func (d *download) isCode(name string) bool {
	return isSource(d.recipe, name, true) || strings.HasPrefix(strings.ToLower(name), "makefile")
}

// restoreNames takes Canvas's numbers off one student's files, which are oldest first.
func (d *download) restoreNames(student string, entries []entry) (restored []entry) {
	texts, copies := make([]string, len(entries)), map[string]int{}
	for i, e := range entries {
		if d.isCode(e.name) && i < maxMentioning {
			content, _ := e.read(maxShownBytes) // packing reports a failure
			texts[i] = string(content)
		}
		names := earlierNames(e.name)
		copies[names[len(names)-1]]++
	}
	for i, e := range entries {
		names, others := earlierNames(e.name), slices.Concat(texts[:i], texts[i+1:])
		at := slices.IndexFunc(names, d.isProgram)
		if at < 0 && len(names) > 1 {
			at = slices.IndexFunc(names, func(name string) bool { return mentions(others, name) })
		}
		switch shortest := names[len(names)-1]; {
		case at >= 0:
			e.name = names[at]
		case d.isCode(shortest) && copies[shortest] == 1, path.Ext(shortest) == ".java":
			e.name = shortest
		}
		if older := slices.IndexFunc(restored, func(other entry) bool { return other.name == e.name }); older >= 0 {
			d.note("%s handed in %s twice; the later upload, %s, is graded", student, e.name, entries[i].name)
			restored = slices.Delete(restored, older, older+1)
		}
		restored = append(restored, e)
	}
	return restored
}

// maxMentioning bounds the files of a student's that are searched for the names of others.
const maxMentioning = 100

// mentions reports whether code names a file, or imports it as a Python module.
func mentions(texts []string, name string) bool {
	pattern := `(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`
	switch stem := regexp.QuoteMeta(strings.TrimSuffix(name, path.Ext(name))); path.Ext(name) {
	case ".py":
		pattern += `|\b(import|from)\s+` + stem + `\b`
	case ".c", ".cc", ".cpp":
		pattern += `|(^|\s)` + stem + `\.o\b`
	}
	return slices.ContainsFunc(texts, regexp.MustCompile(pattern).MatchString)
}
