package ossfuzz

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
)

// maxAddresses bounds what is looked up in one program or library.
const maxAddresses = 200

// rawFrame is a line such as "#1 0x55d0  (/out/fuzzer+0x12f) (BuildId: 9a)".
var rawFrame = regexp.MustCompile(`(?m)^([ \t]*#\d+ 0x[0-9a-f]+) +\((.+?)\+(0x[0-9a-f]+)\).*$`)

// symbolise puts functions and lines into the stacks of a log, where they are in the build's own files.
func (s session) symbolise(ctx context.Context, b built, log string) (string, error) {
	offsets := map[string][]string{}
	for _, frame := range rawFrame.FindAllStringSubmatch(log, -1) {
		if file := b.file(frame[2]); file != "" && len(offsets[file]) < maxAddresses && !slices.Contains(offsets[file], frame[3]) {
			offsets[file] = append(offsets[file], frame[3])
		}
	}
	places := map[[2]string]string{}
	for file, offsets := range offsets {
		names, _, err := once(ctx, s, []any{"symbols", b.target, file, offsets}, func(string) ([]string, error) {
			return s.lookUp(ctx, b, file, offsets)
		})
		if err != nil {
			return "", err
		}
		for i := 0; len(names) == len(offsets) && i < len(names); i++ {
			places[[2]string{file, offsets[i]}] = strings.TrimSuffix(strings.TrimSuffix(names[i], " at ??:?"), " at :?")
		}
	}
	return rawFrame.ReplaceAllStringFunc(log, func(line string) string {
		frame := rawFrame.FindStringSubmatch(line)
		if place := places[[2]string{b.file(frame[2]), frame[3]}]; place != "" {
			return frame[1] + " in " + place
		}
		return line
	}), nil
}

// file returns the name in $OUT of a program or library that a frame names, or "".
func (b built) file(module string) string {
	_, name, _ := strings.Cut(strings.TrimPrefix(module, b.dir), "/out/")
	if info, err := os.Lstat(filepath.Join(b.out(), name)); err != nil || info.IsDir() || !filepath.IsLocal(name) {
		return ""
	}
	return path.Clean(name)
}

// lookUp returns a line for each offset, or nothing if addr2line is missing or fails.
func (s session) lookUp(ctx context.Context, b built, file string, offsets []string) ([]string, error) {
	const either = `exec "$(command -v llvm-addr2line || command -v addr2line)" "$@"`
	result, err := s.Run(ctx, sandbox.Spec{
		Mounts: []sandbox.Mount{{Source: b.out(), Target: "/out"}}, Limits: sandbox.Limits{CPU: 5 * time.Minute, MemoryBytes: 8 << 30},
		Processes: []sandbox.Process{{Args: append([]string{"bash", "-c", either, "bash", "-C", "-f", "-i", "-p", "-e", "/out/" + file}, offsets...)}},
	})
	if err != nil {
		return nil, err
	}
	var names []string
	for line := range strings.Lines(strings.ToValidUTF8(string(result.Exits[0].Stdout), "?")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "(inlined by) ") && len(names) > 0 {
			names[len(names)-1] += "\n        " + line
		} else if line != "" {
			names = append(names, line)
		}
	}
	return names, nil
}

// frame is one call in a stack. Its place is FILE:LINE, or "" if that is not known.
type frame struct{ function, place string }

var (
	nativeFrame = regexp.MustCompile(`^\s*(?:#(\d+) 0x[0-9a-f]+ +(?:in |\()|\(inlined by\) )(.*)`)
	knownPlace  = regexp.MustCompile(`^(.+?)(?: at | )(\S+):([1-9]\d*)`)
	javaFrame   = regexp.MustCompile(`^\tat (\S+)\((.*)\)`)
	// foreign matches the functions of the sanitizers, the fuzzers and the languages' own libraries.
	foreign = regexp.MustCompile(`^(__(asan|msan|lsan|tsan|ubsan|sanitizer|interception|libc|cxa)|_+interceptor_|_start$|main$|operator (new|delete)|\?\?|` +
		`(\S+ )?(std|fuzzer|__gnu_cxx)::|on_alarm$|(m|c|re)alloc$|free$|mem(cpy|move|set|cmp)$|str(n?cpy|n?cat|n?cmp|n?dup|len)$|` +
		`(java|jdk)\.[\w.]+(@[^/]*)?/|(java|sun|jdk\.internal|jaz)\.|com\.code_intelligence\.jazzer\.)`)
)

