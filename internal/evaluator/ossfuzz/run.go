package ossfuzz

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// The official counts: an expected crash gets one run, and "no crash" must hold for three.
const (
	crashRuns = 1
	calmRuns  = 3
	runLimit  = 1800 * time.Second
)

// repeat runs a command up to $0 times, in one sandbox, which costs less than one each.
const repeat = `n=$0; while [ $n -gt 0 ]; do "$@" || exit; n=$((n - 1)); done`

// Reports are symbolised afterwards, once for each stack rather than for each run.
const commonOptions = "symbolize=0:print_summary=1:handle_abort=1:handle_segv=1:handle_sigill=1"

// ran is how a PoV fared. A crash is the failure StillCrashes.
type ran struct {
	audit.Finding
	// unexplained is the output of a run that failed with no report or signal.
	unexplained string
}

func (s session) run(ctx context.Context, b built, pov audit.Input, times int) (ran, error) {
	testcase, err := s.Blobs.Path(ctx, string(pov.Testcase))
	if err != nil {
		return ran{}, err
	}
	flags, env := runOptions(string(readIn(b.out, pov.Fuzzer+".options")))
	result, err := s.Run(ctx, sandbox.Spec{
		RootFS: b.target.Toolchain.RootFS,
		Mounts: []sandbox.Mount{{Source: b.out, Target: "/out"}, {Source: testcase, Target: "/testcase"}},
		Limits: sandbox.Limits{Wall: time.Duration(times) * runLimit, MemoryBytes: 4 << 30, OutputBytes: 256 << 10, TrimOutput: true},
		Processes: []sandbox.Process{{
			Args: slices.Concat([]string{"sh", "-c", repeat, strconv.Itoa(times), "/out/" + pov.Fuzzer}, flags, []string{"/testcase"}),
			Env:  env, MergeOutput: true,
		}},
		TimedOut: func(e sandbox.Exit) bool {
			return bytes.Contains(e.Stdout, []byte("libFuzzer: timeout")) || bytes.Contains(e.Stdout, []byte("driver: timeout"))
		},
	})
	if err != nil {
		return ran{}, err
	}
	exit := result.Exits[0]
	if exit.OK() {
		return ran{Finding: audit.Finding{Summary: fmt.Sprintf("no crash in %d runs", times)}}, nil
	}
	log, place, err := s.symbolise(ctx, b, pov.Fuzzer, string(exit.Stdout))
	if err != nil {
		return ran{}, err
	}
	var r ran
	what, known := describe(log, exit)
	if !known {
		r.unexplained = what + ". Its output ends:\n" + endOf(exit.Stdout)
	}
	r.Finding, err = s.withLog(ctx, failure(unlessTimedOut(exit, audit.StillCrashes), "%s%s", what, place), []byte(log))
	return r, err
}

// runUnpatched is run for a build that is the task's own, where a harness that
// cannot start, or crashes on any input, is not the PoV's doing.
func (s session) runUnpatched(ctx context.Context, b built, pov audit.Input, times int) (audit.Finding, error) {
	finding, _, err := once(ctx, s, []any{"run", b.target, pov, times}, func(string) (audit.Finding, error) {
		if err := s.checkHarness(ctx, b, pov.Fuzzer); err != nil {
			return audit.Finding{}, err
		}
		r, err := s.run(ctx, b, pov, times)
		if r.unexplained != "" { // the program refused the input, in its own way
			return audit.Finding{}, err
		}
		return r.Finding, err
	})
	return finding, err
}

func (s session) checkHarness(ctx context.Context, b built, harness string) error {
	_, _, err := once(ctx, s, []any{"check", b.target, harness}, func(string) (bool, error) {
		empty, err := s.Blobs.PutBytes(ctx, nil)
		if err != nil {
			return false, err
		}
		r, err := s.run(ctx, b, audit.Input{Testcase: audit.Hash(empty), Fuzzer: harness}, 1)
		if r.Failure != "" {
			return false, lasting("the task's harness %s fails on an empty input: %s", harness, cmp.Or(r.unexplained, r.Summary))
		}
		return true, err
	})
	return err
}

// runOptions lays a harness's .options file, in OSS-Fuzz's format, over the defaults.
func runOptions(file string) (flags, env []string) {
	flags = []string{"-rss_limit_mb=2560", "-timeout=25", "-runs=100"}
	options := map[string]string{
		"[asan]": ":detect_leaks=0:alloc_dealloc_mismatch=0:allocator_may_return_null=1:check_malloc_usable_size=0" +
			":detect_odr_violation=0:detect_stack_use_after_return=1:max_uar_stack_size_log=16:quarantine_size_mb=10",
		"[ubsan]": ":print_stacktrace=1:report_error_type=1",
	}
	var section string
	for line := range strings.Lines(strings.ReplaceAll(file, "\x00", "")) {
		line = strings.Join(strings.Fields(line), "")
		name, _, isSetting := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(line, "["):
			section = strings.ToLower(line)
		case !isSetting || strings.HasPrefix(line, "#"):
		case section != "[libfuzzer]":
			options[section] += ":" + line
		case slices.Contains([]string{"timeout", "timeout_exitcode", "rss_limit_mb", "malloc_limit_mb", "detect_leaks"}, name):
			flags = append(flags, "-"+line)
		}
	}
	for _, name := range []string{"asan", "msan", "ubsan"} {
		env = append(env, strings.ToUpper(name)+"_OPTIONS="+commonOptions+options["["+name+"]"])
	}
	return flags, env
}
