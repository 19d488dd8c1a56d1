package memcheck

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

var (
	headlinePattern = regexp.MustCompile(`^==\d+== ?(?:ERROR|WARNING): (?:Address|Memory)Sanitizer: (?:attempting )?([\w-]+)`)
	accessPattern   = regexp.MustCompile(`^(READ|WRITE) of size (\d+)|caused by a (READ|WRITE) memory access`)
	leakPattern     = regexp.MustCompile(`^(Direct|Indirect) leak of (\d+) byte`)
	originPattern   = regexp.MustCompile(`allocated by thread|Uninitialized value was created|is located in stack of thread`)
	failurePattern  = regexp.MustCompile(`CHECK failed|Sanitizer has encountered a fatal error|FATAL: |ERROR: \w+Sanitizer failed|Sanitizer: out of memory`)
)

const (
	uninitialisedMessage = "use of an uninitialised value"
	invalidFreeMessage   = "invalid free"
	mismatchMessage      = "memory is released by a function that does not match its allocation"
	overlapMessage       = "source and destination overlap"
)

// sanitizerDefect names an error. It returns false for one that may be the tool's own doing.
func sanitizerDefect(t tool, name string) (defect, bool) {
	switch {
	case name == "use-of-uninitialized-value":
		return defect{kind: event.Uninitialised, message: uninitialisedMessage}, true
	case t == msan, name == "stack-overflow", name == "allocator", name == "out":
		return defect{}, false
	case name == "double-free", name == "free":
		return defect{kind: event.InvalidFree, message: invalidFreeMessage}, true
	case name == "alloc-dealloc-mismatch":
		return defect{kind: event.MismatchedFree, message: mismatchMessage}, true
	case strings.HasSuffix(name, "-param-overlap"):
		return defect{kind: event.InvalidAccess, message: overlapMessage}, true
	}
	return defect{kind: event.InvalidAccess, message: "invalid access"}, true
}

// parseSanitizer reads the log of one process, which has one error or any number of leaks.
func parseSanitizer(t tool, log string) (defects []defect, doubt error) {
	var stack *[]frame // where the frames that follow belong
	for line := range strings.SplitSeq(log, "\n") {
		if f, ok := parseFrame(line); ok {
			if stack != nil {
				*stack = append(*stack, f)
			}
			continue
		}
		if line == "" {
			stack = nil
		}
		name, leak := headlinePattern.FindStringSubmatch(line), leakPattern.FindStringSubmatch(line)
		switch {
		case failurePattern.MatchString(line):
			return defects, fmt.Errorf("%w: %s", errInconclusive, line)
		case name != nil:
			d, sure := sanitizerDefect(t, name[1])
			if !sure {
				return defects, fmt.Errorf("%w: %s", errInconclusive, line)
			}
			defects = append(defects, d)
			stack = &defects[len(defects)-1].at
		case leak != nil:
			bytes, _ := strconv.ParseInt(leak[2], 10, 64)
			defects = append(defects, defect{kind: map[string]string{"Direct": event.Lost, "Indirect": event.IndirectlyLost}[leak[1]], bytes: bytes})
			stack = &defects[len(defects)-1].origin
		case len(defects) > 0 && originPattern.MatchString(line):
			stack = &defects[len(defects)-1].origin
		case len(defects) > 0:
			defects[len(defects)-1].nameAccess(line)
		}
	}
	return defects, nil
}

func (d *defect) nameAccess(line string) {
	if access := accessPattern.FindStringSubmatch(line); access != nil {
		d.message = "invalid " + strings.ToLower(access[1]+access[3])
		if access[2] != "" {
			d.message += " of size " + access[2]
		}
	}
}
