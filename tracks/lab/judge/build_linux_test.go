package judge

import (
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const hello = "#include <stdio.h>\nint main(void) { int class = 0; puts(\"hi\"); return class; }\n"

func TestEachLanguageBuildsRunsAndNamesItsErrors(t *testing.T) {
	for _, c := range []struct {
		language, tool string
		good, bad      files
		errorAt        string
	}{
		{"c", "gcc", files{"src/a.c": "#include <stdio.h>\n#include \"two.h\"\nint main(void) { printf(\"%d\", two()); }", "inc/two.h": "int two(void);", "b.c": "int two(void) { return 2; }"},
			files{"a.c": "int main(void) {\n return x; }"}, "a.c:2"},
		{"c++", "g++", files{"a.cpp": "#include <cstdio>\nint main() { std::puts(\"2\"); }"}, files{"a.cpp": "int main() {\n return x; }"}, "a.cpp:2"},
		{"python", "python3", files{"lab/aid.py": "two = 2", "lab/solve.py": "\uFEFFimport aid\r\nprint(aid.two)\r\n"}, files{"a.py": "x = 1\ndef f(:\n"}, "a.py:2"},
		{"java", "javac", files{"Aid.java": "package p; class Aid { static int é = 2; }",
			"x/Go.java": "\uFEFFpackage p;\r\n// class No { void main(\r\npublic class Go { static class In {} public static void main(String[] a) { System.out.println(Aid.é); } }"},
			files{"A.java": "class A {\n int x = y; }"}, "A.java:2"},
		{"php", "php", files{"a.php": "\uFEFF<?php echo 1 + 1;"}, files{"a.php": "<?php\necho 1 +;"}, "a.php"},
		{"pascal", "fpc", files{"aid.pas": "unit aid; interface const two = 2; implementation end.", "go.pas": "program go; uses aid; begin writeln(two) end."},
			files{"a.pas": "begin\n writeln(x) end."}, "a.pas:2"},
		{"javascript", "node", files{"lib/aid.js": "exports.two = 2", "go.js": "console.log(require('./lib/aid').two)"}, files{"a.js": "let x\nx +* 1"}, "a.js:2: SyntaxError"},
		{"rust", "rustc", files{"src/aid.rs": "pub const TWO: i32 = 2;", "src/main.rs": "mod aid; fn main() { print!(\"{}\", aid::TWO) }"},
			files{"a b.rs": "fn main() {\n x }"}, "a b.rs:2"},
		{"go", "go", files{
			"lab/go.mod": "module lab", "lab/aid/aid.go": "package aid\nconst One = 1", "lab/one.go": "package main\nconst one = 1",
			"lab/main.go": "package main\nimport (\"fmt\"; \"lab/aid\")\nfunc main() { fmt.Print(one + aid.One) }", "lab/main_test.go": "x",
		}, files{"a.go": "package main\nfunc main() { x() }"}, "a.go:2"},
	} {
		t.Run(c.language, func(t *testing.T) {
			needs(t, c.tool)
			r := recipe(c.language)
			if Toolchain(t.Context(), must(confined()), r.Languages[0]) == "" {
				t.Error("no toolchain")
			}
			wantTest(t, prints(c.good, r, "", "2"), event.Pass, "")
			wantBuild(t, event.BuildJob{Source: c.bad.pack(), Recipe: r}, event.CompileError, c.errorAt)
		})
	}
}

func TestTheMainFileIsFoundHoweverItWasSaved(t *testing.T) {
	needs(t, "gcc")
	for _, name := range []string{"Lab 1/src/hello.c", "HELLO.C", "-o.c", "@é.c"} {
		job := prints(files{name: "\uFEFF" + strings.ReplaceAll(hello, "\n", "\r\n"), "._hello.c": "junk", "aid.c": "/* main() */"}, recipe("c", "hello.c"), "", "hi")
		build := wantBuild(t, event.BuildJob{Source: job.Source, Recipe: job.Recipe}, event.Pass, "")
		if len(build.Notes) != 2 || !strings.Contains(build.Notes[0], name) {
			t.Errorf("%s: notes %q", name, build.Notes)
		}
		wantTest(t, job, event.Pass, "")
	}
	wantBuild(t, event.BuildJob{Source: files{"report.pdf": ""}.pack(), Recipe: recipe("c")}, event.NoSources, "report.pdf")
	wantBuild(t, event.BuildJob{Source: files{"hub.c": hello}.pack(), Recipe: recipe("c", "hub.c", "node.c")}, event.NoSources, "node.c")
}

func TestLibrariesFollowAutOScansRules(t *testing.T) {
	needs(t, "gcc")
	r := recipe("c", "a.c")
	r.Flags = []string{"-lm", "-Wl,--as-needed"}
	r.Libraries = files{"root.h": "double root(double);", "root.c": "#include <math.h>\ndouble root(double x) { return sqrt(x); }"}.pack()
	wantTest(t, prints(files{"a.c": "#include <stdio.h>\n#include <root.h>\nint main(void) { printf(\"%g\", root(9)); }"}, r, "", "3"), event.Pass, "")
	wantTest(t, prints(files{"a.c": "double root(double x) { return x; }\n" + hello}, r, "", "hi"), event.Pass, "")

	r.Programs, r.Libraries = nil, files{"two.c": "int two = 2;"}.pack()
	wantTest(t, prints(files{"a.c": "#include <stdio.h>\nextern int two; int main(void) { printf(\"%d\", two); }", "two.c": "int two = 5;"}, r, "", "2"), event.Pass, "")
}

func TestALibraryMayCallAnyOfTheStudentsFiles(t *testing.T) {
	needs(t, "gcc")
	r := withHeaders("a.c")
	r.Libraries = files{"driver.c": "int a(void), b(void);\nint main(void) { printf(\"%d\", a() + b()); }"}.pack()
	wantTest(t, prints(files{"a.c": "int a(void) { return 1; }", "b.c": "int b(void) { return 1; }", "c.c": "broken"}, r, "", "2"), event.Pass, "")
}

func TestAnIncludeFolderReplacesTheStudentsFiles(t *testing.T) {
	needs(t, "python3")
	r := recipe("python")
	r.Include = map[string]string{"python": files{"driver.py": "import mine\nprint(mine.f())"}.pack()}
	wantTest(t, prints(files{"mine.py": "def f(): return 7", "driver.py": "print(0)"}, r, "", "7"), event.Pass, "")
}

func TestBansFollowWhatWasCompiled(t *testing.T) {
	needs(t, "gcc")
	source := files{"a.c": "#include <stdlib.h>\n#if 0\nsystem(0);\n#endif\n#ifdef SORT\nint main(void) { qsort(0, 0, 0, 0);\n#include \"more.txt\"\n}\n#endif\n", "more.txt": "system(0);"}
	r := recipe("c")
	r.Flags = []string{"-DSORT", "-lm"}
	build := wantBuild(t, event.BuildJob{Source: source.pack(), Recipe: r, Banned: []string{"qsort", "system"}}, event.Pass, "")
	if len(build.Hits) != 2 || build.Hits[0].Place.String() != "a.c:6:18" || build.Hits[1].Place.String() != "more.txt:1:1" {
		t.Errorf("hits %+v", build.Hits)
	}
}

func TestABannedNameNeedNotBeSpeltOut(t *testing.T) {
	needs(t, "gcc")
	r := withHeaders()
	for body, hits := range map[string]int{
		"#define J(a, b) a##b\nJ(sys, tem)(0);": 1, "__CONCAT(sys, tem)(0);": 1, "sys\\\r\ntem(0);": 1, "puts(\"\");": 0,
	} {
		if build := wantBuild(t, event.BuildJob{Source: inMain(body).pack(), Recipe: r, Banned: []string{"system"}}, event.Pass, ""); len(build.Hits) != hits {
			t.Errorf("%q: hits %+v", body, build.Hits)
		}
	}
}

func TestACompilerThatNeverEndsIsACompileError(t *testing.T) {
	needs(t, "gcc")
	r := recipe("c")
	r.CompileSeconds = 0.2
	source := files{"a.c": "#if __INCLUDE_LEVEL__ < 50\n#include __FILE__\n#include __FILE__\n#endif\n"}
	if build := wantBuild(t, event.BuildJob{Source: source.pack(), Recipe: r}, event.CompileError, "more than 0.2 s"); !build.TimedOut {
		t.Error("not marked as timed out")
	}
}

func TestAMissingCompilerOrABadFlagIsNoGrade(t *testing.T) {
	needs(t, "gcc")
	job := event.BuildJob{Source: files{"a.c": hello}.pack(), Recipe: recipe("c")}
	for _, flag := range []string{"-fno-such-thing", "-lnosuchthing"} {
		job.Recipe.Flags = []string{flag}
		wantOurFault(t, event.JobBuild, job, flag)
	}
	job.Recipe.Languages[0].Compile[0] = "no-such-cc"
	wantOurFault(t, event.JobBuild, job, "no-such-cc")
	if version := Toolchain(t.Context(), must(confined()), job.Recipe.Languages[0]); version != "" {
		t.Errorf("version %q", version)
	}
}

func TestTestsShareTheBuildAsHandedIn(t *testing.T) {
	needs(t, "gcc")
	sandboxes := 0
	counted := newPool(func() (*sandbox.Sandbox, error) { sandboxes++; return confined() })
	job := prints(files{"a.c": hello}, recipe("c"), "", "hi")
	evaluate(t, counted, event.JobBuild, event.BuildJob{Source: job.Source, Recipe: job.Recipe})
	for _, autotest := range slices.Repeat([]*event.Autotest{nil, {Code: "_main();"}}, 2) {
		job.Case.Autotest = autotest
		if outcome := decode[event.Outcome](t, evaluate(t, counted, event.JobTest, job)); outcome.Verdict != event.Pass {
			t.Fatal(outcome)
		}
	}
	if sandboxes != 2+4 {
		t.Errorf("%d sandboxes for two builds and four runs", sandboxes)
	}
}

func TestWithoutASandbox(t *testing.T) {
	needs(t, "gcc", "gdb")
	bare := newPool(func() (*sandbox.Sandbox, error) { return sandbox.Unconfined(), nil })
	job := prints(inMain("fgetc(fopen(argv[1], \"r\"));\nreturn *(int *)0;"), withHeaders(), "", "")
	job.Recipe.Unconfined, job.Case.Data, job.Case.Processes[0].Args = true, files{"d": "x"}.pack(), []string{event.DataDir + "/d"}
	if outcome := decode[event.Outcome](t, evaluate(t, bare, event.JobTest, job)); !strings.HasPrefix(outcome.Reason, "a.c:3: SIGSEGV") {
		t.Errorf("%+v", outcome)
	}
}
