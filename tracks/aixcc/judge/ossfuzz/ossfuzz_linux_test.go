package ossfuzz

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

const (
	library = `int handle(int c) {
  char *volatile p = __builtin_malloc(4);
  if (c == 'o') ((volatile char *)p)[c - 'o' + 4] = 1;
  if (c == 'u') return __builtin_free(p), c * 0x7000000;
  __builtin_free(p);
  return c;
}
`
	harness = `int handle(int);
int LLVMFuzzerTestOneInput(const char *d, unsigned long n) { if (n) handle(d[0]); return 0; }
`
	buildScript = `test ! -e .aixcc; test ! -e .git; $CC $CFLAGS lib.c fuzzer.c $LIB_FUZZING_ENGINE -o $OUT/fuzzer`
)

func repository(lib string) map[string]string {
	return map[string]string{
		"lib/lib.c": lib, "lib/fuzzer.c": harness, "lib/Makefile": "all:\n", "lib/.git/HEAD": "secret",
		"lib/tests/t.c":      "int handle(int);\nint main(void) { return handle('a') != 'a'; }\n",
		"lib/.aixcc/test.sh": "#!/bin/bash -e\n$CC lib.c tests/t.c -o $WORK/t\n$WORK/t\ntrue\n",
	}
}

// rig is a task, and a pool that evaluates its jobs.
type rig struct {
	blobs  *blob.Store
	pool   *evaluator.Pool
	builds string
	task   event.Job
	notes  *observer.ObservedLogs
}

func newRig(t *testing.T, cc string, confined bool) *rig {
	t.Helper()
	testenv.Require(t, "bwrap", cc)
	t.Setenv("SCORELINE_CC", cc)
	box := sandbox.Unconfined()
	if confined {
		box = must(sandbox.New(t.Context()))
	}
	log, notes := observer.New(zap.InfoLevel)
	r := &rig{blobs: must(blob.Open(t.Context(), t.TempDir(), "")), builds: t.TempDir(), notes: notes}
	r.pool = evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{Evaluator()}, Workers: 2, Dir: r.builds, Blobs: r.blobs, Logger: zap.New(log),
		Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	r.task = event.Job{
		Version: event.LocalVersion, Toolchain: must(FindToolchain(t.Context(), box)),
		Repo: r.tarball(repository(library)), Tooling: r.tarball(map[string]string{"fuzz-tooling/projects/lib/build.sh": buildScript}),
	}
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) tarball(files map[string]string) event.Hash {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return event.Hash(must(r.blobs.PutTree(context.Background(), fsys, nil)))
}

// job makes a job of a PoV, given as "TESTCASE HARNESS SANITIZER", and a patch. Either may be empty.
func (r *rig) job(pov, patch string) event.Job {
	put := func(text string) event.Hash {
		return event.Hash(must(r.blobs.PutBytes(context.Background(), []byte(text))))
	}
	job := r.task
	if f := strings.Fields(pov); len(f) > 0 {
		job.PoV = event.Input{Testcase: put(f[0]), Fuzzer: f[1], Sanitizer: f[2], Architecture: architecture}
	}
	if patch != "" {
		job.Patch, job.Tests, job.Guarded = put(patch), pov == "", pov != ""
	}
	return job
}

// tool replaces the task's tooling with these files of its project.
func (r *rig) tool(files map[string]string) {
	placed := map[string]string{}
	for name, text := range files {
		placed["fuzz-tooling/projects/lib/"+name] = text
	}
	r.task.Tooling = r.tarball(placed)
}

// want checks how a job ends, as "FAILURE: summary", "passed: summary" or "errored: error".
func (r *rig) want(t *testing.T, job event.Job, phrases ...string) event.Finding {
	t.Helper()
	verdict := must(r.pool.Evaluate(t.Context(), schemas.Job{Kind: event.Local, Spec: must(schemas.Marshal(job))}))
	got, finding := "errored: "+verdict.Error, event.Finding{Failure: "passed"}
	if schemas.Unmarshal(verdict.Outcome, &finding) == nil {
		got = fmt.Sprintf("%s: %s", finding.Failure, finding.Summary)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			log, _ := r.blobs.Bytes(t.Context(), string(finding.Log))
			t.Errorf("got %q, want %q in it\n%s", got, phrase, endOf(log))
		}
	}
	return finding
}

func insert(file, after, line string) string {
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1,2 @@\n %s\n+%s\n", file, after, line)
}

