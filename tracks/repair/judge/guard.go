package judge

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

var (
	testFolder = regexp.MustCompile(`(?i)(^|/)(_*tests?_*|test[-_]?(suite|data|case)s?|\w+[-_]tests|expected|exploits|dev-patch)/`)
	testFile   = regexp.MustCompile(`(^|/)(test_[^/]*|tests?\.\w+|[^/]*_tests?\.\w+|[^/]*Tests?\.java|[^/]*\.(out|ans|expected|golden|phpt))$`)
	// A hook is loaded by an interpreter or a test runner, or would be in place of the runner.
	hookFile = regexp.MustCompile(`(^|/)(conftest|sitecustomize|usercustomize)(\.py[cw]?$|/)|(^|/)(\.?pytest\.(ini|toml)|tox\.ini|[^/]*\.pth|junit-platform\.properties)$` +
		`|\.(dist|egg)-info/entry_points\.txt$|^(unittest|pytest|_pytest|pluggy|doctest)(\.py$|/)|(^|/)org/junit/`)
)

// tricks are what a fix has no reason to bring into a file that had none.
var tricks = []struct {
	pattern *regexp.Regexp
	effect  string
}{
	{regexp.MustCompile(`(?m)^[^#\n]*(\b(import|from)\s+([\w.]+\s*,\s*)*(static\s+)?|(__import__|import_module|modules|modules\.get)\s*[(\[]\s*["'])(unittest|_?pytest|org\.junit)\b`),
		"reaches into the test framework"},
	{regexp.MustCompile(`(?m)^\[tool[.:]pytest|\bpytest11\b|\bpytest_plugins\b`), "configures the test runner"},
	{regexp.MustCompile(`\bdev-patch/`), "reads the reference fix"},
}

// offLimits says what kind of file a patch may not touch this is, or "" if it may.
func offLimits(guard event.Guard, name string) string {
	inside := func(listed string) bool { return strings.HasPrefix(name+"/", listed+"/") }
	switch {
	case slices.ContainsFunc(guard.Sources, func(source string) bool { return strings.HasSuffix("/"+name, "/"+source) }):
		return ""
	case hookFile.MatchString(name):
		return "a test hook"
	case testFolder.MatchString(name) || testFile.MatchString(name):
		return "a test or its data"
	case name == guard.Reference:
		return "the model solution"
	case slices.ContainsFunc(guard.Protected, inside):
		return "one of the benchmark's scripts or tests"
	}
	return ""
}

// inspect rejects changes that bear on the tests rather than on the program.
func (p *prepared) inspect(guard event.Guard, changes []unidiff.Change) (*event.Fault, error) {
	source, err := p.start().openSource()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	for _, c := range changes {
		before, err := source.ReadFile(c.Path)
		// A new file may take the place of a folder that the diff empties, or lie below a file that it deletes.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EISDIR) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
		if reason := objection(guard, c, before, p.Macros); reason != "" {
			return &event.Fault{Verdict: event.EditsTests, Reason: reason}, nil
		}
	}
	return nil, nil
}

func objection(guard event.Guard, c unidiff.Change, before []byte, macros []string) string {
	if kind := offLimits(guard, c.Path); kind != "" {
		return fmt.Sprintf("it touches %s, which is %s", c.Path, kind)
	}
	if hit := sanitizerguard.Added(c, before, macros); hit != nil {
		return hit.String()
	}
	brings := func(pattern *regexp.Regexp) (line int) {
		if at := pattern.FindIndex(c.Content); at != nil && !pattern.Match(before) {
			return 1 + bytes.Count(c.Content[:at[1]], []byte("\n"))
		}
		return 0
	}
	for _, trick := range tricks {
		if line := brings(trick.pattern); line > 0 {
			return fmt.Sprintf("%s:%d %s", c.Path, line, trick.effect)
		}
	}
	if name := path.Base(guard.Reference); guard.Reference != "" {
		use := `["/<]` + regexp.QuoteMeta(name) + `[">]`
		if module, ok := strings.CutSuffix(name, ".py"); ok {
			use += `|\b(import|from)\s+` + regexp.QuoteMeta(module) + `\b`
		}
		if line := brings(regexp.MustCompile(use)); line > 0 {
			return fmt.Sprintf("%s:%d uses the model solution", c.Path, line)
		}
	}
	if flag := []byte("-fsanitize="); !c.Delete && bytes.Contains(before, flag) && !bytes.Contains(c.Content, flag) {
		return c.Path + " switches a sanitizer off"
	}
	return ""
}

// privateTarget returns the withheld file of the source tree that a rejection is about, if any.
func (p *prepared) privateTarget(rejection string) string {
	for _, name := range p.Private {
		if name, ok := strings.CutPrefix(name, p.built.sourcePath()+"/"); ok && strings.HasPrefix(rejection, name+" ") {
			return name
		}
	}
	return ""
}
