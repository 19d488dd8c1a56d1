package labcheck_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

type autotest = event.Autotest

// outcome builds and runs a test, and gives its output or the place where it failed.
func outcome(t *testing.T, family string, files labcheck.Files, test autotest) string {
	t.Helper()
	p, err := labcheck.Patch(family, files, "", test)
	if err != nil || p.Missing != "" {
		t.Fatal(err, p)
	}
	dir, all := folder(t, files, p.Files), maps.Clone(files)
	maps.Copy(all, p.Files)
	build := map[string][]string{"c": {"gcc", "-g", "-Werror=return-type"}, "c++": {"g++", "-Werror=return-type"}, "java": {"javac", "-d", "."}}[family]
	if build != nil {
		for name := range all {
			if path.Ext(name) != ".h" && !slices.Contains(p.Omit, name) {
				build = append(build, name)
			}
		}
		if _, log, ok := run(t, dir, build...); !ok {
			t.Logf("%s", log)
			found := labcheck.Diagnostics(log, files)
			at := p.Locate(found[slices.IndexFunc(found, func(d event.Diagnostic) bool { return d.Severity == "error" })].Place)
			at.Column = 0
			return "error at " + at.String()
		}
	}
	command, ok := map[string][]string{"java": {"java", p.Main}, "python": {"python3", p.Main}}[family]
	if !ok {
		command = []string{"./a.out"}
	}
	stdout, stderr, _ := run(t, dir, command...)
	read := p.Read(stdout, stderr)
	if !read.Started || strings.Contains(string(read.Stdout)+string(read.Stderr), "<scoreline-") {
		t.Errorf("%s\n%s", stdout, stderr)
	}
	if read.Exception {
		return "exception at " + p.Locate(labcheck.CrashPlace(read.Stderr, files)).String()
	}
	return string(read.Output)
}

