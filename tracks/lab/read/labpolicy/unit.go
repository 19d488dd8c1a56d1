package labpolicy

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

var frameworkLanguages = map[string]string{event.Pytest: "python", event.JUnit: "java"}

// UnitTests is what a policy says of its unit tests. Only their framework can tell which there are.
type UnitTests struct {
	// Named are the files that are listed one by one.
	Named []string

	root, place value
	hidden      map[string]string
	// overrides are those under `tests`, and matched says which of them fit a test case.
	overrides []entry
	matched   []bool
}

// unitTests reads the key unit_tests.
func (l *loader) unitTests(root value) {
	v := root.get("unit_tests")
	if !v.given() {
		return
	}
	v.get("framework").required()
	framework := v.get("framework").choice(event.Pytest, event.Pytest, event.JUnit)
	u := &UnitTests{root: root, place: v}
	files := u.files(v.get("files"))
	if u.hidden = u.files(v.get("hidden")); len(v.get("files").items())+len(v.get("hidden").items()) == 0 {
		v.get("files").fail("is missing")
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return u.hidden[name] != "" })
	if framework == event.Pytest {
		l.addPytestFiles(files, u.hidden)
	}
	for _, reference := range root.get("reference").items() {
		for name := range files {
			if inside := reference.slashed(); name == inside || strings.HasPrefix(name, inside+"/") {
				reference.fail("is among the files of unit_tests, so every student's code could use it; move it out of them")
			}
		}
	}
	l.Units, l.assignment.Recipe.Framework = u, framework
	l.assignment.Suite = event.Suite{Files: l.keepFolder(v, files), HiddenFiles: l.keepFolder(v, u.hidden)}
}

// checkFramework refuses unit tests that cannot be run on the lab's programs.
func (l *loader) checkFramework() {
	recipe := l.assignment.Recipe
	if l.Units == nil {
		return
	}
	family := frameworkLanguages[recipe.Framework]
	if len(recipe.Languages) > 1 || slices.ContainsFunc(recipe.Languages, func(language event.Language) bool { return language.Family != family }) {
		l.Units.place.get("framework").fail("is %s, so the lab's one language must be %s", recipe.Framework, family)
	}
	if recipe.Build != nil {
		l.Units.place.fail("cannot be used with build")
	}
}

// files gives those that a list of files, folders and patterns stands for, by their paths from the policy's folder.
func (u *UnitTests) files(list value) map[string]string {
	dir, files := list.l.dir, map[string]string{}
	for _, item := range list.items() {
		pattern := item.inside()
		if pattern == "" {
			continue
		}
		names := []string{pattern}
		if !exists(filepath.Join(dir, pattern)) {
			names, _ = fs.Glob(os.DirFS(dir), pattern) // a bad pattern matches nothing
		}
		found := false
		for _, name := range names {
			file := filepath.Join(dir, name)
			if !isDir(file) {
				files[name], u.Named, found = file, append(u.Named, name), true
				continue
			}
			for inner, innerFile := range filesUnder(item, file) {
				files[path.Join(name, inner)], found = innerFile, true
			}
		}
		if !found {
			item.fail("%q matches no file%s", item.text(), suggest(path.Base(pattern), visible(filepath.Join(dir, path.Dir(pattern)))))
		}
	}
	return files
}

// addPytestFiles adds what pytest would read from the folders above the tests.
func (l *loader) addPytestFiles(files, hidden map[string]string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(files)), slices.Collect(maps.Keys(hidden))) {
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			for _, base := range []string{"conftest.py", "pytest.ini"} {
				if above := path.Join(dir, base); hidden[above] == "" && exists(filepath.Join(l.dir, above)) {
					files[above] = filepath.Join(l.dir, above)
				}
			}
		}
	}
}

// Add puts the tests that were listed into an assignment from Pack, with the points and limits that the policy gives them.
func (u *UnitTests) Add(a *event.Assignment, listing event.Listing) error {
	l := u.root.l
	l.faults, a.Suite = nil, listing.Suite
	for _, problem := range listing.Problems {
		u.place.fail("%s", problem)
	}
	matched, names := slices.Clone(u.matched), slices.Collect(maps.Keys(l.testPlaces))
	for _, listed := range listing.Tests {
		test := event.Test{Name: listed.Name, Points: 1, Unit: &listed.Unit, Case: event.Case{Limits: usualLimits}}
		l.adjust(&test, u.root)
		for i, e := range u.overrides {
			if namesUnitTest(e.key, listed) {
				l.adjust(&test, e.value)
				matched[i] = true
			}
		}
		if place, taken := l.testPlaces[test.Name]; taken {
			place.fail("a unit test is already named %q", test.Name)
		}
		test.Hidden, test.Case = test.Hidden || u.hidden[listed.Unit.File] != "", event.Case{Limits: test.Case.Limits}
		a.Tests, names = append(a.Tests, test), append(names, shortNames(test.Name)...)
	}
	switch {
	case len(listing.Problems) > 0:
	case len(listing.Tests) == 0:
		u.place.fail("%s finds no test in these files", a.Recipe.Framework)
	case len(a.Tests) > maxTests:
		u.place.fail("has %d tests, past the limit of %d", len(listing.Tests), maxTests)
	default:
		slices.Sort(names)
		for i, e := range u.overrides {
			if !matched[i] {
				e.fail("matches no test%s", suggest(e.key, names))
			}
		}
	}
	if len(l.faults) > 0 {
		return errors.New(strings.Join(append([]string{u.root.file + " cannot be used:"}, listed(l.faults)...), "\n  "))
	}
	return nil
}

var nameSeparator = regexp.MustCompile(`::|[#$.]`)

// shortNames gives each run of a test's class, function and case, without its file.
func shortNames(name string) (names []string) {
	function, parameters, _ := strings.Cut(name, "[")
	if _, inFile, found := strings.Cut(function, "::"); found {
		function = inFile
	}
	starts, ends := []int{0}, []int{len(function)}
	for _, at := range nameSeparator.FindAllStringIndex(function, -1) {
		starts, ends = append(starts, at[1]), append(ends, at[0])
	}
	for _, start := range starts {
		for _, end := range ends {
			if start < end {
				names = append(names, function[start:end])
			}
		}
		if parameters != "" {
			names = append(names, function[start:]+"["+parameters)
		}
	}
	return names
}

// namesUnitTest reports whether a key under `tests` stands for a test. Only * and ? are special, as ids have brackets.
// A key is taken for a file only if it looks like one, so that test_a* does not mean all of test_all.py.
func namesUnitTest(key string, test event.UnitTest) bool {
	names := shortNames(test.Name)
	if strings.Contains(key, "/") || strings.Contains(key, ".py") || strings.Contains(key, ".java") {
		file := test.Unit.File
		for _, short := range slices.Clone(names) {
			names = append(names, file+"::"+short, path.Base(file)+"::"+short)
		}
		for names = append(names, path.Base(file)); file != "."; file = path.Dir(file) {
			names = append(names, file, file+"/")
		}
	}
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(key, "?")))
	return slices.ContainsFunc(names, regexp.MustCompile("^"+pattern+"$").MatchString)
}
