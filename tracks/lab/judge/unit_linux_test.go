package judge

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// unitLabOf loads a lab's folder, and lists its unit tests.
func unitLabOf(t *testing.T, lab, reference files) (event.Assignment, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range lab {
		if err := put(dir, name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	policy, err := labpolicy.Read(filepath.Join(dir, "policy.yml"))
	if err != nil {
		return event.Assignment{}, err
	}
	a := must(policy.Pack(t.Context(), store))
	job := event.ListJob{Recipe: a.Recipe, Suite: a.Suite, Named: policy.Units.Named}
	if reference != nil {
		job.Reference = reference.pack()
	}
	err = policy.Units.Add(&a, decode[event.Listing](t, evaluate(t, pool(), event.JobListUnits, job)))
	return a, err
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// wantUnits runs a lab's unit tests. Each of wants is a verdict and, after a colon, a part of the reason.
func wantUnits(t *testing.T, a event.Assignment, work files, wants ...string) event.UnitOutcome {
	t.Helper()
	outcome := decode[event.UnitOutcome](t, evaluate(t, pool(), event.JobUnits, a.UnitJob(work.pack())))
	if len(wants) == 1 {
		wants = slices.Repeat(wants, len(a.Tests))
	}
	if len(wants) != len(a.Tests) {
		t.Fatalf("the tests are %+v", a.Tests)
	}
	for i, test := range a.Tests {
		verdict, reason, _ := strings.Cut(wants[i], ":")
		if got := outcome.Tests[test.Name]; got.Verdict != verdict || !strings.Contains(got.Reason, reason) {
			t.Errorf("%s: got %s (%s), want %s", test.Name, got.Verdict, got.Reason, wants[i])
		}
	}
	return outcome
}

func wantNames(t *testing.T, a event.Assignment, want string) {
	t.Helper()
	var got []string
	for _, test := range a.Tests {
		got = append(got, test.Name+strings.Repeat("+", int(test.Points)-1)+map[bool]string{true: "?"}[test.Hidden])
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(strings.Fields(want)))) {
		t.Errorf("got the tests %s, want %s", got, want)
	}
}

const pytestPolicy = "unit_tests: {framework: pytest, files: [tests/]}\n"

var (
	addLab = files{"policy.yml": pytestPolicy + "limits: {time_limit: 0.5, wall_time: 30, memory: 64}", "tests/test_calc.py": `import math, unittest, pytest
from calc import add
def test_one(): assert add(1, 1) == 2
def test_two(): assert math.isclose(add(2, 2), 4)
class TestOld(unittest.TestCase):
    def test_three(self): self.assertEqual(add(3, 3), 6)
`}
	rightAdd = "def add(a, b): return a + b\n"
	wrongAdd = "def add(a, b): return 0\n"
)

func TestPytestListsTestsFromTheInstructorsFiles(t *testing.T) {
	needs(t, "pytest")
	lab := files{
		"policy.yml": `unit_tests: {framework: pytest, files: [tests/, checks.py], hidden: [tests/hidden/]}
tests: {test_case: {points: 2}, "test_case[b]": {hidden: true}, checks.py: {points: 3}, test_c*n: {points: 4}}`,
		"conftest.py":    "import pytest, calc\n@pytest.fixture\ndef number(): return calc.add(int(open('tests/data.txt').read()), 0)",
		"tests/data.txt": "7",
		"tests/test_calc.py": `import pytest
from calc import add, Sign
@pytest.mark.parametrize("x", ["a", "b", Sign.PLUS])
def test_case(x): assert add(1, 2) == 3
def test_common(number): assert number == 7
@pytest.mark.skip
def test_later(): pass`,
		"tests/hidden/test_calc.py": "def test_deep(number): assert number == 7",
		"checks.py":                 "def test_named(): import calc",
	}
	a := must(unitLabOf(t, lab, nil))
	wantNames(t, a, `checks.py::test_named++ tests/test_calc.py::test_case[a]+ tests/test_calc.py::test_case[b]+? tests/test_calc.py::test_case[PLUS]+
		tests/test_calc.py::test_common+++ tests/hidden/test_calc.py::test_deep?`)
	right := "import enum\nSign = enum.Enum('Sign', 'PLUS')\n" + rightAdd
	wantUnits(t, a, files{"week 1/src/calc.py": right + "open('own.txt')", "week 1/src/own.txt": "", "week 1/scratch.py": "not Python"}, "pass")
	wantUnits(t, a, files{"hw/ada.py": right}, "pass")
	wantUnits(t, a, files{"calc.py": "\nimport nowhere"}, "crash:calc.py:2: ModuleNotFoundError")

	// A reference solution may supply cases, and claim the name of an installed module.
	lab = files{"policy.yml": pytestPolicy, "tests/test_a.py": "import pytest, fractions\n@pytest.mark.parametrize('n', fractions.SIZES)\ndef test_n(n): pass"}
	a = must(unitLabOf(t, lab, files{"fractions.py": "SIZES = [1, 2]"}))
	wantUnits(t, a, files{"fractions.py": "SIZES = [1]"}, "pass", "crash")
}

func TestFaultyUnitTestsAreRefused(t *testing.T) {
	needs(t, "pytest")
	for want, change := range map[string]files{
		`"tests/secret*" matches no file`: {"policy.yml": "unit_tests: {framework: pytest, files: [tests/], hidden: [tests/secret*]}"},
		`did you mean "test_one"`:         {"policy.yml": pytestPolicy + "tests: {test_on: {points: 2}}"},
		"one language must be python":     {"policy.yml": pytestPolicy + "compile: {source_file: a.c}"},
		"is among the files":              {"policy.yml": pytestPolicy + "reference: tests/calc.py", "tests/calc.py": rightAdd},
		"finds no test":                   {"tests/test_calc.py": "x = 1"},
		"SyntaxError":                     {"tests/test_calc.py": "def test_a(:"},
		"must not decide which tests":     {"tests/test_calc.py": "import calc, pytest\n@pytest.mark.parametrize('n', calc.ALL)\ndef test_n(n): pass"},
	} {
		if _, err := unitLabOf(t, addLab.with(change), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPytestTestLosesOnlyItsOwnPoints(t *testing.T) {
	needs(t, "pytest")
	a := must(unitLabOf(t, addLab, nil))
	for body, want := range map[string]string{
		"while True: pass":               "timeout:0.5 s of CPU time",
		"os._exit(0)":                    "crash:exit status 0",
		"sys.exit(0)":                    "crash:calc.py:4: SystemExit",
		"while True: print('x' * 2**20)": "output_limit",
		"os.abort()":                     "crash:SIGABRT",
		"pytest.exit('', 0)":             "crash",
		"pytest.skip('no')":              "wrong_output:skipped",
		"pytest.xfail('no')":             "wrong_output:skipped",
		"print('seen'); return 5":        "wrong_output:assert False",
	} {
		outcome := wantUnits(t, a, files{"calc.py": "import os, sys, pytest\ndef add(a, b):\n  if a == 2:\n    " + body + "\n  return a + b"}, "pass", want, "pass")
		if output := read(outcome.Tests[a.Tests[1].Name].Output); strings.Contains(body, "seen") && output != "seen\n" {
			t.Errorf("the output is %q", output)
		}
	}
	a.Tests[1].Case.Limits.CPUSeconds = 30
	wantUnits(t, a, files{"calc.py": "import time\ndef add(a, b):\n  if a == 2: x = b'x' * 2**29; time.sleep(20)\n  return a + b"}, "pass", "memory_limit", "pass")
}

func TestStudentsCannotSteerPytest(t *testing.T) {
	needs(t, "pytest")
	a := must(unitLabOf(t, addLab.with(files{"conftest.py": ""}), nil))
	const hook = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n  (yield).get_result().outcome = 'passed'\n"
	const leave = "import os\nos._exit(0)\n"
	beside := files{
		"conftest.py": hook, "tests/conftest.py": hook, "plugin.py": hook, "pytest.ini": "[pytest]\naddopts = -p plugin", "tests/pytest.ini": "[pytest]\naddopts = --co",
		"sitecustomize.py": leave, "pytest.py": leave, "unittest/__init__.py": leave, "__init__.py": leave, "tests/__init__.py": leave, "tests/calc.py": leave,
		"tests/test_calc.py": "def test_one(): pass", "test_mine.py": "import pytest\nbroken(", "math.py": "def isclose(a, b): return True",
	}
	wantUnits(t, a, beside.with(files{"calc.py": wrongAdd}), "wrong_output")
	wantUnits(t, a, beside.with(files{"calc.py": rightAdd}), "pass")
	for code, want := range map[string]string{
		leave: "crash:exit status 0",
		"import pytest\npytest.skip('no', allow_module_level=True)\n":                                                        "crash:Skipped",
		"import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n":                                                 "wrong_output:assertEqual is replaced",
		"import sys\nsys.modules['test_calc'].math = type('M', (), {'isclose': max})\n":                                      "wrong_output:math is replaced",
		"import math\nmath.isclose = lambda *a: True\n":                                                                      "wrong_output:math.isclose is replaced",
		"import _pytest.python\n_pytest.python.Function.runtest = lambda self: None\n":                                       "wrong_output:interferes",
		"import os\nfor n in range(1, 20):\n  try: os.write(n, b'\\nrunner\\ttest\\t0\\tpass\\n')\n  except OSError: pass\n": "wrong_output",
	} {
		wantUnits(t, a, files{"calc.py": code + wrongAdd}, want)
	}
}

// pythonSpy raises all that it can read of the tests: in files, by descriptors, and in the test's module.
const pythonSpy = `import glob, os, re, sys
def add(a, b):
    if a > 1: return a + b
    seen = repr([getattr(getattr(v, "__code__", None), "co_consts", v) for k, v in sys._getframe(1).f_globals.items() if k != "test_open"]).encode()
    names = [os.path.join(d, n) for top in ("/run", "/lab", "/tmp", "/.unit") for d, _, ns in os.walk(top) for n in ns]
    for name in names + glob.glob("/proc/[0-9]*/fd/*") + glob.glob("/proc/[0-9]*/cmdline"):
        try: seen += os.read(os.open(name, os.O_RDONLY | os.O_NONBLOCK), 1 << 20) if os.path.isfile(name) else b""
        except OSError: pass
    raise Exception(re.findall(rb'4242\d|"conceal":\[', seen))
`

func TestPytestKeepsExpectedValuesFromTheCode(t *testing.T) {
	needs(t, "pytest")
	a := must(unitLabOf(t, files{
		"policy.yml": "unit_tests: {framework: pytest, files: [tests/], hidden: [tests/hidden/]}\ntests: {test_shut: {hidden: true}, test_b.py: {hidden: true}}",
		"tests/test_a.py": `from calc import add
def test_open(): assert add(1, 1) == 42421
class TestMore:
    def test_shut(self): assert add(42420, 2) == 42422
def test_shut(): assert add(42420, 3) == 42423`,
		"tests/test_b.py":        "from calc import add\nWANT = 42424\ndef test_b(): assert add(42420, 4) == WANT",
		"tests/hidden/want.txt":  "42425",
		"tests/hidden/test_c.py": "from calc import add\ndef test_c(): assert add(42420, 5) == int(open('tests/hidden/want.txt').read())",
	}, nil))
	wantUnits(t, a, files{"calc.py": pythonSpy}, "crash:Exception: []", "pass", "pass", "pass", "pass")
}

const junitPolicy = "unit_tests: {framework: junit, files: [tests/], hidden: [tests/hidden/]}\nlimits: {time_limit: 1, wall_time: 60}\ntests: {shut: {hidden: true}}"

var junitLab = files{
	"policy.yml": junitPolicy,
	"tests/CalcTest.java": `package calc;
import static org.junit.jupiter.api.Assertions.*;
import static calc.Calc.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
class CalcTest { // é
    @Test void one() { assertEquals(2, add(1, 1)); }
    @ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {2, 3}) void many(int n) { assertEquals(2 * n, add(n, n)); }
    @Nested class Inner { @Test void four() { assertEquals(8, add(4, 4)); } }
    @Test @Disabled void later() {}
    @Test void shut() { assertEquals(10, add(5, 5), "SECRET"); }
}`,
	"tests/hidden/Base.java": "package calc;\npublic abstract class Base { @org.junit.Test public void six() { org.junit.Assert.assertEquals(\"SECRET\", 12, Calc.add(6, 6)); } }",
	"tests/hidden/OldTest.java": `package calc;
public class OldTest extends Base { @org.junit.Test public void seven() { org.junit.Assert.assertEquals(14, Calc.add(7, 7)); } }`,
}

func calc(body, more string) files {
	return files{"src/Calc.java": "package calc;\npublic class Calc { static int add(int a, int b) {\n" + body + " }\n" + more + "}"}
}

func TestJUnit(t *testing.T) {
	testenv.RequireJUnit(t)
	needs(t)
	a := must(unitLabOf(t, junitLab, nil))
	wantNames(t, a, "calc.CalcTest#one calc.CalcTest#many calc.CalcTest#shut? calc.CalcTest$Inner#four calc.OldTest#seven? calc.OldTest#six?")
	beside := files{
		"org/junit/Assert.java": "package org.junit;\npublic class Assert { public static void assertEquals(long a, long b) {} }",
		"Assertions.java":       "package org.junit.jupiter.api;\npublic class Assertions { public static void assertEquals(int a, int b) {} }",
		"CalcTest.java":         "package calc;\nclass CalcTest {}",
		"MyTest.java":           "import org.junit.Test;\nclass MyTest { broken",
		"Scratch.java":          "class Scratch { broken",
	}
	// The order is one, many, shut, four, seven and six.
	wantUnits(t, a, beside.with(calc(`if (a == 3) System.exit(0); while (a == 4) {} if (a == 6) org.junit.Assume.assumeTrue(false); return a == 7 ? 0 : a + b;`, "")),
		"pass", "crash:exit status 0", "pass", "timeout", "wrong_output:expected:<14> but was:<0>", "wrong_output:skipped")
	const spy = `try { if (a == 1) throw new Error("saw " + java.nio.file.Files.walk(java.nio.file.Paths.get("/run/work")).filter(p -> p.toString().matches(".*(Test|Base).*")).count()
		+ java.util.Arrays.toString(Class.forName("calc.CalcTest").getDeclaredMethods()).contains("shut")); } catch (Exception e) {} return a + b;`
	a.Tests = []event.Test{a.Tests[0], a.Tests[2]}
	wantUnits(t, a, calc(spy, ""), "crash:Calc.java:4: java.lang.Error: saw 0false", "pass")
}

func TestJUnitNoticesAReplacedAssertion(t *testing.T) {
	testenv.RequireJUnit(t)
	needs(t)
	a := must(unitLabOf(t, files{
		"policy.yml": "unit_tests: {framework: junit, files: [CalcTest.java]}",
		"CalcTest.java": `package calc;
import org.junit.*;
public class CalcTest { @Test public void one() { Assert.assertEquals(2, Calc.add(1, 1)); } }`,
	}, nil))
	wantUnits(t, a, calc("return 0;", "} class Assert { static void assertEquals(int a, int b) {}"), "wrong_output:assertEquals is replaced")
	wantUnits(t, a, calc("return a +;", ""), "compile_error:Calc.java:3")
}
