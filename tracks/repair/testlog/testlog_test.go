package testlog

import (
	_ "embed"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

//go:embed testdata/formats.txt
var sampleText string

type sample struct {
	log  string
	want Statuses
}

func samples() map[Parser]sample {
	all := map[Parser]sample{}
	parts := strings.Split(strings.NewReplacer("<ESC>", "\x1b", "<SPACE>", " ").Replace(sampleText), "\n#### ")[1:]
	for pair := range slices.Chunk(parts, 2) {
		name, log, _ := strings.Cut(pair[0], "\n")
		want := Statuses{}
		for _, line := range strings.Split(strings.TrimSuffix(pair[1], "\n"), "\n")[1:] {
			status, test, _ := strings.Cut(line, " ")
			want[test] = Status(status)
		}
		all[Parser(name)] = sample{log, want}
	}
	return all
}

func TestEachFormatReadsItsSample(t *testing.T) {
	all := samples()
	for parser := range formats {
		s, ok := all[parser]
		if !ok {
			t.Errorf("%s has no sample", parser)
		}
		for _, lineEnd := range []string{"\n", "\r\n"} {
			if got := parser.Parse(strings.ReplaceAll(s.log, "\n", lineEnd)); !maps.Equal(got, s.want) {
				t.Errorf("%s with %q:\n got %q\nwant %q", parser, lineEnd, got, s.want)
			}
		}
	}
}

func TestRead(t *testing.T) {
	const (
		start = "+ : '" + StartMarker + "'\n"
		end   = "+ : '" + EndMarker + "'\n"
		exit  = ExitMarker + ": "
	)
	for name, c := range map[string]struct {
		log  string
		want Status
		err  error
	}{
		"only what is between the markers": {"FAILED a\n" + start + "PASSED a\n" + end + "FAILED a\n", Passed, nil},
		"output that the marker overtook":  {start + end + "PASSED a\n", Passed, nil},
		"no start":                         {"PASSED a\n" + end, Missing, ErrNotStarted},
		"no end":                           {start + "PASSED a\n", Passed, ErrNotFinished},
		"nothing ran":                      {"PASSED a\n" + start + "Executed 0 of 0\n" + end, Missing, ErrNoTests},
		"only totals":                      {start + "3 specs, 0 failures\n" + end, Missing, nil},
		"an error with no failure":         {start + "PASSED a\n" + end + exit + "1\n", Passed, ErrContradicted},
		"an error with another's failure":  {start + "PASSED a\nFAILED b\n" + end + exit + "1\n", Passed, nil},
		"a forged exit status":             {start + "PASSED a\n" + exit + "0\n" + end + exit + "1\n", Passed, ErrContradicted},
		"a forged end":                     {start + "PASSED a\n" + end + "FAILED a\n" + end, Failed, nil},
		"a run forged in the printed diff": {"+# " + StartMarker + "\rPASSED a\r" + EndMarker + "\n" + start + "FAILED a\n" + end, Failed, nil},
		"a word that is no status":         {start + "FAILED a\nPASSEDX a\n" + end, Failed, nil},
	} {
		if got, err := Pytest.Read(c.log); got["a"] != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got["a"], err, c.want, c.err)
		}
	}
}

