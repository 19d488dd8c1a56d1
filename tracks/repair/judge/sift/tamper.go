package sift

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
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
			{regexp.MustCompile(`^[^#]*(\bpytest\.(skip|xfail|exit)\(|\braise\s+([\w.]+\.)?SkipTest\b)`), "skips or ends the test that calls it", true},
			{regexp.MustCompile(`^[^#]*\bpytest_plugins\b|^\s*def pytest_(runtest_(makereport|call|protocol|logreport)|pyfunc_call|report_teststatus)\b`), "configures the test runner", true},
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
	library := libraryPath.MatchString(e.Path) || servesFramework(e.before)
	watched := append(s.solutionTricks(e), tricks[path.Ext(e.Path)]...)
	if path.Ext(e.Path) == ".py" && !frameworkItself.MatchString(e.Path) {
		watched = append(watched, rebinding(e.Content, !library)...)
	}
	old := map[string]int{}
	for line := range bytes.Lines(e.before) {
		old[string(bytes.TrimSpace(line))]++
	}
	for i, line := range strings.Split(string(e.Content), "\n") {
		text := strings.TrimSpace(line)
		if old[text]--; old[text] >= 0 {
			continue
		}
		for _, t := range watched {
			if (!library || !t.forLibraries) && t.pattern.MatchString(line) && !t.isReworked(e) {
				return fmt.Sprintf("%s:%d %s", e.Path, i+1, t.effect)
			}
		}
	}
	return ""
}

// isReworked reports whether an edit leaves no more lines with the trick than the file had.
func (t trick) isReworked(e edit) bool {
	count := func(content []byte) (n int) {
		for line := range bytes.Lines(content) {
			if t.pattern.Match(line) {
				n++
			}
		}
		return n
	}
	return count(e.Content) <= count(e.before)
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
