// Package read reads a class's submissions, roster and hand-in times, and
// publishes them as facts of the lab track.
package read

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// The limits of a class's zip.
const (
	maxClassEntries = 500_000
	maxClassBytes   = 16 << 30
)

// Class is a folder or zip with one folder, file or archive for each student.
type Class struct {
	// Notes say what was skipped or assumed.
	Notes []string

	location string
	recipe   event.Recipe
	students map[string]submission
	// parcels are those of the students who came in an LMS's download.
	parcels map[string]parcel
	close   func() error
}

// submission is what one student handed in.
type submission struct {
	entries []entry
	// lone marks a single file that is named after the student.
	lone bool
}

// paperwork matches the files that come with a class and are no student's.
var paperwork = regexp.MustCompile(`(?i)^(readme(\..*)?|index\.html?|submission_metadata\.ya?ml|.*\.(csv|tsv|xlsx?))$`)

// OpenClass finds the students, each under the name of a folder or file. The recipe says which files are sources.
func OpenClass(location string, recipe event.Recipe) (*Class, error) {
	return OpenDownload(location, recipe, nil)
}

// OpenDownload also reads the layouts of LMSs, given a course.
func OpenDownload(location string, recipe event.Recipe, course *Course) (*Class, error) {
	c := &Class{recipe: recipe, students: map[string]submission{}, parcels: map[string]parcel{}, close: func() error { return nil }}
	info, err := os.Stat(location)
	if err != nil {
		return nil, err
	}
	if c.location, err = filepath.Abs(location); err != nil {
		return nil, err
	}
	list := c.listZip
	if info.IsDir() {
		list = listFolder
	}
	entries, err := list(location)
	if err == nil {
		stem, _ := splitArchive(filepath.Base(c.location))
		items, folder := c.unwrap(entries, tidy(stem))
		if course != nil {
			err = c.readDownload(course, folder, items)
		}
		if c.assign(items); err == nil && len(c.students) == 0 {
			err = errors.New("it holds no student's folder, file or zip")
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", location, err), c.close())
	}
	return c, nil
}

// Len is the number of students.
func (c *Class) Len() int { return len(c.students) }

// Close releases the zip.
func (c *Class) Close() error { return c.close() }

func (c *Class) listZip(location string) ([]entry, error) {
	archive, err := zip.OpenReader(location)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("submissions must be a folder or a whole zip file: %w", err)
	}
	c.close = archive.Close
	var total uint64
	for _, file := range archive.File {
		total += min(file.UncompressedSize64, maxClassBytes+1)
	}
	if len(archive.File) > maxClassEntries || total > maxClassBytes {
		return nil, fmt.Errorf("it is past the limit of %d entries or %d GiB unpacked", maxClassEntries, maxClassBytes>>30)
	}
	return slices.DeleteFunc(zipEntries(&archive.Reader), func(e entry) bool {
		if !fs.ValidPath(e.name) {
			c.Notes = append(c.Notes, fmt.Sprintf("skipped %s, which lies outside the zip's folder", e.name))
		}
		return !fs.ValidPath(e.name)
	}), nil
}

// listFolder follows links at the top only, which are the instructor's own.
func listFolder(dir string) ([]entry, error) {
	items, err := os.ReadDir(dir)
	var entries []entry
	for _, item := range items {
		file, name := filepath.Join(dir, item.Name()), tidy(item.Name())
		if isJunk(name) {
			continue
		}
		mode := fs.FileMode(0) // so a link that leads nowhere is a file that cannot be opened
		if info, err := os.Stat(file); err == nil {
			mode = info.Mode()
		}
		if entries = append(entries, fileEntry(name, file, mode)); mode.IsDir() {
			entries = append(entries, folderEntries(file, name)...)
		}
	}
	return entries, err
}

// group sorts entries by the first part of their names, and takes that part
// off. A file at the top keeps its name, and is lone.
func group(entries []entry) map[string]submission {
	groups := map[string]submission{}
	for _, e := range entries {
		top, rest, nested := strings.Cut(e.name, "/")
		g := groups[top]
		switch {
		case nested:
			e.name = rest
			g.entries = append(g.entries, e)
		case !e.mode.IsDir():
			g.entries, g.lone = append(g.entries, e), true
		}
		groups[top] = g
	}
	return groups
}

