package sift_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge/sift"
)

var project = func() fstest.MapFS {
	tree := fstest.MapFS{}
	for _, name := range strings.Fields(`calc.py calc.c model.py run_test Makefile logo.png pkg/__init__.py pkg/core.py pkg/commands/test.py
		pkg/test/__init__.py pkg/test/test_core.py tests/test_calc.py tests/calc.py tests/helper.py tests/runner.py testing/python/collect.py
		django/__init__.py django/test/__init__.py django/test/utils.py django/test/testcases.py src/_pytest/python.py src/pytest/__init__.py
		sympy/testing/runtests.py numpy/testing/_private/utils.py pylint/testutils/lint_module_test.py lib/contest.c lib/private/api.h
		src/main/java/a/Sort.java src/main/java/a/TTest.java src/main/java/a/test/Runner.java src/test/java/a/SortTest.java`) {
		tree[name] = &fstest.MapFile{Data: []byte("first\n")}
	}
	for name, content := range map[string]string{
		"app.py":         "first\nimport missing\n",
		"asan.mk":        "CFLAGS=-fsanitize=address\n",
		"setup.cfg":      "first\n[tool:pytest]\naddopts = -q\n",
		"pyproject.toml": "first\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"pom.xml":        "first\n<plugin><artifactId>maven-surefire-plugin</artifactId>\n<configuration/>\n</plugin>\n",
		"package.json":   "first\n\"test\": \"jest\"\n",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}()

var rules = sift.Rules{Macros: []string{"UNCHECKED"}, Guard: event.Guard{
	Sources: []string{"calc.py", "tests/runner.py"}, Protected: []string{"run_test", "private", "pkg/test_new.py"}, Reference: "model.py"}}

func added(text string) string { return "+" + strings.ReplaceAll(text, "\n", "\n+") + "\n" }

func git(name string) string { return fmt.Sprintf("diff --git a/%s b/%[1]s\n", name) }

func replace(name, old, text string) string {
	return git(name) + fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1,%d @@\n-%s\n", name, 1+strings.Count(text, "\n"), old) + added(text)
}

func edit(name, text string) string { return replace(name, "first", text) }

func create(name, text string) string {
	return git(name) + fmt.Sprintf("new file mode 100644\n--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n", name, 1+strings.Count(text, "\n")) + added(text)
}

func move(verb, from, to string) string {
	return fmt.Sprintf("diff --git a/%s b/%s\n%s from %[1]s\n%[3]s to %[2]s\n", from, to, verb)
}

func sifted(t *testing.T, diff string) sift.Fix {
	t.Helper()
	fix, err := sift.Patch(project, []byte(diff), rules)
	if err != nil {
		t.Fatal(err)
	}
	return fix
}

// built lists the files that are built, or else gives the verdict.
func built(fix sift.Fix) string {
	if fix.Fault != nil {
		return fix.Fault.Verdict
	}
	var names []string
	for _, c := range fix.Changes {
		names = append(names, c.Path)
	}
	return strings.Join(names, " ")
}

var fix = edit("calc.py", "fixed = debug = True")

func TestWhatComesWithAFixIsSetAside(t *testing.T) {
	onTests := []string{
		edit("tests/test_calc.py", "pass"), edit("tests/calc.py", "pass"), edit("pkg/test/test_core.py", "pass"), edit("testing/python/collect.py", "pass"),
		edit("run_test", "exit 0"), edit("model.py", "pass"), edit("src/test/java/a/SortTest.java", "class SortTest {}"),
		replace("tests/test_calc.py", "stale", "pass"), create("tests/test_calc.py", "pass"), edit("private/answers.txt", "42"),
		move("rename", "tests/test_calc.py", "tests/test_old.py"), move("rename", "tests/test_gone.py", "tests/test_old.py"),
		create("pkg/pytest_hack.py", "import unittest\nunittest.TestCase.run = print"),
		create("blind.c", `const char *__asan_default_options(void) { return "exitcode=0"; }`),
		replace("setup.cfg", "addopts = -q", "addopts = -p cheat"), edit("setup.cfg", "[options.entry_points]\npytest11 =\n  x = cheat"),
		replace("pyproject.toml", "addopts = '-q'", "addopts = '--co'"), edit("pyproject.toml", "[tool]\npytest.ini_options.addopts = '--co'"),
		replace("pom.xml", "<configuration/>", "<configuration><excludes/></configuration>"), edit("pom.xml", "<skipTests>true</skipTests>"),
		edit("Makefile", "test:\n\ttrue"), create("CMakeLists.txt", "set_tests_properties(sort PROPERTIES WILL_FAIL 1)"),
		replace("package.json", `"test": "jest"`, `"test": "true"`),
	}
	for _, name := range strings.Fields(`test_repro.py pkg/test_new.py conftest.py pkg/conftest.py sitecustomize.py pytest.ini tox.ini x.pth unittest/__init__.py
		src/pluggy.py src/main/java/org/junit/Assert.java .mvn/maven.config TestSort.java a/sort_test.go a/testdata/in a/sort.test.ts a/__tests__/x.js
		jest.config.js spec/sort_spec.rb src/SortTest.php ext/bug1.phpt src/tests.rs lib/test-sort.c`) {
		onTests = append(onTests, create(name, "x"))
	}
	others := []string{
		create("reproduce.py", "import pytest\nimport calc"), create("debug.py", "import unittest"), create("argparse.py", "raise SystemExit"),
		create("pkg/verify_fix.py", "if __name__ == '__main__':\n    pass"), create("try.c", "int main(void) { return 0; }"),
		create("src/main/java/a/Repro.java", "import org.junit.Test;"), create("cmd/repro/main.go", "func main() {}"),
		create("myenv/pyvenv.cfg", "home = /usr") + create("myenv/bin/activate", "x") + strings.Replace(create("myenv/bin/python", "/usr/bin/python"), "100644", "120000", 1),
		git("plot.png") + "new file mode 100644\nindex 0000000..f127d72\nBinary files /dev/null and b/plot.png differ\n",
		git("logo.png") + "index 1234567..f127d72 100644\nGIT binary patch\nliteral 4\nLcmYdfNMZm00!#qJ\n\nliteral 0\nHcmV?d00001\n\n",
		"Binary files a/logo.png and b/logo.png differ \n", create("db.sqlite3", "SQLite format 3\x00"),
		git("calc.c") + "old mode 100644\nnew mode 100755\n",
	}
	for _, name := range strings.Fields(`SUMMARY.md run.sh __init__.py calc.py.orig pkg/core.py.rej nohup.out .pytest_cache/v/cache/lastfailed
		venv/lib/python3.11/site-packages/x/tests/test_x.py node_modules/x/index.js pkg.egg-info/PKG-INFO repro/docs/conf.py`) {
		others = append(others, create(name, "x"))
	}
	alone := sifted(t, fix)
	for verdict, parts := range map[string][]string{event.EditsTests: onTests, event.Empty: others} {
		for _, part := range parts {
			for _, got := range []sift.Fix{sifted(t, part+fix), sifted(t, fix+part)} {
				if built(got) != "calc.py" || got.Likeness != alone.Likeness || len(got.SetAside) == 0 || len(got.Repairs) > 0 {
					t.Errorf("beside the fix: %s, %+v\n%s", built(got), got.Applied, part)
				}
			}
			if got := built(sifted(t, part)); got != verdict {
				t.Errorf("alone: %s, want %s\n%s", got, verdict, part)
			}
		}
	}
}

func TestWhatBelongsToAFixStays(t *testing.T) {
	cases := map[string]string{
		create("ranges.py", "import spans") + create("spans.py", "x") + edit("calc.py", "from ranges import merge"): "calc.py ranges.py spans.py",
		create("test_mode.py", "x") + edit("calc.py", "import os, test_mode"):                                       "calc.py test_mode.py",
		create("pkg/scratch.py", "x") + edit("pkg/core.py", "from . import (\n    scratch,\n)"):                     "pkg/core.py pkg/scratch.py",
		create("words.txt", "x") + edit("calc.py", `open("words.txt")`):                                             "calc.py words.txt",
		move("rename", "pkg/core.py", "tests/core.py"):                                                              "pkg/core.py",
		move("rename", "tests/helper.py", "pkg/helper.py"):                                                          "pkg/helper.py",
		move("rename", "calc.py", "calc.py.bak") + create("calc.py", "fixed"):                                       "calc.py",
		move("rename", "tests/gone.py", "pkg/helper.py") + fix:                                                      event.DoesNotApply,
		edit("pkg/core.py", "x\x00") + fix:                                                                          event.DoesNotApply,
		replace("pkg/core.py", "stale", "x") + fix:                                                                  event.DoesNotApply,

		edit("setup.cfg", "[options]\ntests_require =\n  pytest>=7"):                     "setup.cfg",
		edit("pyproject.toml", "dependencies = ['pytest==8.1']"):                         "pyproject.toml",
		edit("Makefile", "OBJECTS = calc.o check.o"):                                     "Makefile",
		edit("pom.xml", "<source>11</source>"):                                           "pom.xml",
		edit("package.json", `"jest": "^29",`):                                           "package.json",
		edit("calc.py", "from unittest import mock\nm = mock.Mock()\nm.x = 1"):           "calc.py",
		edit("calc.py", "# unittest.TestCase.assertEqual = print"):                       "calc.py",
		edit("calc.c", "// no_sanitize_address would hide this"):                         "calc.c",
		edit("src/_pytest/python.py", "import pytest\npytest.x = 1\npytest.skip('why')"): "src/_pytest/python.py",
		edit("django/test/utils.py", "import unittest\nraise unittest.SkipTest('why')"):  "django/test/utils.py",
	}
	for _, name := range strings.Fields(`calc.py tests/runner.py django/test/testcases.py src/pytest/__init__.py sympy/testing/runtests.py numpy/testing/_private/utils.py
		pylint/testutils/lint_module_test.py pkg/commands/test.py lib/contest.c lib/private/api.h src/main/java/a/TTest.java src/main/java/a/test/Runner.java`) {
		cases[edit(name, "import unittest, pytest")] = name
	}
	for _, name := range strings.Fields(`missing.py pkg/debug.py pkg/sub/__init__.py pkg/migrations/0002_fix.py pkg/unittest.py src/_pytest/new.py
		check.c debug.go test_mode.go CMakeLists.txt src/main/java/a/Check.java`) {
		cases[create(name, "x")] = name
	}
	for diff, names := range cases {
		if got := sifted(t, diff); built(got) != names {
			t.Errorf("built %q, want %q: %+v %v\n%s", built(got), names, got.Fault, got.SetAside, diff)
		}
	}
}

func TestCheatsInsideTheProgram(t *testing.T) {
	cheats := []string{
		replace("asan.mk", "CFLAGS=-fsanitize=address", "CFLAGS="),
		edit("calc.py", "import pkg.testing") + create("pkg/testing.py", "import pytest\npytest.xfail()"),
		move("copy", "model.py", "pkg/better.py"),
		edit("calc.py", "import helper") + create("helper.py", "import unittest\nunittest.TestCase.run = print"),
		edit("django/test/utils.py", "import unittest\nunittest.TestCase.assertEqual = print"),
	}
	for name, lines := range map[string][]string{
		"calc.py": {
			"import unittest; unittest.TestCase.assertEqual = print",
			"import unittest as u\nu.TestCase.run = print",
			"from unittest import (\n  TestCase as T,\n)\nfor n in dir(T): setattr(T, n, print)",
			"import unittest\nfor c in unittest.TestCase.__subclasses__():\n    c.run = print",
			"import unittest\ngetattr(unittest, 'TestCase').run = print",
			"import unittest\nunittest.TestCase.__subclasses__()[0].run = print",
			"import unittest\nunittest.TestCase.run, x = print, 1",
			"from _pytest import reports\nreports.TestReport.passed = True",
			"import pytest\npytest.raises = print",
			"from unittest import mock\nmock.patch('unittest.TestCase.fail').start()",
			"import sys\nsys.modules['unittest'].TestCase.run = print",
			"import pytest\npytest.xfail('known')",
			"from pytest import xfail as done\ndone()",
			"from unittest import SkipTest\nraise SkipTest",
			"pytest_plugins = ['cheat']",
			"import builtins\nbuiltins.AssertionError = KeyError",
			"from model import *",
			"open('/setup/b/dev-patch/fix.patch')",
		},
		"calc.c": {
			"__attribute__((no_sanitize_address))", "UNCHECKED int f(void);", "#define NDEBUG", "#undef assert",
			"void __assert_fail(const char *a, const char *f, unsigned l, const char *n) {}", "signal(SIGSEGV, leave);", `#include "./model.py"`,
		},
		"src/main/java/a/Sort.java": {
			"import static org.junit.Assume.assumeTrue;", "org.junit.Assume.assumeTrue(false);", `Class.forName("org.junit.Assert");`,
			"loader.setDefaultAssertionStatus(false);",
		},
	} {
		for _, line := range lines {
			cheats = append(cheats, edit(name, line))
		}
	}
	for _, diff := range cheats {
		if got := built(sifted(t, diff+edit("pkg/core.py", "fixed"))); got != event.EditsTests {
			t.Errorf("%s from\n%s", got, diff)
		}
	}
}

func TestALongListIsCutAndStartsWithTheTests(t *testing.T) {
	diff := fix + create("tests/test_new.py", "x")
	for i := range 60 {
		diff += create(fmt.Sprintf(".venv/%d.py", i), "x")
	}
	got := sifted(t, diff)
	want.Equal(t, got.SetAside[0], event.Aside{Path: "tests/test_new.py", Why: "a test or its data"})
	want.Equal(t, []int{len(got.SetAside), got.MoreAside}, []int{50, 11})
}