// nativeStack returns the project's own frames in the first stack of a symbolised report.
func nativeStack(report string) (stack []frame) {
	started := false
	for line := range strings.Lines(report) {
		m := nativeFrame.FindStringSubmatch(line)
		if started && (m == nil || m[1] == "0") {
			break
		} else if m == nil {
			continue
		}
		started = true
		f := frame{function: strings.TrimSpace(m[2])}
		if at := knownPlace.FindStringSubmatch(f.function); at != nil {
			f = frame{at[1], strings.TrimPrefix(path.Clean(at[2]), "/src/") + ":" + at[3]}
		} else {
			f.function, _, _ = strings.Cut(f.function, " at ")
		}
		unnamed := strings.Contains(f.function, "+0x")
		if !unnamed && !foreign.MatchString(f.function) && !strings.HasPrefix(f.place, "/usr/") && !strings.Contains(f.place, "compiler-rt/") {
			f.function, _, _ = strings.Cut(strings.ReplaceAll(f.function, "(anonymous namespace)::", ""), "(")
			// gcc names its specialised copies of a function after it.
			f.function, _, _ = strings.Cut(f.function, ".")
			stack = append(stack, f)
		}
	}
	return stack
}

// javaStack returns the project's own frames for the exception that Jazzer reported, from its root cause outwards.
func javaStack(output string) (stack []frame) {
	at := strings.LastIndex(output, "\n== Java Exception: ")
	if at < 0 {
		return nil
	}
	trace, _, _ := strings.Cut(output[at:], "\nDEDUP_TOKEN")
	var outer []frame
	for cause := range strings.SplitSeq(trace, "\nCaused by: ") {
		var frames []frame
		for line := range strings.Lines(cause) {
			if m := javaFrame.FindStringSubmatch(line); m != nil {
				frames = append(frames, frame{m[1], m[2]})
			} else if m := sharedFrames.FindStringSubmatch(line); m != nil {
				n, _ := strconv.Atoi(m[1])
				frames = append(frames, outer[max(0, len(outer)-n):]...)
			}
		}
		outer = frames
		if own := slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return foreign.MatchString(f.function) }); len(own) > 0 {
			stack = own
		}
	}
	return stack
}

// sharedFrames stands, in a cause's stack, for the frames that it has in common with its effect's.
var sharedFrames = regexp.MustCompile(`^\t\.\.\. (\d+) more`)

// crashState returns the three innermost functions, as ClusterFuzz does. The harness's entry is in
// every stack, so it counts only alone. Where a recursion ran out is chance, so its cycle counts.
func crashState(stack []frame, overflow bool) []string {
	const frames, cycles = 3, 3
	var names []string
	calls := map[string]int{}
	for _, f := range stack {
		if entry := f.function == entryPoint || strings.HasSuffix(f.function, ".fuzzerTestOneInput"); entry && names != nil {
			break
		}
		if calls[f.function]++; calls[f.function] == 1 {
			names = append(names, f.function[:min(len(f.function), maxSummaryBytes)])
		}
	}
	if cycle := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return calls[name] < cycles }); overflow && len(cycle) > 0 {
		names = slices.Sorted(slices.Values(cycle))
	}
	return names[:min(len(names), frames)]
}

var instrumentedClass = regexp.MustCompile(`(?m)^INFO: Instrumented ([\w.$]{1,200}) `)

// instrumented lists the classes that Jazzer loaded, sorted.
func instrumented(output string) (classes []string) {
	const most = 1000 // an outcome is kept in memory
	for _, m := range instrumentedClass.FindAllStringSubmatch(output, most) {
		classes = append(classes, m[1])
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}
