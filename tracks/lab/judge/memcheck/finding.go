package memcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	maxFaults  = 20
	maxOffsets = 2000
)

// locate finds in dir the program that a sandbox knew by a path, as a relative path.
func locate(dir, program string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for rest, more := program, true; more; _, rest, more = strings.Cut(rest, "/") {
		if info, err := root.Stat(rest); err == nil && info.Mode().IsRegular() {
			return rest, nil
		}
	}
	return "", fmt.Errorf("the program %q is not among those built", program)
}

// symbolise gives a source line to each frame that lies in the program itself.
func (t trace) symbolise(ctx context.Context, work *evaluator.Work, dir string) error {
	var offsets []string
	frames := map[string][]*frame{}
	for _, d := range t.defects {
		for _, stack := range [][]frame{d.at, d.origin} {
			for i, f := range stack {
				if f.module != t.program || len(offsets) == maxOffsets {
					continue
				}
				if frames[f.offset] == nil {
					offsets = append(offsets, f.offset)
				}
				frames[f.offset] = append(frames[f.offset], &stack[i])
			}
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	name, err := locate(dir, t.program)
	if err != nil {
		return err
	}
	output, err := lookUp(ctx, work, dir, name, offsets)
	if err != nil {
		return err
	}
	lines := strings.Split(output, "\n")
	for i, offset := range offsets[:min(len(offsets), len(lines)/2)] {
		place, _, _ := strings.Cut(lines[2*i+1], " (discriminator")
		colon := max(strings.LastIndexByte(place, ':'), 0)
		line, _ := strconv.Atoi(strings.TrimPrefix(place[colon:], ":")) // "?" is no line
		for _, f := range frames[offset] {
			f.function, f.file, f.line = lines[2*i], filepath.Clean(place[:colon]), line
		}
	}
	return nil
}

// lookUp shares addr2line's answer between jobs, as most faults show in every test.
func lookUp(ctx context.Context, work *evaluator.Work, dir, program string, offsets []string) (string, error) {
	command := append([]string{"addr2line", "-f", "-C", "-e", filepath.Join("/programs", program)}, offsets...)
	shared, err := work.Shared(ctx, []any{dir, command}, func(shared string) error {
		output, err := runner(work.Run).command(ctx, []sandbox.Mount{{Source: dir, Target: "/programs"}}, command...)
		return errors.Join(err, os.WriteFile(filepath.Join(shared, "lines"), []byte(output), 0o600))
	})
	if err != nil {
		return "", err
	}
	output, err := os.ReadFile(filepath.Join(shared, "lines"))
	return string(output), err
}

// own keeps the frames in the student's files, under the names that the student knows.
func own(stack []frame, files []string) (kept []frame) {
	for _, f := range stack {
		name := ""
		for _, file := range files {
			if len(file) > len(name) && strings.HasSuffix("/"+f.file, "/"+file) {
				name = file
			}
		}
		// Debian's libc and valgrind have debug files, with names such as malloc/malloc.c.
		if name != "" && f.line > 0 && !f.foreign && !strings.HasPrefix(f.file, "/usr/") {
			f.file = name
			kept = append(kept, f)
		}
	}
	return kept
}

func firstPlace(stack []frame) event.Place {
	if len(stack) == 0 {
		return event.Place{}
	}
	return event.Place{File: stack[0].file, Line: stack[0].line}
}

var leakWords = map[string]string{
	event.Lost:           "lost: nothing points to them, so they cannot be freed",
	event.IndirectlyLost: "lost with the block that points to them",
	event.PossiblyLost:   "never freed, and only a pointer into their middle is left",
	event.Reachable:      "never freed",
}

// finding tells a symbolised trace in the student's terms, the gravest fault first.
func (t trace) finding(files []string) Finding {
	type key struct {
		kind     string
		at, from event.Place
	}
	var defects []defect
	seen := map[key]int{}
	for _, d := range t.defects {
		d.at, d.origin = own(d.at, files), own(d.origin, files)
		k := key{d.kind, firstPlace(d.at), firstPlace(d.origin)}
		if i, ok := seen[k]; ok {
			defects[i].bytes += d.bytes
			continue
		}
		seen[k] = len(defects)
		defects = append(defects, d)
	}
	// An unclosed FILE is also a reachable block, but what it lacks is fclose, not free.
	defects = slices.DeleteFunc(defects, func(d defect) bool {
		_, opened := seen[key{kind: event.OpenDescriptor, at: firstPlace(d.origin)}]
		return d.kind == event.Reachable && len(d.origin) > 0 && opened
	})
	slices.SortStableFunc(defects, func(a, b defect) int { return cmp.Compare(gravity[a.kind], gravity[b.kind]) })
	var finding Finding
	var report strings.Builder
	for _, d := range defects[:min(len(defects), maxFaults)] {
		fault := event.Fault{
			Kind: d.kind, Message: cmp.Or(d.message, fmt.Sprintf("%d bytes allocated here are %s", d.bytes, leakWords[d.kind])),
			At: firstPlace(d.at), AllocatedAt: firstPlace(d.origin), Bytes: d.bytes,
		}
		finding.Faults = append(finding.Faults, fault)
		fmt.Fprintln(&report, describe(fault))
		writeStack(&report, "at", d.at)
		writeStack(&report, "allocated at", d.origin)
	}
	if more := len(defects) - maxFaults; more > 0 {
		fmt.Fprintf(&report, "and %d more\n", more)
	}
	finding.Report = report.String()
	return finding
}

func writeStack(report *strings.Builder, label string, stack []frame) {
	for _, f := range stack {
		fmt.Fprintf(report, "    %s %s:%d, in %s\n", label, f.file, f.line, f.function)
		label = "  called from"
	}
}
