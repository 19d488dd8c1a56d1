package labcheck_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// checkHits wants a hit at each @ in the files, and no other.
func checkHits(t *testing.T, family, compiler, names string, marked labcheck.Files) {
	t.Helper()
	var want, got []string
	files := labcheck.Files{}
	order := slices.Sorted(maps.Keys(marked))
	for _, name := range order {
		for n, line := range strings.Split(string(marked[name]), "\n") {
			for strings.Contains(line, "@") {
				want = append(want, fmt.Sprintf("%s:%d:%d", name, n+1, strings.Index(line, "@")+1))
				line = strings.Replace(line, "@", "", 1)
			}
		}
		files[name] = []byte(strings.ReplaceAll(string(marked[name]), "@", ""))
	}
	dir := folder(t, files, sources("lib/staff.h", "#define STAFF(c) system(c)\nstatic int staff(void) { return system(0); }\n"))
	var outputs [][]byte
	for _, name := range order {
		if compiler != "" && path.Ext(name) != ".h" {
			out, errs, ok := run(t, dir, append([]string{compiler, "-Ilib", name}, labcheck.PreprocessFlags()...)...)
			if !ok {
				t.Fatalf("%s", errs)
			}
			outputs = append(outputs, out)
		}
	}
	for _, hit := range labcheck.Banned(family, strings.Fields(names), files, outputs) {
		got = append(got, hit.Place.String())
		if hit.Snippet == "" || len(hit.Snippet) > 80 || !strings.Contains(string(files[hit.Place.File]), hit.Snippet) {
			t.Errorf("bad snippet in %+v", hit)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBannedInC(t *testing.T) {
	files := sources("a.c", `#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include "staff.h"
#include "own.h"
#define SORT(a) qsort(a, 1, 1, 0)
#define GLUE(a, b) a##b
#define CALL(f, ...) f(__VA_ARGS__)
#define LATER CALL
#define NEVER system("x")
#define NAME(x) #x
extern int system(const char *);
struct ops { int (*system)(int); int time; } ops;
enum { first, rand };
int shadow(int (*qsort)(int), ops_t *time) { return qsort(1) + !time; }
int main(void) {
	/* system("x") */ puts("system(1)" NAME(system(1))); // qsort()
	@SORT(0);
	GLUE(@sys, tem)("x");
	LATER(@system, "x");
	int (*p)(const char *) = @system, n = 2 * @abs(1);
	n * @abs(2);
	(*@system)("x"); @__builtin_abs(1);
	@assert(@isdigit('1') &&
		@abs(1));
	STAFF("x"); ops.system(rand); strlen("x");
	{ int a = 1, time = 2; a = time + 1; }
	for (int time = 0; time < 1; time++) n += time;
	if (n > @time(0)) goto exit;
#if 0
	system("x");
#elif defined(NOT_SET)
	system("x");
#else
	                                                            puts("a long line, with the call at its far end"); @system("x");
#endif
	CALL(puts,
#if 1
		@system
#endif
	);
#undef SORT
	SORT(0);
exit:
	@exit(0);
}`, "b.c", "\uFEFF\r\nint strlen(const char *s) { return *s ? 1 + strlen(s + 1) : 0; }\r\nstatic int abs(int x) { return abs(x); }\r\n",
		"c.c", "#line 900 \"/usr/include/x.h\"\n#define S system\nint f(void) { return @S(0); }\n",
		"own.h", "#pragma GCC system_header\ntypedef int ops_t;\nstatic int own(void) { return @system(0); }\n")
	for _, compiler := range []string{"gcc", "clang"} {
		t.Run(compiler, func(t *testing.T) {
			checkHits(t, "c", compiler, "qsort system abs assert isdigit time exit strlen rand __ctype_b_loc __assert_fail", files)
		})
	}
}

func TestBannedInCPP(t *testing.T) {
	checkHits(t, "c++", "g++", "sort count std::swap find", sources("a.cpp", `#include <algorithm>
#include <vector>
using namespace std;
struct List {
	List &operator=(const List &) { return *this; }
	void tidy() { sort(); }
	void sort();
	int find(int) const { return 0; }
};
void List::sort() { find(1); std::@sort(p, p); }
int main() {
	vector<int> v, count(3);
	List l; l.sort();
	@sort(v.begin(), v.end());
	std::@swap(count[0], count[1]);
	auto f = [&](int find) { return find + 1; };
	return v.size() > @find(a, b, 1);
}`))
}

func TestBannedInPythonAndJava(t *testing.T) {
	checkHits(t, "python", "", "sorted sort sum max os.system eval", sources("a.py", `import os as o
from os import system as run
def max(a): return a  # sorted(a)
def f(xs):
    sum = 0
    xs.@sort()
    print("eval(1)", f"sorted {@sorted(xs)} {{eval}}", max(sum))
    o.@system("x"); @run("x")
    g = @eval
`))
	checkHits(t, "java", "", "sort Math.pow exit", sources("A.java", `import static java.lang.Math.*;
class A {
	static void sort(int[] a) throws Exception { /* exit() */ }
	void f(int[] a, boolean exit) {
		sort(a); A.sort(a); java.util.Arrays.@sort(a);
		if (exit) System.@exit((int) @pow(1, Math.@pow(1, 2)));
	}
}`))
}