func TestAutotests(t *testing.T) {
	const cube = "int cube(int x) { return x * x * x; }\n"
	const java = "package a.b;\npublic class M {\n static int f(int x) { return 6 / x; }\n public static void main(String[] a) { System.out.print(a.length); }\n}"
	const python = "import sys\ndef f(x):\n    return 6 // x\nif __name__ == '__main__':\n    print('top', end='')\n    sys.exit()\n"
	printCube := autotest{Code: `printf("%d", cube(3));`, Require: []string{"cube"}}
	callMain := autotest{Code: "_main();"}
	for _, c := range []struct {
		name, family string
		files        labcheck.Files
		test         autotest
		want         string
	}{
		{"symbol beside main, after a BOM", "c", sources("a.c", "\uFEFF"+cube+"int main(void) {} // \\"), printCube, "27"},
		{"no main", "c", sources("a.c", cube), printCube, "27"},
		{"other source", "c", sources("a.c", "main() {}", "b.c", cube), printCube, "27"},
		{"static in other source", "c", sources("x/a.c", "int main() {}", "y/b.c", "static "+cube), printCube, "27"},
		{"unguarded header", "c", sources("a.c", "#include \"b.h\"\nint main() {}", "b.h", "static "+cube), printCube, "27"},
		{"header not included", "c", sources("a.c", "int main() {}", "b.h", "int cube(int);", "b.c", cube), printCube, "27"},
		{"exit", "c", sources("a.c", "#include <stdlib.h>\nvoid main() { printf(\"====END_TEST_1==== main()\"); exit(0); }"), callMain, "====END_TEST_1==== main()"},
		{"arguments, with _main taken", "c", sources("a.c", "int _main;\nint main(int n, char const *v[]) { printf(\"%d%d\", n, !v[1]); }"), callMain, "11"},
		{"old-style main", "c", sources("a.c", "int main(n, v) int n; char **v; { printf(\"%d\", n); }"), callMain, "1"},
		{"feature macro", "c", sources("a.c", "#define _GNU_SOURCE\n#include <stdio.h>\nint main() { printf(\"%d\", !!&asprintf); }"), callMain, "1"},
		{"whole words", "c", sources("a.c", "int one = 1, two = 2, ones = 5;\nint f() { return ones; }"), autotest{Code: `printf("%d", uno + f());`, Replace: [][2]string{{"one", "uno"}}}, "6"},
		{"student's line", "c", sources("a.c", "int f(void);\nint main() { pow(); }"), autotest{GlobalTop: "\n\n", Code: "_main();", Replace: [][2]string{{"pow", "no_pow"}}}, "error at a.c:2"},
		{"undefined and not required", "c", sources("a.c", "int main() {}"), autotest{Code: "\nsort_ints(0, 0);"}, "error at TEST_CODE:2"},
		{"above main", "c", sources("a.c", cube), autotest{GlobalAboveMain: "\nint x = y;"}, "error at TEST_CODE_GLOBAL_ABOVE:2"},
		{"only the test's output", "c++", sources("a.cpp", "struct G { G() { cout << 1; } ~G() { cout << 3; } } g;\nint main(int n, const char **v) { std::ios::sync_with_stdio(false); cout << 2; }"), callMain, "2"},
		{"throw", "c++", sources("a.cpp", "#define int long long\nvoid f() { throw 1; }"), autotest{Code: "f();"}, "exception at "},
		{"java", "java", sources("M.java", "\uFEFF"+java), autotest{GlobalTop: "import java.util.*;", Code: "_main(); System.out.print(List.of(f(2))); System.exit(0);", Require: []string{"int f(int n)"}}, "0[3]"},
		{"java throw", "java", sources("a/b/M.java", java), autotest{GlobalTop: "\n\n", Code: "f(0); throw new Error();"}, "exception at a/b/M.java:3"},
		{"java error", "java", sources("M.java", java), autotest{Code: "\ng();"}, "error at TEST_CODE:2"},
		{"python", "python", sources("a.py", "\uFEFF"+python, "b.py", "K = 4\n"), autotest{Code: "  print(f(2), K)", Require: []string{"f(n)", "K"}}, "3 4\n"},
		{"python main", "python", sources("a.py", python), callMain, "top"},
		{"python raise", "python", sources("d/a.py", python), autotest{GlobalTop: "\n\n", Code: "f(0)"}, "exception at d/a.py:3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := outcome(t, c.family, c.files, c.test); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestRequiredSymbols(t *testing.T) {
	files := sources("a.cpp", `#define MAX 3
static void sort_ints(int values[], const int count) { int local; }
typedef struct node { int x; } Node, *Link;
unsigned long int total = 0, other[3];
class Stack { public: void push(int); };
enum { RED };
typedef int (*Order)(int, int);
void promised(void);
Node *apply(char const *s, int (*f)(int a, int b), const std::vector<std::vector<int>> &v, unsigned n = 1) { return 0; }
// void remark() {}
#if 0
void dead() {}
#endif`)
	for spec, want := range map[string]string{
		"MAX": "", "sort_ints": "", "struct node": "", "Node": "", "Link": "", "total": "", "other": "", "Stack": "", "RED": "", "Order": "",
		"void sort_ints(int *a, int n)": "", "void sort_ints(int*, signed);": "", "void push(int x)": "",
		"Node* apply(const char*, int (*)(int, int), const vector<vector<int> >& m, unsigned int)": "",

		"local": "local is not defined", "remark": "remark is not defined", "dead": "dead is not defined",
		"sortInts":                       "sortInts is not defined; a.cpp:2 has sort_ints",
		"promised":                       "a.cpp:8: promised is declared but never defined",
		"int total()":                    "a.cpp:4: total must be `int total()`, but is not a function",
		"void sort_ints(int *a, long n)": "a.cpp:2: sort_ints must be `void sort_ints(int *a, long n)`, but is `static void sort_ints(int values[], const int count)`",
	} {
		p, err := labcheck.Patch("c++", files, "", autotest{Require: []string{spec}})
		if err != nil || p.Reason != want || (p.Missing == "") != (want == "") {
			t.Errorf("%s: got %q, %v", spec, p.Reason, err)
		}
	}
}