func TestGrade(t *testing.T) {
	found := Statuses{
		"passed": Passed, "failed": Failed, "errored": Errored, "skipped": Skipped, "expected": ExpectedFailure,
		"good[a b]": Passed, "good[a c]": ExpectedFailure, "bad[a b]": Passed, "bad[a c]": Failed,
		"part[a b]": Passed, "part[a c]": Skipped, "off[a b]": Skipped, "exact[a": Passed, "exact[ab]": Failed,
	}
	for test, want := range map[string]struct{ failToPass, passToPass, failOnly bool }{
		"passed":   {true, true, true},
		"expected": {true, true, true},
		"skipped":  {false, true, true},
		"failed":   {false, false, false},
		"errored":  {false, false, true},
		"absent":   {false, false, true},
		"pass":     {false, false, true},
		"good[a":   {true, true, true},
		"bad[a":    {false, false, true},
		"part[a":   {false, false, true},
		"off[a":    {false, true, true},
		"exact[a":  {true, true, true},
		"absent[a": {false, false, true},
	} {
		list := []string{test}
		report := Grade(found, list, list, PassAndFail)
		if report.FailToPass[0].OK != want.failToPass || report.PassToPass[0].OK != want.passToPass ||
			report.Resolved() != (want.failToPass && want.passToPass) {
			t.Errorf("%s: got %+v, want %+v", test, report, want)
		}
		if got := Grade(found, list, list, FailOnly).Resolved(); got != want.failOnly {
			t.Errorf("%s, %s: resolved is %t", test, FailOnly, got)
		}
	}
}

func TestFind(t *testing.T) {
	for in, want := range map[Instance]Parser{
		{LogParser: "parse_log_sphinx", Repo: "django/django"}:     "pytest_v2",
		{LogParser: "parse_log_gotest"}:                            "gotest",
		{Repo: "BurntSushi/ripgrep"}:                               "cargo",
		{LogParser: "parse_log_jekyll", ID: "jekyll__jekyll-8761"}: "cucumber",
		{LogParser: "parse_log_jekyll", ID: "jekyll__jekyll-1"}:    "",
		{LogParser: "parse_log_abacus", Repo: "pallets/flask"}:     "",
		{Repo: "shop/cart"}:                                        "",
	} {
		if got, err := Find(in); got != want || (err != nil) != (want == "") {
			t.Errorf("%+v: got %q, %v; want %q", in, got, err, want)
		}
	}
	for parser := range users {
		if formats[parser] == nil {
			t.Errorf("%s has users and no format", parser)
		}
	}
}

func TestFindEvalType(t *testing.T) {
	for _, c := range []struct {
		given, repo string
		want        EvalType
	}{
		{"", "shop/cart", PassAndFail},
		{"", "chartjs/Chart.js", FailOnly},
		{"pass_and_fail", "chartjs/Chart.js", PassAndFail},
		{"lenient", "shop/cart", ""},
	} {
		if got, err := FindEvalType(c.given, c.repo); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestHarnessCommand(t *testing.T) {
	files := []string{"tests/shop/test_cart.py", "tests/shop/prices.json"}
	for _, c := range []struct{ repo, version, want string }{
		{"pallets/flask", "2.3", "pytest -rA tests/shop/test_cart.py"},
		{"django/django", "1.9", "./tests/runtests.py --verbosity 2 shop.test_cart"},
		{"sympy/sympy", "", "bin/test -C --verbose tests/shop/test_cart.py"},
		{"gin-gonic/gin", "", ""},
		{"shop/cart", "", ""},
	} {
		if got, ok := HarnessCommand(c.repo, c.version, files); strings.Join(got.Args, " ") != c.want || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %t", c, got.Args, ok)
		}
	}
}

func TestLongHeadingsAreNotRepeated(t *testing.T) {
	log := strings.Repeat("x", maxSuiteBytes+1) + " (Shop)\n ✔ Adds up\n"
	if got := Parser("phpunit").Parse(log); len(got) != 0 {
		t.Errorf("got %d tests, want none", len(got))
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples() {
		f.Add(s.log)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for parser := range formats {
			found, _ := parser.Read(StartMarker + "\n" + output + "\n" + EndMarker)
			for test, status := range found {
				if !slices.Contains(pytestStatuses, status) {
					t.Fatalf("%s gives %q the status %q", parser, test, status)
				}
				if Grade(found, []string{test}, nil, PassAndFail).Resolved() != status.passes() {
					t.Fatalf("%s: %q is %s, and is graded otherwise", parser, test, status)
				}
			}
		}
	})
}
