package sources_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

type files map[string]string

func choose(work files, programs ...string) sources.Choice {
	texts := map[string][]byte{}
	for name, text := range work {
		texts[name] = []byte(text)
	}
	return sources.Choose(event.Recipe{Languages: labpolicy.Languages(), Programs: programs}, texts, nil)
}

const (
	cMain    = "#include \"twice.h\"\nint main(void) { return twice(0); }"
	cTwice   = "#include \"twice.h\"\nint twice(int n) { return 2 * n; }"
	javaMain = "package app;\nimport util.*;\npublic class Main { public static void main(String[] a) { Twice.of(1); } }"
)

func TestTheSameFilesAreChosenWhetherOrNotThePolicyNamesOne(t *testing.T) {
	for name, c := range map[string]struct {
		work                 files
		main, sources, doubt string
	}{
		"C with leftovers": {files{
			"main.c": cMain, "lib/twice.c": cTwice, "include/twice.h": "int twice(int);", "main copy.c": cMain + "x", "main (1).c": "", "main_old.c": "{",
			"lib/twice - Copy.c": cTwice + " ", "backup/twice.c": cTwice + " ", "test_twice.c": cMain, "cmake-build-debug/CMakeFiles/id.c": cMain,
		}, "main.c", "main.c lib/twice.c", ""},
		"an included source":   {files{"main.c": "#include \"twice.c\"\n" + cMain, "twice.c": cTwice}, "main.c", "main.c", ""},
		"a helper named _copy": {files{"main.c": "int main() { list(); dup(); }", "list.c": "void list() {}", "list_copy.c": "void dup() {}"}, "main.c", "list.c main.c list_copy.c", ""},
		"a shared variable":    {files{"main.c": "extern int t[];\nint main() { return t[0]; }", "t.c": "int t[2] = {1, 2};"}, "main.c", "main.c t.c", ""},
		"C++ operators": {files{
			"main.cpp": "#include \"v.h\"\nint main() { V a; -a; }", "v.h": "struct V { V operator-(); };", "v.cpp": "#include \"v.h\"\nV V::operator-() { return {}; }",
		}, "main.cpp", "main.cpp v.cpp", ""},
		"a main behind a macro": {files{"main.c": cMain, "twice.c": cTwice + "\n#ifdef TEST\nint main() {}\n#endif"}, "main.c", "main.c twice.c", ""},
		"one name in two namespaces": {files{
			"main.cpp": "int main() { a::f(); b::f(); }", "a.cpp": "namespace a { void f() {} }", "b.cpp": "namespace b { void f() {} }", "b_old.cpp": "void f(int) {",
		}, "main.cpp", "a.cpp b.cpp main.cpp", ""},
		"two helpers": {files{"main.c": cMain, "fast.c": cTwice, "slow.c": cTwice + " "}, "main.c", "fast.c main.c", "fast.c was built, and not slow.c"},
		"two mains":   {files{"a/main.c": "int main() {}", "b/main.c": "int main() { }"}, "main.c", "a/main.c", "a/main.c was taken for the main file, and not b/main.c"},
		"Java packages": {files{
			"src/app/lab1.java": javaMain, "src/util/Twice.java": "package util; public class Twice {}", "src/util/Twice (1).java": "package util; public class Twice { }",
			"src/test/TwiceTest.java": "import org.junit.Test;\nclass TwiceTest {}", "out/production/util/Twice.java": "package util; public class Twice { }",
		}, "Main.java", "src/app/Main.java src/util/Twice.java", ""},
		"Python packages": {files{
			"main.py": "from shapes import (\n area)", "shapes/__init__.py": "", "shapes/area.py": "", "main copy.py": "(", "test_area.py": "import pytest",
			"venv/bin/activate_this.py": "", "venv/lib/python3.11/site-packages/area.py": "", "venv/lib/python3.11/site-packages/x.c": cMain,
		}, "main.py", "main.py shapes/__init__.py shapes/area.py", ""},
		"two scripts":   {files{"a.py": "print(1)", "b.py": "print(2)"}, "", "a.py b.py", "a.py was taken for the main file, and not b.py"},
		"two languages": {files{"a.c": "int main() {}", "a.py": "print(2)"}, "a.c", "a.c", "without a.py"},
	} {
		for _, programs := range [][]string{nil, strings.Fields(c.main)} {
			choice := choose(c.work, programs...)
			got, doubts := strings.Join(choice.Programs[0].Sources, " "), strings.Join(choice.Doubts, "; ")
			if got != c.sources || !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
				t.Errorf("%s, for %q: built %q, with doubts %q", name, programs, got, doubts)
			}
		}
	}
}

func TestANamedProgramLeavesOutWhatItDoesNotUse(t *testing.T) {
	for main, work := range map[string]files{
		"main.c":    {"main.c": "int main() { int i; }", "scratch.c": "int i; void f() { oops }"},
		"main.py":   {"main.py": "import sys\nprint('scratch')", "scratch.py": "(", "week1/sys.py": "("},
		"Main.java": {"Main.java": "class Main { Node n; } class Node {}", "Other.java": "class Other {} class Node {}"},
	} {
		if got := slices.Collect(maps.Keys(choose(work, main).Texts)); !slices.Equal(got, []string{main}) {
			t.Errorf("%s: %q", main, got)
		}
	}
}

func TestSourcesAreDecodedAsTheirLanguageNeeds(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("// é")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"a.c", wide, "// é"}, {"a.java", wide, "// é"}, {"a.php", "\uFEFF<?php", "<?php"},
		{"a.c", "// \xe9", "// \xe9"}, {"a.java", "// \xe9", "// \uFFFD"}, {"a.py", "# \xe9", "# \uFFFD"},
		{"a.py", "# coding: latin-1\n'\xe9'", "# coding: latin-1\n'\xe9'"},
	} {
		if got := string(choose(files{c[0]: c[1]}).Texts[c[0]]); got != c[2] {
			t.Errorf("%s: %q became %q", c[0], c[1], got)
		}
	}
}

func TestAnInstructorsScriptStartsTheProgramOnlyIfItIsADriver(t *testing.T) {
	for given, main := range map[string]string{"limit = 1": "mine.py", "import mine": "given.py"} {
		recipe := event.Recipe{Languages: labpolicy.Languages()}
		choice := sources.Choose(recipe, map[string][]byte{"mine.py": []byte("print(1)")}, map[string][]byte{"given.py": []byte(given)})
		if got := choice.Programs[0].File; got != main {
			t.Errorf("with %q, the program starts at %s", given, got)
		}
	}
}

func TestAPascalUnitStartsNoProgram(t *testing.T) {
	choice := choose(files{"greet.pp": "{ Greets. }\nunit greet;", "test-greet.pas": "program p; uses greet;"})
	if got := choice.Programs[0].File; got != "test-greet.pas" {
		t.Errorf("the program starts at %s", got)
	}
}
