package labpolicy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Blank is an expected output that has yet to be written.
type Blank struct {
	// Test and Process are indexes.
	Test, Process int
	File          string
}

// Blanks loads an assignment whose expected outputs may be missing or empty, and lists those.
func Blanks(path string) (*Policy, []Blank, error) {
	var blanks []Blank
	policy, err := read(path, &blanks)
	return policy, blanks, err
}

// isBlank notes an expected output that is to be recorded.
func (l *loader) isBlank(test, process int, file string) bool {
	if l.blanks == nil {
		return false
	}
	if info, err := os.Stat(file); err == nil && info.Size() > 0 {
		return false
	}
	*l.blanks = append(*l.blanks, Blank{test, process, file})
	return true
}

// expect gives the nth process of a test an output from expected_outputs/.
func (p scanPolicy) expect(place value, name string, test, n int, process *event.Process) {
	file := filepath.Join(p.dir, "expected_outputs", name)
	if p.isBlank(test, n, file) {
		return
	}
	content, err := readFile(file, maxFileBytes)
	if err == nil && process.Produces == "" { // a produced file may be binary
		content, err = text.Decode(content)
	}
	switch {
	case !exists(file):
		place.fail("%s %v; `scoreline check --record` writes it from the reference solution", file, err)
	case err != nil:
		place.fail("%s %v", file, err)
	}
	process.Expected = []string{p.keepBytes(content)}
}

// mendBlindTests finds an expected output, by its name, for each test that a program would pass whatever it prints.
func (p scanPolicy) mendBlindTests() {
	for i, test := range p.assignment.Tests {
		compares := slices.ContainsFunc(test.Case.Processes, func(process event.Process) bool { return len(process.Expected) > 0 })
		recorded := p.blanks != nil && slices.ContainsFunc(*p.blanks, func(b Blank) bool { return b.Test == i })
		if compares || recorded || test.Case.JudgeExit || p.runOnly[test.Name] || len(test.Case.Processes) == 0 {
			continue
		}
		place, name, process := p.testPlaces[test.Name], test.Name+".txt", &test.Case.Processes[0]
		place.path = strings.TrimSuffix(strings.TrimSuffix(place.path, "name"), ".")
		const refusal = "the test %q checks nothing; give it %s or judge_exit, or say run_only: true if it only has to run cleanly"
		switch {
		case process.Program != "":
			place.fail(refusal, test.Name, "expected_outputs")
		case filepath.IsLocal(name) && (p.blanks != nil || exists(filepath.Join(p.dir, "expected_outputs", name))):
			p.expect(place, name, i, 0, process)
		default:
			place.fail(refusal+". `scoreline check --record` takes its output from the reference solution", test.Name, "expected_output_file")
		}
	}
}
