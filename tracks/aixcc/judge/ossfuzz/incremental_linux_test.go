package ossfuzz

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

func TestIncrementalAndCleanBuildsGiveTheSameVerdicts(t *testing.T) {
	testenv.Require(t, "make")
	const (
		header   = "#define SIZE 4"
		template = "#define LIMIT @LIMIT@"
		script   = `sed s/@LIMIT@/0/ limit.h.in >limit.h
make lib.o fuzzer.o other.o
ar rc $WORK/lib.a lib.o
$CC $CFLAGS fuzzer.o $WORK/lib.a $LIB_FUZZING_ENGINE -o $OUT/fuzzer
$CC $CFLAGS other.o $LIB_FUZZING_ENGINE -o $OUT/other
rm *.o
`
	)
	files := repository(strings.Replace(library, "  char *volatile p = __builtin_malloc(4);", "#include \"size.h\"\n#include \"limit.h\"\n  char *volatile p = __builtin_malloc(SIZE + LIMIT);", 1))
	files["lib/size.h"], files["lib/limit.h.in"] = header+"\n", template+"\n"
	files["lib/other.c"] = "int " + entryPoint + "(const char *d, unsigned long n) { return 0; }\n"
	r := newRig(t, "gcc", true)
	r.task.Repo = r.tarball(files)
	judge := func(script, pov, patch string) event.Finding {
		r.tool(map[string]string{"build.sh": script})
		job := r.job(pov, patch)
		job.Tests = false
		return r.want(t, job)
	}
	random := rand.New(rand.NewPCG(1, 8))
	patches := []string{
		patchWith(fmt.Sprintf("if (c >= %d) return 0;", 'o'-random.IntN(9))),
		patchWith(fmt.Sprintf("if (c >= %d) return 0;", 'p'+random.IntN(9))),
		insert("size.h", header, "#define __builtin_malloc(n) __builtin_malloc(n + "+fmt.Sprint(1+random.IntN(9))+")"),
		insert("limit.h.in", template, "#define __builtin_malloc(n) __builtin_malloc(n + "+fmt.Sprint(1+random.IntN(9))+")"),
		patchWith("nonsense;"),
	}
	var failures []event.Failure
	for _, patch := range patches {
		for _, pov := range []string{overflow, ""} {
			// No build is replayed whose script reads the sources.
			fast, clean := judge(script, pov, patch), judge("cat *.c *.h >/dev/null\n"+script, pov, patch)
			if fast.Failure != clean.Failure || fast.Summary != clean.Summary {
				t.Errorf("got %+v, and by a clean build %+v, for\n%s", fast, clean, patch)
			}
			failures = append(failures, fast.Failure)
		}
	}
	const ok = "passed"
	if want := []event.Failure{ok, ok, event.StillCrashes, ok, ok, ok, ok, ok, event.BadPatch, event.BadPatch}; !slices.Equal(failures, want) {
		t.Errorf("got %q, want %q", failures, want)
	}
	if got := r.notes.FilterMessage("built incrementally, by 3 of the recorded commands").Len(); got != 3 {
		t.Errorf("%d patches were replayed, want 3: %v", got, r.notes.FilterMessageSnippet("built").All())
	}
}

func TestAPatchIsReplayedInAnImageWhoseRootTheBuildWritesTo(t *testing.T) {
	r := newRig(t, "gcc", true)
	root := t.TempDir()
	must(0, tree.Unpack(bytes.NewReader(imagetest.Tools(t, append(imagetest.Basics(), "gcc", "ar", "addr2line", "/usr/include")...)), root, tree.Limits{}))
	r.task.Toolchain.RootFS = root
	r.tool(map[string]string{"build.sh": `$CC $CFLAGS -c lib.c fuzzer.c
if [ -w /usr/lib ]; then place=/usr/lib; else place=/tmp; fi
ar rc $place/libhandle.a lib.o
$CC $CFLAGS fuzzer.o -L$place -lhandle -lFuzzingEngine -o $OUT/fuzzer`})
	r.want(t, r.job(overflow, patchWith(mend)), "passed: no crash in 3 runs")
	if r.notes.FilterMessageSnippet("built incrementally").Len() != 1 {
		t.Errorf("the patch was not replayed: %v", r.notes.FilterMessageSnippet("built").All())
	}
}
