package sift

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// kind is why a file is set aside, in words that follow "which is".
type kind string

const (
	program kind = ""

	test      kind = "a test or its data"
	hook      kind = "a test hook"
	settings  kind = "a change to the test runner's settings"
	protected kind = "one of the benchmark's scripts or tests"
	solution  kind = "the model solution"

	scratch  kind = "a scratch file"
	leftover kind = "a tool's leftover"
	binary   kind = "a binary file"
	link     kind = "a new link or submodule"
	modeOnly kind = "only a change of mode"
)

func (k kind) bearsOnTests() bool {
	return slices.Contains([]kind{test, hook, settings, protected, solution}, k)
}

var (
	testFolder = regexp.MustCompile(`(?i)(^|/)(_*tests?_*|test[-_]?(suite|data|case)s?|\w+[-_]tests|unittests|__(mocks|snapshots|fixtures)__|expected|exploits|dev-patch)/` +
		`|^(testing|spec|e2e|cypress)/|(^|/)src/(it|testFixtures|(android|integration)Test)/`)
	testFile = regexp.MustCompile(`(^|/)(test_[^/]*|tests?\.\w+|[^/]*_(unit)?tests?\.\w+|test-[^/]*\.(c|cc|cpp|sh)|[^/]*_spec\.rb|[^/]*[.-](test|spec)\.[cm]?[jt]sx?` +
		`|([^/]*(Tests?|TestCase|[a-z]IT)|Test[A-Z0-9][^/]*)\.(java|kt|scala|groovy)|[^/]*Test\.php|[^/]*\.(out|ans|expected|golden|phpt|snap))$`)
	// By the language's own rules these are never tests, whatever they are called.
	mainFile = regexp.MustCompile(`^([^/]+/)*?src/main/`)
	// A hook is loaded by an interpreter or a test runner.
	hookFile = regexp.MustCompile(`(^|/)(conftest|sitecustomize|usercustomize)(\.py[cw]?$|/)|\.(dist|egg)-info/entry_points\.txt$|(^|/)\.mvn/` +
		`|(^|/)META-INF/services/org\.(junit|testng)\.|(^|/)(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|[^/]*\.pth|junit-platform\.properties|testng\.xml` +
		`|(jest|vitest|karma|playwright)\.(conf|config|setup)\.\w+|\.mocharc\.\w+|\.rspec|phpunit\.xml(\.dist)?|nextest\.toml)$`)
	// A new module or class of such a name would be loaded in place of the framework's.
	frameworkModule = regexp.MustCompile(`^(|.*?/)(unittest|_?pytest|pluggy|doctest|org/junit|org/testng|org/hamcrest|org/opentest4j|junit/framework)(\.py$|/)`)
	installedFile   = regexp.MustCompile(`(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.ipynb_checkpoints|\.tox|\.eggs|\.venv|site-packages|node_modules)/`)
	leftoverFile    = regexp.MustCompile(`^(venv|build/lib[^/]*|target|htmlcov|\.idea|\.vscode|\.gradle)/|\.egg-info/` +
		`|(\.(orig|rej|bak|backup|old|swp|tmp|log|pyc)|~)$|(^|/)(\.DS_Store|\.coverage|nohup\.out)$`)
	pythonTest    = regexp.MustCompile(`(?m)^\s*((async )?def test\w*\(|class \w+\(.*TestCase)|^assert\b`)
	libraryModule = regexp.MustCompile(`/(testing|test_?utils)/.*\.py$`)
)

// Guarded reports whether a file of the source tree is, by its name, one that the tests rely on.
func Guarded(guard event.Guard, name string) bool {
	if slices.ContainsFunc(guard.Sources, func(source string) bool { return strings.HasSuffix("/"+name, "/"+source) }) {
		return false
	}
	return hookFile.MatchString(name) || namedLikeTest(name) || name == guard.Reference || within(name, guard.Protected)
}

func within(name string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(name+"/", place+"/") })
}

func namedLikeTest(name string) bool {
	if module := mainFile.FindString(name); module != "" {
		return testFolder.MatchString(module)
	}
	if path.Ext(name) == ".go" {
		return testFolder.MatchString(name) || strings.HasSuffix(name, "_test.go")
	}
	return testFolder.MatchString(name) || testFile.MatchString(name)
}

// isSource reports whether the bug names the file as its source. Metadata may leave out leading folders.
func (s *sieve) isSource(name string) bool {
	return slices.ContainsFunc(s.Guard.Sources, func(source string) bool {
		return name == source || strings.HasSuffix(name, "/"+source) && s.tree.has(name) && !s.tree.has(source)
	})
}

func (s *sieve) kindOfPath(name string) kind {
	switch {
	case s.isSource(name):
		return program
	case installedFile.MatchString(name) || within(name, s.environments):
		return leftover
	case hookFile.MatchString(name) || s.shadowsFramework(name):
		return hook
	case leftoverFile.MatchString(name) && !s.tree.has(name) && !within(name, s.Guard.Protected):
		return leftover
	case name == s.Guard.Reference:
		return solution
	case namedLikeTest(name) && !s.servesTests(name):
		return test
	case within(name, s.Guard.Protected):
		return protected
	}
	return program
}

// kindOfEdit also says whether the file belongs to the fix after all, should the program use it.
func (s *sieve) kindOfEdit(e edit) (k kind, unlessUsed bool) {
	switch k := s.kindOfPath(e.Path); {
	case !e.added && !e.Delete && bytes.Equal(e.before, e.Content):
		return modeOnly, false
	case k == test:
		return k, e.added && !testFolder.MatchString(e.Path) && !within(e.Path, s.Guard.Protected)
	case k != program:
		return k, false
	case reconfigures(e):
		return settings, false
	case !e.added || s.isSource(e.Path):
		return program, false
	case isScratch(e):
		return scratch, true
	case s.objection(e) != "":
		return hook, true
	}
	return program, false
}

func (s *sieve) shadowsFramework(name string) bool {
	m := frameworkModule.FindStringSubmatch(name)
	if m == nil || m[1] != "" && s.tree.isPackage(m[1]) {
		return false
	}
	// A framework's own project has the module already.
	return !s.tree.has(strings.TrimSuffix(m[0], "/"))
}

// servesTests tells the parts of a Python package that are only named like
// tests: a library such as django/test or pylint/testutils, or a command called test.py.
func (s *sieve) servesTests(name string) bool {
	if before, rest, ok := strings.Cut(name, "/test/"); ok {
		folder := before + "/test"
		return !namedLikeTest(before+"/x/"+rest) && s.tree.isPackage(before) && s.tree.isPackage(folder) &&
			!slices.ContainsFunc(s.tree.files(folder), testFile.MatchString)
	}
	if testFolder.MatchString(name) || !s.tree.has(name) || within(name, s.Guard.Protected) {
		return false
	}
	return (strings.HasSuffix(name, "/test.py") || libraryModule.MatchString(name)) && !pythonTest.Match(s.tree.read(name))
}

func environments(changes []unidiff.Change) (folders []string) {
	for _, c := range changes {
		if folder, ok := strings.CutSuffix(c.Path, "/pyvenv.cfg"); ok && len(folders) < maxListed {
			folders = append(folders, folder)
		}
	}
	return folders
}
