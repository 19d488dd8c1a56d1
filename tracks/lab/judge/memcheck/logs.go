package memcheck

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// A process's folder has these logs for it and each child, followed by a dot and the pid.
const (
	journalLog = "journal"
	toolLog    = "tool"
)

const (
	maxLogBytes = 8 << 20
	maxChildren = 512
)

// errInconclusive means that a tool could not say whether the program is sound.
var errInconclusive = errors.New("the memory check came to no result")

// frame is in a module at an offset, or is already known by its source line.
type frame struct {
	module, offset string
	function, file string
	line           int
	// foreign marks a frame in a library of the system.
	foreign bool
}

// defect is a fault as a tool told it.
type defect struct {
	kind, message string
	bytes         int64
	at, origin    []frame
}

func (d defect) isError() bool { return gravity[d.kind] == 0 }

// trace is what was logged for one process and its children.
type trace struct {
	// program is the path by which the sandbox knew it.
	program string
	defects []defect
}

func readLog(root *os.Root, name string) (string, error) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return "", nil //nolint:nilerr // A log that is absent says nothing, and its reader decides what that means.
	}
	file, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxLogBytes))
	return string(content), err
}

// readTrace reads a process's folder of logs. Its defects hold even if it returns errInconclusive.
func readTrace(t tool, dir string) (trace, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return trace{}, err
	}
	defer root.Close()
	names, err := fs.Glob(root.FS(), "*.*")
	if err != nil {
		return trace{}, err
	}
	for i, name := range names {
		_, names[i], _ = strings.Cut(name, ".")
	}
	slices.Sort(names)
	pids := slices.Compact(names)
	var all trace
	var doubt error
	for _, pid := range pids[:min(len(pids), maxChildren)] {
		journal, err1 := readLog(root, journalLog+"."+pid)
		log, err2 := readLog(root, toolLog+"."+pid)
		if err := errors.Join(err1, err2); err != nil {
			return trace{}, err
		}
		one, err := parseProcess(t, journal, log)
		all.defects = append(all.defects, one.defects...)
		if one.program != "" {
			all.program = one.program
		}
		if err != nil {
			doubt = err
		}
	}
	if all.program == "" {
		return trace{}, fmt.Errorf("%w: %s did not start the program", errInconclusive, t)
	}
	return all, doubt
}

// parseProcess counts leaks only in a process that reached its end: one that was
// killed, or became another program, had no chance to tidy up.
func parseProcess(t tool, journal, log string) (trace, error) {
	var one trace
	if rest, ok := strings.CutPrefix(journal, "start "); ok {
		one.program, _, _ = strings.Cut(rest, "\n")
	}
	ending, ended := strings.Contains("\n"+journal, "\nending\n"), strings.HasSuffix(journal, "\nend\n")
	var err error
	if t == valgrind {
		var opened, closed bool
		one.defects, opened, closed = parseValgrind(log)
		if ended = ended && closed; one.program != "" && !opened {
			err = fmt.Errorf("%w: valgrind's report is unreadable", errInconclusive)
		}
	} else {
		one.defects, err = parseSanitizer(t, log)
	}
	if ended {
		one.defects = append(one.defects, parseJournal(journal)...)
		return one, err
	}
	one.defects = slices.DeleteFunc(one.defects, func(d defect) bool { return !d.isError() })
	if ending && one.program != "" {
		err = errors.Join(err, fmt.Errorf("%w: %s did not finish its report", errInconclusive, t))
	}
	return one, err
}

var framePattern = regexp.MustCompile(`^\s*#\d+ 0x[0-9a-f]+ +\((.*?)\+(0x[0-9a-f]+)\)`)

func parseFrame(line string) (frame, bool) {
	match := framePattern.FindStringSubmatch(line)
	if match == nil {
		return frame{}, false
	}
	return frame{module: match[1], offset: match[2]}, true
}

// parseJournal reads what kit/watch.c wrote.
func parseJournal(journal string) (defects []defect) {
	for line := range strings.SplitSeq(journal, "\n") {
		word, rest, _ := strings.Cut(line, " ")
		switch f, isFrame := parseFrame(line); {
		case isFrame && len(defects) > 0:
			last := &defects[len(defects)-1]
			if last.kind == event.OpenDescriptor {
				last.at = append(last.at, f)
			} else {
				last.origin = append(last.origin, f)
			}
		case word == "descriptor":
			defects = append(defects, defect{kind: event.OpenDescriptor, message: fmt.Sprintf("a descriptor for %q is never closed", targetName(rest))})
		case word == "reachable":
			bytes, _ := strconv.ParseInt(rest, 10, 64)
			defects = append(defects, defect{kind: event.Reachable, bytes: bytes})
		case word == "thread":
			defects = append(defects, defect{kind: event.PossiblyLost, message: "a thread is still running at exit, so its memory is never freed"})
		}
	}
	return defects
}

// targetName drops the folder or inode number, which differ from run to run.
func targetName(target string) string {
	name, _, _ := strings.Cut(target[strings.LastIndexByte(target, '/')+1:], ":[")
	return name
}
