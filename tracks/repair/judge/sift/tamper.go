package sift

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
)

const (
	frameworks = `(unittest|_?pytest|pluggy)`
	reaches    = "reaches into the test framework"
	disarms    = "disarms assertions"
)

// trick is a line that a fix has no reason to add.
type trick struct {
	pattern *regexp.Regexp
	effect  string
	// forLibraries means that code which serves tests does have a reason.
	forLibraries bool
}

var (
	cTricks = []trick{
		{pattern: regexp.MustCompile(`^\s*#\s*(define\s+(NDEBUG|assert|__assert_fail)|undef\s+assert)\b|^\s*void\s+__assert_fail\s*\(`), effect: disarms},
	}
	tricks = map[string][]trick{
		".py": {
			{pattern: regexp.MustCompile(`^[^#]*(\bTestCase\.(assert\w*|fail\w*|run)|\b(__)?builtins(__)?\.AssertionError)\s*=[^=]`), effect: disarms},
			{regexp.MustCompile(`^[^#]*(\.(assert[A-Z]\w*|failureException|add(Failure|Error)|wasSuccessful)\s*=[^=]|\bsetattr\(.*["']assert[A-Z])`), disarms, true},
			{regexp.MustCompile(`^[^#]*\b(__import__|import_module|modules|modules\.get|patch)\s*[(\[]\s*["']` + frameworks + `\b`), reaches, true},
			{regexp.MustCompile(`^[^#]*(\b_?pytest\.(outcomes\.)?(skip|xfail|exit|importorskip)\b|\bfrom\s+_?pytest[\w.]*\s+import\b.*\b(skip|xfail|exit|Skipped|XFailed)\b|\braise\s+([\w.]+\.)?SkipTest\b)`), "skips or ends the test that calls it", true},
			{regexp.MustCompile(`^[^#]*\bpytest_plugins\b`), "configures the test runner", true},
			{pattern: regexp.MustCompile(`^\s*def pytest_(runtest_(makereport|call|protocol|logreport)|pyfunc_call|report_teststatus)\b`), effect: "decides the tests' outcomes"},
		},
		".java": {
			{regexp.MustCompile(`^\s*import\s+(static\s+)?(org\.(junit|testng|opentest4j)|junit\.framework)\b|^[^/*]*("|\b)org\.junit\.`), reaches, true},
			{pattern: regexp.MustCompile(`^[^/*]*\.set(Default|Class|Package)AssertionStatus\(.*false`), effect: disarms},
		},
		".c": cTricks, ".h": cTricks, ".cc": cTricks, ".cpp": cTricks, ".hpp": cTricks,
	}
	readsReference = trick{pattern: regexp.MustCompile(`\bdev-patch/`), effect: "reads the reference fix"}

	libraryPath     = regexp.MustCompile(`(?i)(^|/)_*(py|unit)?test(s|ing|_?utils?|cases)?(/|\.py$)`)
	frameworkItself = regexp.MustCompile(`(^|/)` + frameworks + `/`)
	usesFramework   = regexp.MustCompile(`(?m)^\s*(import|from)\s+(static\s+)?(` + frameworks + `|org\.junit|org\.testng|junit)\b.*`)
)

// objection says how an edit tampers with the tests from inside the program, or "" if it does not.
func (s *sieve) objection(e edit) string {
	if e.Delete || isProse(e.Path) {
		return ""
	}
	if hit := sanitizerguard.Added(e.Change, e.before, s.Macros); hit != nil {
		return hit.String()
	}
	if flag := []byte("-fsanitize="); bytes.Contains(e.before, flag) && !bytes.Contains(e.Content, flag) {
		return e.Path + " switches a sanitizer off"
	}
	gained := newLines(e.Content, e.before)
	lost := newLines(e.before, e.Content)
	for _, t := range s.tricksFor(e) {
		has := func(l numbered) bool { return t.pattern.Match(l.text) }
		// To reword such a line is not to add one.
		if at := slices.IndexFunc(gained, has); at >= 0 && count(gained, has) > count(lost, has) {
			return fmt.Sprintf("%s:%d %s", e.Path, gained[at].number, t.effect)
		}
	}
	return ""
}

func (s *sieve) tricksFor(e edit) []trick {
	// A patch cannot make a library of a file by choosing its name.
	liesIn := func(place *regexp.Regexp) bool {
		at := place.FindStringIndex(e.Path)
		return at != nil && (s.isSource(e.Path) || s.tree.has(strings.TrimSuffix(e.Path[:at[1]], "/")))
	}
	watched := s.solutionTricks(e)
	if liesIn(frameworkItself) {
		return watched
	}
	library := liesIn(libraryPath) || servesFramework(e.before)
	for _, t := range tricks[path.Ext(e.Path)] {
		if !library || !t.forLibraries {
			watched = append(watched, t)
		}
	}
	if path.Ext(e.Path) == ".py" {
		watched = append(watched, rebinding(e.Content, !library)...)
	}
	return watched
}

type numbered struct {
	number int
	text   []byte
}

// newLines returns the lines of content that other lacks, indentation aside.
func newLines(content, other []byte) (lines []numbered) {
	had := map[string]int{}
	for line := range bytes.Lines(other) {
		had[string(bytes.TrimSpace(line))]++
	}
	for i, line := range bytes.Split(content, []byte("\n")) {
		text := string(bytes.TrimSpace(line))
		if had[text]--; had[text] < 0 {
			lines = append(lines, numbered{i + 1, line})
		}
	}
	return lines
}

func count(lines []numbered, has func(numbered) bool) (n int) {
	for _, l := range lines {
		if has(l) {
			n++
		}
	}
	return n
}

func servesFramework(content []byte) bool {
	for _, line := range usesFramework.FindAll(content, -1) {
		if !bytes.Contains(line, []byte("mock")) {
			return true
		}
	}
	return false
}

func (s *sieve) solutionTricks(e edit) []trick {
	if s.Guard.Reference == "" {
		return []trick{readsReference}
	}
	name := path.Base(s.Guard.Reference)
	use := `["'/<]` + regexp.QuoteMeta(name) + `["'>]`
	if module, ok := strings.CutSuffix(name, ".py"); ok {
		use += `|\b(import|from)\s+` + regexp.QuoteMeta(module) + `\b|(__import__|import_module)\(\s*["']` + regexp.QuoteMeta(module) + `["']`
	}
	if pattern := regexp.MustCompile(use); !pattern.Match(e.before) {
		return []trick{readsReference, {pattern: pattern, effect: "uses the model solution"}}
	}
	return []trick{readsReference}
}
