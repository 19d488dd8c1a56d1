package labcheck

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	maxDiagnostics  = 100
	maxMessageBytes = 500
)

// messageForms are the messages that take one line. The first that fits is used.
var messageForms = []*regexp.Regexp{
	// gcc, clang and javac
	regexp.MustCompile(`^(?P<file>[^\s:][^:]*):(?P<line>\d+):(?:(?P<column>\d+):)? (?:fatal )?(?P<severity>error|warning): (?P<message>.*?)(?: \[(?P<code>-[Wf][^\]]*)\])?$`),
	// ld, which knows the line only from debugging information
	regexp.MustCompile(`^(?:\S*ld(?:\.\w+)?: )?(?:[^:]*\.o:)?(?P<file>[^\s:][^:]*):(?:(?P<line>\d+)(?::\(\S*\))?|\(\S*\)): (?:(?P<severity>warning): (?P<message>.*)|(?P<message>(?:undefined reference to|multiple definition of) [^;]*))`),
	regexp.MustCompile(`^(?:\S*ld(?:\.\w+)?: )?\(\S*\): (?P<message>undefined reference to .*)`),
	// rustc's short form with a code, and Go
	regexp.MustCompile(`^(?P<file>[^\s:][^:]*):(?P<line>\d+):(?P<column>\d+): (?P<severity>error)\[\w+\]: (?P<message>.*)`),
	regexp.MustCompile(`^(?:\./)?(?P<file>[^\s:][^:]*\.go):(?P<line>\d+):(?P<column>\d+): (?P<message>.*)`),
	// Free Pascal
	regexp.MustCompile(`^(?P<file>[^\s(][^(]*)\((?P<line>\d+)(?:,(?P<column>\d+))?\) (?P<severity>Error|Fatal|Warning): (?P<message>.*)`),
	// PHP
	regexp.MustCompile(`^(?:PHP )?(?P<severity>Parse error|Fatal error|Warning|Deprecated): +(?P<message>.*) in (?P<file>.+) on line (?P<line>\d+)$`),
	// Python's warnings, and py_compile's short form for bad indentation
	regexp.MustCompile(`^(?P<file>[^\s:][^:]*):(?P<line>\d+): (?P<message>\w+(?P<severity>Warning): .*)`),
	regexp.MustCompile(`^Sorry: (?P<message>\w+Error: .*) \((?P<file>.+), line (?P<line>\d+)\)`),
	// Drivers, with no place to give
	regexp.MustCompile(`^(?:[\w+./-]+: )?(?:fatal )?(?P<severity>error): (?P<message>.*)`),
	regexp.MustCompile(`^\S*ld(?:\.\w+)?: (?P<message>cannot find .*)`),
}

var (
	// summary matches a message that only says that there were others.
	summary     = regexp.MustCompile(`^(ld returned \d+ exit|linker command failed|There were \d+ errors compiling)`)
	pythonFrame = regexp.MustCompile(`^\s+File "(.+)", line (\d+)`)
	pythonError = regexp.MustCompile(`^(?:Syntax|Indentation|Tab)Error: `)
	javaSymbol  = regexp.MustCompile(`^  symbol: +(.*)`)
	gdbFrame    = regexp.MustCompile(`^#\d+ .* at (.+):(\d+)$`)
	javaFrame   = regexp.MustCompile(`^\s+at (\S+)\.[^.]+\.[^.]+\((.+):(\d+)\)$|^\s+at [^./]+\.[^.]+\((.+):(\d+)\)$`)
)

