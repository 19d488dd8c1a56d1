package labcheck

import (
	"errors"

	"github.com/scoreline/scoreline/internal/labevent"
)

var errUnwritten = errors.New("labcheck: not written yet")

// Compare says whether got matches one of expected, and if not, gives a line
// that says why. An error is the assignment's fault, never the student's.
func Compare(m labevent.Match, expected [][]byte, got []byte) (ok bool, reason string, err error) {
	return false, "", errUnwritten
}

// ValidateMatch refuses the patterns and flags that Compare could not use.
func ValidateMatch(m labevent.Match, expected [][]byte) error { return nil }

// Diagnostics parses a compiler's standard output and error, in any language.
func Diagnostics(log []byte, files Files) []labevent.Diagnostic { return nil }

// CrashPlace finds the student's innermost frame in a gdb backtrace, a Python
// traceback or a Java stack trace. It is zero if there is none.
func CrashPlace(trace []byte, files Files) labevent.Place { return labevent.Place{} }

// PreprocessFlags make gcc and clang print what Banned reads.
func PreprocessFlags() []string { return []string{"-E", "-dD", "-w"} }

// Banned finds the uses of names in a Language.Family. For C and C++,
// preprocessed has one output for each source; other families pass nil.
func Banned(family string, names []string, files Files, preprocessed [][]byte) []labevent.Hit {
	return nil
}

// Patched is a student's work with an Autotest in it.
type Patched struct {
	// Missing, if set, is a required symbol that is not there, and Reason says
	// so in one line. The verdict is MissingSymbol, and nothing else is set.
	Missing, Reason string
	// Files replace, or are added to, the student's. New ones are sources too.
	Files Files
	// Omit lists sources to leave off the compiler's command, as another includes them.
	Omit []string
	// Main, for Python and Java, replaces {main}.
	Main string
}

// Patch puts test into files, for a Language.Family. main is what {main} would
// be: Python's file or Java's class. It may be empty, and C and C++ ignore it.
func Patch(family string, files Files, main string, test labevent.Autotest) (*Patched, error) {
	return nil, errUnwritten
}

// Transcript is what a patched program printed.
type Transcript struct {
	// Output is what the test's code printed, and is the text to Compare.
	Output []byte
	// Stdout and Stderr are whole, less the patch's own marks.
	Stdout, Stderr []byte
	// Started is false if the program ended before the test's code began.
	Started bool
	// Exception means that one escaped from the test's code. The exit status is then 1.
	Exception bool
}

// Read takes apart the output of a run of the patched program.
func (p *Patched) Read(stdout, stderr []byte) Transcript { return Transcript{} }

// Locate maps a place in the patched files back to the student's or the Autotest's.
func (p *Patched) Locate(at labevent.Place) labevent.Place { return at }