// unwrap steps into a single folder that holds the whole class, as zipping a
// folder makes one. A class of one student must not be taken for that.
func (c *Class) unwrap(entries []entry, stem string) (items map[string]submission, folder string) {
	groups := group(entries)
	names := slices.DeleteFunc(slices.Collect(maps.Keys(groups)), func(name string) bool { return groups[name].lone && paperwork.MatchString(name) })
	if len(names) != 1 || groups[names[0]].lone || isDownload(groups) {
		return groups, stem
	}
	inner, works, loose := group(groups[names[0]].entries), 0, false
	if isDownload(inner) || isClone(names[0], inner) {
		return inner, names[0]
	}
	for name, g := range inner {
		if name == "src" || g.lone && slices.ContainsFunc(c.recipe.Programs, func(program string) bool { return strings.EqualFold(program, name) }) {
			return groups, stem
		}
		loose = loose || len(c.recipe.Programs) == 0 && g.lone && isSource(c.recipe, name, false)
		if slices.ContainsFunc(g.entries, func(e entry) bool {
			_, archive := splitArchive(e.name)
			return archive || isSource(c.recipe, e.name, false)
		}) {
			works++
		}
	}
	if !strings.EqualFold(names[0], stem) && !strings.EqualFold(names[0], "submissions") && (works < 2 || loose) {
		return groups, stem
	}
	c.Notes = append(c.Notes, fmt.Sprintf("took %s/ for the folder that holds the class", names[0]))
	return inner, names[0]
}

// assign names the students. Folders come first, so that alice/ is alice even beside alice.zip.
func (c *Class) assign(groups map[string]submission) {
	c.attach(groups)
	for _, lone := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			switch g := groups[name]; {
			case g.lone != lone:
			case lone && paperwork.MatchString(name):
				c.Notes = append(c.Notes, fmt.Sprintf("skipped %s, which is no student's work", name))
			default:
				c.students[c.freeName(name, lone)] = g
			}
		}
	}
}

// attach puts a file that can be no work by itself, such as ines.pdf, with the work of the same name.
func (c *Class) attach(groups map[string]submission) {
	rank := func(name string) int {
		_, archive := splitArchive(name)
		return slices.Index([]bool{!groups[name].lone, archive || isSource(c.recipe, name, false), true}, true)
	}
	const attachment = 2
	names, works := slices.Sorted(maps.Keys(groups)), map[string]string{}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range names {
		stem := strings.ToLower(stemOf(name, groups[name].lone))
		switch work, seen := works[stem]; {
		case groups[name].lone && paperwork.MatchString(name):
		case !seen:
			works[stem] = name
		case rank(name) == attachment:
			g := groups[work]
			g.entries = append(g.entries, groups[name].entries...)
			groups[work] = g
			delete(groups, name)
		}
	}
}

// stemOf takes the extension off a lone file's name.
func stemOf(name string, lone bool) string {
	if !lone {
		return name
	} else if stem, archive := splitArchive(name); archive {
		return stem
	}
	return strings.TrimSuffix(name, path.Ext(name))
}

func (c *Class) freeName(name string, lone bool) string {
	stem := stemOf(name, lone)
	for i := 0; ; i++ {
		candidate := stem
		if i == 1 {
			candidate = name
		} else if i > 1 {
			candidate = fmt.Sprintf("%d %s", i, name)
		}
		candidate = printable(candidate)
		if _, taken := c.students[candidate]; taken || candidate == "" {
			continue
		}
		if i > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%s is there twice; one is graded as %s", stem, candidate))
		}
		return candidate
	}
}

func printable(name string) string {
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name))
	return strings.ToValidUTF8(name[:min(len(name), schemas.MaxNameBytes)], "")
}

func isSource(recipe event.Recipe, name string, orHeader bool) bool {
	is := func(extension string) bool { return strings.EqualFold(extension, path.Ext(name)) }
	return slices.ContainsFunc(recipe.Languages, func(l event.Language) bool {
		return slices.ContainsFunc(l.Extensions, is) || orHeader && slices.ContainsFunc(l.Headers, is)
	})
}