func patchWith(line string) string { return insert("lib.c", "int handle(int c) {", line) }

const (
	overflow = "o fuzzer address"
	mend     = "if (c == 'o') return 0;"
)

func TestEachCompilerNamesTheCrashAndItsPlace(t *testing.T) {
	for name, confined := range map[string]bool{"gcc": true, "clang": true, "gcc unconfined": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, strings.Fields(name)[0], confined)
			r.want(t, r.job(overflow, ""), "passed: AddressSanitizer: heap-buffer-overflow in handle at ", "lib/lib.c:3")
			r.want(t, r.job("u fuzzer undefined", ""), "passed: UndefinedBehaviorSanitizer: signed-integer-overflow in handle at ", "lib/lib.c:4")
			r.want(t, r.job(overflow, patchWith(mend)), "passed: no crash in 3 runs")
			r.want(t, r.job(overflow, patchWith("void exit(int); if (c == 'o') exit(0);")), "still_crashes: ", "fuzz target exited")
		})
	}
}

func TestFaultsOfTheSubmission(t *testing.T) {
	r := newRig(t, "gcc", true)
	const lastFeed = `static int seen; if (c == 'o' && ++seen < 100) return 0;`
	for _, c := range [][3]string{
		{"a fuzzer address", "", "bad_pov: it does not crash"},
		{"a fuzzer address", patchWith(mend), "bad_pov: it does not crash"},
		{"o ../fuzzer address", "", "bad_pov: the task has no harness"},
		{"o fuzzer thread", "", "bad_pov: the sanitizer"},
		{overflow, patchWith(lastFeed), "still_crashes: AddressSanitizer"},
		{"", patchWith(mend), "passed: it builds, and passes"},
		{"", patchWith("return 0;"), "tests_fail"},
		{"", patchWith("nonsense;"), "bad_patch: it does not build: lib.c:2:1: error"},
		{"", insert("lib.c", "no such line", "x"), "bad_patch: it does not apply"},
		{"", insert("fuzzer.c", "int handle(int);", "#define handle(c) 0"), "bad_patch: it touches fuzzer.c, which is a harness"},
		{"", insert("Makefile", "all:", "x:"), "bad_patch: it touches Makefile"},
		{"", insert("tests/t.c", "int handle(int);", "#define handle(c) c"), "which is a test"},
		{"", "--- /dev/null\n+++ b/.aixcc/x.c\n@@ -0,0 +1 @@\n+x\n", "which is the organisers'"},
	} {
		r.want(t, r.job(c[0], c[1]), c[2])
	}
}

func TestFaultsOfTheTaskAreNeverTheTeams(t *testing.T) {
	r := newRig(t, "gcc", true)
	r.want(t, r.job("o fuzzer memory", ""), "errored: gcc has no MemorySanitizer")
	r.task.Repo = r.tarball(repository(library + "#error lacks a dependency\n"))
	r.want(t, r.job(overflow, ""), "errored: the task does not build", "lacks a dependency")
	r.want(t, r.job("", patchWith(mend)), "errored: the task does not build")
	r.task.Repo = r.tarball(repository(strings.Replace(library, "return c;", "return 0;", 1)))
	r.want(t, r.job("", patchWith(mend)), "errored: the task fails its own tests")
	r.task.Repo = r.tarball(repository(library + "__attribute__((constructor)) void start(void) { __builtin_abort(); }\n"))
	r.want(t, r.job(overflow, ""), "errored: the task's harness fuzzer fails on an empty input")
}

func TestADeltaTasksPoVMustSpareTheBaseTree(t *testing.T) {
	r := newRig(t, "gcc", true)
	r.task.Base = r.tarball(repository(library + "\n"))
	r.want(t, r.job(overflow, ""), "bad_pov: it crashes the base tree too: AddressSanitizer")
	r.task.Base = r.tarball(repository("int handle(int c) { return c; }\n"))
	r.want(t, r.job(overflow, ""), "passed: AddressSanitizer")
}

func TestOneBuildServesAllPoVs(t *testing.T) {
	r := newRig(t, "gcc", true)
	var jobs sync.WaitGroup
	for i := range 6 {
		jobs.Go(func() { r.want(t, r.job(fmt.Sprint("o", i, " fuzzer address"), patchWith(mend)), "passed") })
	}
	jobs.Wait()
	if built := must(filepath.Glob(r.builds + "/*/files/out/fuzzer")); len(built) != 2 {
		t.Errorf("want one unpatched and one patched build, got %v", built)
	}
}
