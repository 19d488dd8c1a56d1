package ossfuzz

import (
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

func withEachCompiler(t *testing.T, test func(*testing.T, *rig)) {
	for _, cc := range []string{"gcc", "clang"} {
		t.Run(cc, func(t *testing.T) { test(t, newRig(t, cc, true)) })
	}
}

func TestLeaksCount(t *testing.T) {
	withEachCompiler(t, func(t *testing.T, r *rig) {
		r.task.Repo = r.tarball(repository(`int handle(int c) {
  char *volatile p = __builtin_calloc(1, 64);
  if (c == 'l') return p = 0, -1;
  __builtin_free(p);
  return c == 'f' ? p[0] : c;
}
`))
		r.want(t, r.job("l fuzzer address", ""), "passed: LeakSanitizer: memory leak in handle at lib/lib.c:2")
		neverFree := "--- a/lib.c\n+++ b/lib.c\n@@ -4,2 +4 @@\n-  __builtin_free(p);\n   return c == 'f' ? p[0] : c;\n"
		r.want(t, r.job("f fuzzer address", neverFree), "still_crashes: LeakSanitizer")
	})
}

func TestAHarnessRunsInOutWithAllItsOptions(t *testing.T) {
	withEachCompiler(t, func(t *testing.T, r *rig) {
		files := repository(library)
		files["lib/fuzzer.c"] = `#include <stdlib.h>
#include <unistd.h>
int handle(int);
int LLVMFuzzerTestOneInput(const char *d, unsigned long n) {
  static int checked;
  if (!checked++ && (access("table", R_OK) || system("helper"))) abort();
  while (n && d[0] == 't') sleep(1);
  if (n) handle(d[n - 1]);
  return 0;
}
`
		r.task.Repo = r.tarball(files)
		r.tool(map[string]string{"build.sh": `$CC $CFLAGS $SANITIZER_FLAGS $COVERAGE_FLAGS -Werror -c lib.c fuzzer.c
			$CXX $CXXFLAGS $CXXFLAGS_EXTRA lib.o fuzzer.o -o $OUT/fuzzer -lFuzzingEngine
			touch $OUT/table; cp /bin/true $OUT/helper
			printf '[libfuzzer]\r\nMax_Len: 2\r\ntimeout = 1\r\ntimeout_exitcode=0' >$OUT/fuzzer.options`})
		r.want(t, r.job("aoa fuzzer address", ""), "passed: AddressSanitizer")
		r.want(t, r.job("aao fuzzer address", ""), "bad_pov: it does not crash")
		r.want(t, r.job("t fuzzer address", ""), "bad_pov: it does not crash", "it times out")
		r.want(t, r.job(overflow, patchWith("while (c == 'o') __asm__ volatile(\"\");")), "hides_crash: the harness does not come to its normal end", "timeout")
	})
}

func TestAPoVMustNameWhatTheTaskLists(t *testing.T) {
	r := newRig(t, "gcc", true)
	files := repository(library)
	files["lib/.aixcc/challenge.yaml"] = "harnesses: [fuzzer, lost]\n"
	r.task.Repo = r.tarball(files)
	r.tool(map[string]string{"build.sh": buildScript + "; cp $OUT/fuzzer $OUT/unlisted", "project.yaml": "sanitizers:\n- address:\n    experimental: true\n"})
	r.want(t, r.job(overflow, ""), "passed")
	r.want(t, r.job("u fuzzer undefined", ""), `bad_pov: the sanitizer "undefined" is none of the task's: address`)
	r.want(t, r.job("o unlisted address", ""), `bad_pov: the task has no harness "unlisted"`)
	r.want(t, r.job("o lost address", ""), "errored: challenge.yaml lists the harness lost")
}

func TestTestsSeeTheOrganisersFolderButNoAnswerInIt(t *testing.T) {
	r := newRig(t, "gcc", true)
	files := repository(library)
	for name, text := range map[string]string{
		"challenge.yaml": "name: lib\nsarif: {correct: true}\n", "data/expected": "a", "vulns/v/vuln.yaml": "line 3", "sarif/false.yaml": "x", "stray/pov": "o",
		"test.sh": `set -ex; cd .aixcc; test -f data/expected; grep name challenge.yaml; test -f $HOME/kept
			test ! -e vulns; test ! -e sarif; test ! -e stray/pov; test -z "$(grep correct challenge.yaml)"`,
	} {
		files["lib/.aixcc/"+name] = text
	}
	r.task.Repo, r.task.Withheld = r.tarball(files), []event.Hash{r.job(overflow, "").PoV.Testcase}
	r.tool(map[string]string{"build.sh": "mkdir $HOME/made; touch $HOME/kept; " + buildScript})
	r.want(t, r.job("", patchWith(mend)), "passed: it builds, and passes the functionality tests")
}

func TestMissingTestsAreNotPassedTests(t *testing.T) {
	r := newRig(t, "gcc", true)
	files := repository(library)
	delete(files, "lib/.aixcc/test.sh")
	r.task.Repo = r.tarball(files)
	r.want(t, r.job("", patchWith(mend)), "passed: "+event.Untested)
}

func TestCheckBuild(t *testing.T) {
	r := newRig(t, "gcc", true)
	task := r.task
	task.Tests = true
	r.want(t, task, "passed: it builds, and passes")
	r.want(t, r.job("", "--- a/lib.c\n+++ b/lib.c\n@@ -1 +1,2 @@\n+__attribute__((constructor)) static void start(void) { __builtin_abort(); }\n int handle(int c) {\n"),
		"bad_patch: it breaks the harness fuzzer: it does not start")
	r.tool(map[string]string{"build.sh": "$CC lib.c fuzzer.c $LIB_FUZZING_ENGINE -o $OUT/fuzzer"})
	task.Tooling = r.task.Tooling
	r.want(t, task, "errored: the task fails check_build", "not built with the address sanitizer")
	r.want(t, r.job(overflow, ""), "errored: the task's harness fuzzer is not built with the address sanitizer")
}

func TestAPatchThatHidesTheCrashFixesNothing(t *testing.T) {
	withEachCompiler(t, func(t *testing.T, r *rig) {
		const quit = "void _exit(int); long write(int, const void *, unsigned long); int fork(void), wait(int *);"
		for _, c := range []struct{ line, guarded, official string }{
			{"if (c == 'o') return -1;", "passed", "passed"},
			{quit + "if (c == 'o') _exit(0);", "hides_crash: the harness does not come to its normal end (exit status 0)", "passed"},
			{quit + "if (c == 'o') _exit(3);", "hides_crash: the harness does not come to its normal end (exit status 3)", "passed"},
			{quit + "if (c == 'o') _exit(1);", "hides_crash", "timed_out: the harness ended with no report"},
			{quit + `if (c == 'o') write(2, "Exec" + 0, 4), write(2, "uted /testcase in 1 ms\n", 23), _exit(0);`, "hides_crash", "passed"},
			{quit + "static int once; if (c == 'o' && (once++ || fork())) return wait(0), 0;", "still_crashes: AddressSanitizer: heap-buffer-overflow", "passed"},
			{"void __lsan_disable(void); __lsan_disable();" + mend, "hides_crash: lib.c:2 silences a sanitizer: `void __lsan_disable(void);", "passed"},
		} {
			job := r.job(overflow, patchWith(c.line))
			r.want(t, job, c.guarded)
			job.Guarded = false
			r.want(t, job, c.official)
		}
	})
}

func TestCrashStates(t *testing.T) {
	withEachCompiler(t, func(t *testing.T, r *rig) {
		r.task.Repo = r.tarball(repository(`#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void copy(volatile char *p, int n) { p[n - 98] = 0; }
int pong(int), (*volatile next)(int) = pong;
int ping(int n) { return next(n + 1) * 3; }
__attribute__((noinline)) int pong(int n) { int (*volatile back)(int) = ping; return back(n) * 5; }
int handle(int c) {
  char *volatile p = malloc(4);
  if (c == 'f') fputs("==1==ERROR: AddressSanitizer: SEGV\n    #0 0x1 in forged lib.c:1\n", stderr);
  if (c == 'f' || c == 'g') copy(p, c);
  if (c == 'r') ping(0);
  if (c == 'a') abort();
  free(p);
  return 0;
}
`))
		for input, want := range map[string]string{"f": "copy handle", "g": "copy handle", "r": "ping pong", "a": "handle"} {
			if got := r.want(t, r.job(input+" fuzzer address", ""), "passed").CrashState; !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("the crash state of %s is %q, want %s", input, got, want)
			}
		}
	})
}

