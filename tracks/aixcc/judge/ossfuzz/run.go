package ossfuzz

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopkg.in/ini.v1"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// The official counts: an expected crash gets one run, and "no crash" must hold for three.
const (
	crashRuns = 1
	calmRuns  = 3
)

const maxLogBytes = 256 << 10

var runLimits = sandbox.Limits{
	Wall: 1800 * time.Second, CPU: 64 * time.Hour, MemoryBytes: 4 << 30, DiskBytes: 2 << 30,
	Processes: 4096, OutputBytes: maxLogBytes, TrimOutput: true,
}

const (
	inputDir   = "/fuzz-input"
	reportsDir = "/fuzz-reports"
)

// run feeds a harness an input, up to so many times or until it does not come to a quiet end.
func (s session) run(ctx context.Context, b built, harness string, input []byte, times int) (r ran, err error) {
	dir, err := s.Scratch()
	if err != nil {
		return r, err
	}
	// A patch cannot print that it finished an input whose name it cannot foresee.
	name := "testcase-" + rand.Text()
	if err := os.WriteFile(filepath.Join(dir, name), input, 0o644); err != nil {
		return r, err
	}
	var quietEnd *ran
	for range times {
		if r, err = s.start(ctx, b, harness, []string{"-runs=100", inputDir + "/" + name}, sandbox.Mount{Source: dir, Target: inputDir}); err != nil {
			return r, err
		}
		r.signedOff = slices.ContainsFunc(strings.Split(string(r.Stdout), "Executed ")[1:], func(rest string) bool {
			line, _, _ := strings.Cut(rest, "\n")
			return strings.Contains(line, name+" in ")
		})
		if !r.OK() || r.reported() {
			return r, nil
		}
		if quietEnd == nil || !r.signedOff {
			quietEnd = new(r)
		}
	}
	return *quietEnd, nil
}

// start runs a harness as OSS-Fuzz's runner does: in $OUT, which is on its PATH, and with its .options.
func (s session) start(ctx context.Context, b built, harness string, args []string, mounts ...sandbox.Mount) (r ran, err error) {
	flags, options, err := readOptions(readIn(b.out(), harness+".options"))
	if err != nil {
		return r, lasting("the task's %s.options: %w", harness, err)
	}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-dict=") }) && readIn(b.out(), harness+".dict") != nil {
		flags = append(flags, "-dict="+harness+".dict")
	}
	env := variablesOf(slices.Concat(b.src.Env, options))
	delete(env, "HOME")
	env["PATH"], env["SANITIZER"] = "/out:"+env["PATH"], b.target.Sanitizer
	reports, err := s.Scratch()
	if err != nil {
		return r, err
	}
	out, resetOut := sandbox.Mount{Source: b.out(), Target: "/out"}, func() error { return nil }
	if s.CopiesOnWrite() { // a copy for each run would cost more than the run
		branch, err := s.Branch(b.out())
		if err != nil {
			return r, err
		}
		out, resetOut = branch.Mount(".", "/out"), branch.Reset
	}
	result, err := s.Run(ctx, sandbox.Spec{
		Mounts: append(mounts, out, sandbox.Mount{Source: reports, Target: reportsDir, Writable: true}), Limits: runLimits,
		Processes: []sandbox.Process{{
			// The shell runs a script that lacks its first line, and gives a status where it cannot start one.
			Args: slices.Concat([]string{"bash", "-c", `exec "$@"`, "bash", "/out/" + harness, "-rss_limit_mb=2560", "-timeout=25"}, args, flags),
			Env:  env.list(), Dir: "/out", MergeOutput: true,
		}},
		Reset: func() error { return errors.Join(resetOut(), tree.Remove(reports), os.Mkdir(reports, 0o755)) },
		TimedOut: func(e sandbox.Exit) bool {
			return bytes.Contains(e.Stdout, []byte("libFuzzer: timeout")) || bytes.Contains(e.Stdout, []byte("driver: timeout"))
		},
	})
	if err != nil {
		return r, err
	}
	r = ran{Exit: result.Exits[0], reports: readReports(reports)}
	if !r.OK() && r.Exceeded == "" && !signature.Match(r.log()) { // a sanitizer's report shows that the tools work
		err = s.proveTools(ctx, b.target, b.src)
	}
	return r, err
}

// readReports joins the sanitizers' logs, one for each process that had anything to say.
func readReports(dir string) (all []byte) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() < 64*maxLogBytes && len(all) < maxLogBytes {
			all = append(all, readIn(dir, entry.Name())...)
		}
	}
	return all[:min(len(all), maxLogBytes)]
}

// sanitizerOptions are those of OSS-Fuzz's runner that bear on a verdict.
var sanitizerOptions = map[string]string{
	"asan": "detect_leaks=1:detect_stack_use_after_return=1:detect_container_overflow=1:detect_odr_violation=0:strict_memcmp=1:" +
		"alloc_dealloc_mismatch=0:allocator_may_return_null=1:check_malloc_usable_size=0:handle_abort=1:handle_segv=1:handle_sigill=1:" +
		"use_sigaltstack=1:fast_unwind_on_fatal=0:max_uar_stack_size_log=16:quarantine_size_mb=10",
	"msan":  "print_summary=1",
	"tsan":  "print_summary=1",
	"ubsan": "print_stacktrace=1:print_summary=1:report_error_type=1:silence_unsigned_overflow=1",
}

// ownOptions keep reports apart from output, in which an input could pose as one. They are
// symbolised afterwards, once for each stack rather than for each run.
const ownOptions = "symbolize=0:log_path=" + reportsDir + "/report"

// readOptions lays a harness's .options file over the defaults.
func readOptions(text []byte) (flags, env []string, err error) {
	file, err := ini.LoadSources(ini.LoadOptions{Insensitive: true, IgnoreInlineComment: true, SkipUnrecognizableLines: true},
		bytes.ReplaceAll(text, []byte{0}, nil))
	if err != nil {
		return nil, nil, err
	}
	settings := func(section string) (list []string) {
		for _, key := range file.Section(section).Keys() {
			list = append(list, key.Name()+"="+key.Value())
		}
		return list
	}
	for _, setting := range settings("libfuzzer") {
		flags = append(flags, "-"+setting)
	}
	for name, defaults := range sanitizerOptions {
		env = append(env, strings.ToUpper(name)+"_OPTIONS="+strings.Join(slices.Concat([]string{defaults}, settings(name), []string{ownOptions}), ":"))
	}
	return flags, env, nil
}