// Diagnostics parses a compiler's standard output and error, in any language.
// It gives at most 100, and drops warnings before errors.
func Diagnostics(log []byte, files Files) []event.Diagnostic {
	var found []event.Diagnostic
	var frame event.Place
	for line := range strings.Lines(string(log)) {
		line = strings.TrimRight(line, "\r\n")
		if m := pythonFrame.FindStringSubmatch(line); m != nil {
			frame = event.Place{File: m[1], Line: atoi(m[2])}
		} else if pythonError.MatchString(line) {
			found = append(found, event.Diagnostic{Place: frame, Severity: "error", Message: line})
		} else if m := javaSymbol.FindStringSubmatch(line); m != nil && len(found) > 0 {
			last := &found[len(found)-1]
			last.Message = clip(last.Message+": "+m[1], maxMessageBytes)
		} else if d, ok := parseMessage(line); ok {
			found = append(found, d)
		}
	}
	var kept []event.Diagnostic
	seen := map[event.Diagnostic]bool{}
	for _, d := range found {
		d.Place.File, _ = files.known(d.Place.File)
		d.Message = strings.ToValidUTF8(clip(d.Message, maxMessageBytes), "?")
		if !seen[d] {
			seen[d], kept = true, append(kept, d)
		}
	}
	if len(kept) > maxDiagnostics {
		slices.SortStableFunc(kept, func(a, b event.Diagnostic) int { return cmp.Compare(a.Severity, b.Severity) })
		kept = kept[:maxDiagnostics]
	}
	return kept
}

func parseMessage(line string) (event.Diagnostic, bool) {
	if strings.HasPrefix(line, " ") { // Quoted source, or a message's continuation.
		return event.Diagnostic{}, false
	}
	for _, form := range messageForms {
		m := form.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		part := map[string]string{}
		for i, name := range form.SubexpNames() {
			part[name] += m[i]
		}
		d := event.Diagnostic{
			Place:    event.Place{File: part["file"], Line: atoi(part["line"]), Column: atoi(part["column"])},
			Severity: "error", Message: part["message"], Code: part["code"],
		}
		if s := strings.ToLower(part["severity"]); s == "warning" || s == "deprecated" {
			d.Severity = "warning"
		}
		return d, !summary.MatchString(d.Message)
	}
	return event.Diagnostic{}, false
}

// atoi gives 0 for a number that was left out.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// known is like own, but also takes the parts of an Autotest, and a bare file
// name that only one of the student's files has, as Java, Pascal and ld print.
func (f Files) known(printed string) (string, bool) {
	if name, ok := f.own(printed); ok {
		return name, true
	}
	if base := path.Base(printed); base == testCode || base == globalTop || base == globalAbove {
		return base, true
	}
	var matches []string
	for name := range f {
		if strings.HasSuffix(name, "/"+printed) {
			matches = append(matches, name)
		}
	}
	if len(matches) == 1 {
		return matches[0], true
	}
	return printed, false
}

// CrashPlace finds the student's innermost frame in a gdb backtrace, a Python
// traceback or a Java stack trace. A frame in an Autotest's code counts too. It
// is zero if there is none.
func CrashPlace(trace []byte, files Files) event.Place {
	var at event.Place
	// gdb and Java start with the innermost frame, and Python ends with it.
	settled := false
	for line := range strings.Lines(string(trace)) {
		line = strings.TrimRight(line, "\r\n")
		if strings.HasPrefix(line, "Caused by: ") {
			settled = false
		}
		if m := pythonFrame.FindStringSubmatch(line); m != nil {
			if name, ok := files.known(m[1]); ok {
				at = event.Place{File: name, Line: atoi(m[2])}
			}
		} else if frame, ok := files.frame(line); ok && !settled {
			at, settled = frame, true
		}
	}
	return at
}

// frame reads a line of gdb's or Java's, if it is in the student's code.
func (f Files) frame(line string) (event.Place, bool) {
	if m := gdbFrame.FindStringSubmatch(line); m != nil {
		name, ok := f.known(m[1])
		return event.Place{File: name, Line: atoi(m[2])}, ok
	}
	// The JDK's frames start with a module, and may share a file's name with the student's.
	m := javaFrame.FindStringSubmatch(line)
	if m == nil || strings.Contains(m[1], "/") {
		return event.Place{}, false
	}
	file := m[2] + m[4]
	name, ok := f.known(path.Join(strings.ReplaceAll(m[1], ".", "/"), file))
	if !ok {
		name, ok = f.known(file)
	}
	return event.Place{File: name, Line: atoi(m[3] + m[5])}, ok
}