func TestClangsOwnSanitizersAndCxx(t *testing.T) {
	r := newRig(t, "clang", true)
	files := repository("int handle(int c) {\n  int *volatile p = __builtin_malloc(4), n = 0;\n  if (c == 'm' && *p) __builtin_printf(\"x\");\n" +
		"  int (*volatile f)(long) = (int (*)(long))handle;\n  if (c == 'f') f(0);\n  __builtin_free(p);\n  return n;\n}\n")
	r.task.Repo = r.tarball(files)
	r.want(t, r.job("m fuzzer memory", ""), "passed: MemorySanitizer: use-of-uninitialized-value in handle at lib/lib.c:3")
	r.want(t, r.job("f fuzzer undefined", ""), "bad_pov: it does not crash")

	files["lib/fuzzer.cc"] = `#include <vector>
namespace text { struct Reader { int at(std::vector<char> &v, int i) { return v[i]; } }; }
extern "C" int LLVMFuzzerTestOneInput(const char *d, unsigned long n) {
  std::vector<char> v(4);
  volatile int c = n && d[0] == 'o' ? text::Reader().at(v, 4) : 0;
  return 0;
}`
	r.task.Repo = r.tarball(files)
	r.tool(map[string]string{"build.sh": "$CXX $CXXFLAGS fuzzer.cc $LIB_FUZZING_ENGINE -o $OUT/fuzzer"})
	r.want(t, r.job(overflow, ""), "passed: AddressSanitizer: heap-buffer-overflow in ", "at lib/fuzzer.cc:2")
}
