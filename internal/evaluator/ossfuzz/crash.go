package ossfuzz

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
)

const maxFrames = 100

var (
	summaryLine = regexp.MustCompile(`(?m)^SUMMARY: (\w+: [^(/\n]*)`)
	filePlace   = regexp.MustCompile(` \S+:\d+.*`)
	// rawFrame is a line such as "#1 0x55d0  (/out/fuzzer+0x12f) (BuildId: 9a)".
	rawFrame = regexp.MustCompile(`(?m)^([ \t]*#\d+ 0x[0-9a-f]+) +\((.+?)\+(0x[0-9a-f]+)\).*$`)
	// knownPlace is addr2line's "function at file:line".
	knownPlace = regexp.MustCompile(`^(.+) at (.+):([1-9]\d*)`)
)

// describe names what ended a run, and reports whether that is a crash or a limit.
func describe(log string, exit sandbox.Exit) (what string, known bool) {
	const signalled = 128 // what the shell adds to a signal's number
	if all := summaryLine.FindAllStringSubmatch(log, -1); exit.Exceeded == "" && all != nil {
		return strings.TrimSpace(filePlace.ReplaceAllString(all[len(all)-1][1], "")), true
	}
	if exit.Code > signalled && exit.Code <= signalled+31 {
		exit.Signal = syscall.Signal(exit.Code - signalled)
	}
	return exit.String(), exit.Signal != 0 || exit.Exceeded != ""
}

// symbolise puts functions and lines into a report's stacks, and returns the
// first place that is in the project, as " in FUNCTION at FILE:LINE".
func (s session) symbolise(ctx context.Context, b built, harness, log string) (named, place string, err error) {
	var offsets []string
	for _, frame := range rawFrame.FindAllStringSubmatch(log, -1) {
		if path.Base(frame[2]) == harness && len(offsets) < maxFrames && !slices.Contains(offsets, frame[3]) {
			offsets = append(offsets, frame[3])
		}
	}
	if len(offsets) == 0 {
		return log, "", nil
	}
	names, _, err := once(ctx, s, []any{"symbols", b.target, harness, offsets}, func(string) ([]string, error) {
		return s.lookUp(ctx, b, harness, offsets)
	})
	if len(names) != len(offsets) {
		return log, "", err
	}
	return rawFrame.ReplaceAllStringFunc(log, func(line string) string {
		frame := rawFrame.FindStringSubmatch(line)
		i := slices.Index(offsets, frame[3])
		if i < 0 || path.Base(frame[2]) != harness {
			return line
		}
		if place == "" {
			place = projectPlace(names[i])
		}
		return frame[1] + " in " + strings.TrimSuffix(strings.TrimSuffix(names[i], " at ??:?"), " at :?")
	}), place, nil
}

// lookUp returns a line for each offset, or nothing if addr2line is missing or fails.
func (s session) lookUp(ctx context.Context, b built, harness string, offsets []string) ([]string, error) {
	result, err := s.Run(ctx, sandbox.Spec{
		RootFS: b.target.Toolchain.RootFS, Mounts: []sandbox.Mount{{Source: b.out, Target: "/out"}}, Limits: sandbox.Limits{CPU: time.Minute},
		Processes: []sandbox.Process{{Args: append([]string{"addr2line", "-Cfip", "-e", "/out/" + harness}, offsets...)}},
	})
	if errors.Is(err, sandbox.ErrCannotStart) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var names []string
	for line := range strings.Lines(strings.ToValidUTF8(string(result.Exits[0].Stdout), "?")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "(inlined by) ") && len(names) > 0 {
			names[len(names)-1] += "\n        " + line
		} else {
			names = append(names, line)
		}
	}
	return names, nil
}

// projectPlace picks the innermost of a frame's functions that is not the system's.
func projectPlace(frame string) string {
	for line := range strings.Lines(frame) {
		match := knownPlace.FindStringSubmatch(strings.TrimPrefix(strings.TrimSpace(line), "(inlined by) "))
		if match != nil && !strings.HasPrefix(match[2], "/usr/") && !strings.Contains(match[2], "compiler-rt/") {
			return " in " + match[1] + " at " + strings.TrimPrefix(path.Clean(match[2]), "/src/") + ":" + match[3]
		}
	}
	return ""
}
