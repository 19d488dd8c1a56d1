package labcheck_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// checkAnySource reads text as a source, as its own preprocessed form and as a log.
func checkAnySource(t rapid.TB, text, required string) {
	for family, name := range map[string]string{"c": "a.c", "c++": "a.cpp", "java": "a.java", "python": "a.py"} {
		files := sources(name, text)
		for _, hit := range labcheck.Banned(family, []string{"f", "a.f"}, files, [][]byte{[]byte("# 1 \"" + name + "\"\n" + text)}) {
			if hit.Place.File != name || hit.Place.Line < 1 || len(hit.Snippet) > 80 {
				t.Errorf("%s: %+v", family, hit)
			}
		}
		for _, require := range [][]string{nil, {required}} {
			p, err := labcheck.Patch(family, files, "", autotest{Code: text, Require: require})
			if err != nil || (p.Reason == "") == (len(p.Files) == 0) || strings.Contains(p.Reason, "\n") && !strings.Contains(required, "\n") {
				t.Errorf("%s: %+v, %v", family, p, err)
			}
		}
		for _, d := range labcheck.Diagnostics([]byte(text), files) {
			if d.Severity != "error" && d.Severity != "warning" {
				t.Errorf("%+v", d)
			}
		}
		if at := labcheck.CrashPlace([]byte(text), files); at.File != "" && at.File != name && !strings.HasPrefix(at.File, "TEST_CODE") {
			t.Errorf("a crash at %v", at)
		}
	}
}

func FuzzSource(f *testing.F) {
	f.Add("#define G(a, ...) a##__VA_ARGS__\nint f(int a[]) {}\nint main(int n) { G(f,)(1); }", "int f(int *)")
	f.Add("package p; import a.*; class A { void main() { a.f(); } }", "A")
	f.Add("from a import f as g\ndef h(x): f'{g()}'\na.c:1:2: error: x\n#0 f () at a.c:1", "h(y)")
	f.Fuzz(func(t *testing.T, text, required string) { checkAnySource(t, text, required) })
}

func TestBrokenCodeIsNeverAnError(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom(append(strings.Fields(`f a main int class enum package import from def ( ) ( ) { } [ ] < > , ; . :: * = # ## ... f"{`),
		"\n", "\n#define a", "\n#define f(a,", "\n#if 0\n", "\n#endif\n", "int main(", "int f(")), 0, 60)
	rapid.Check(t, func(t *rapid.T) {
		checkAnySource(t, strings.Join(words.Draw(t, "source"), " "), "int f("+strings.Join(words.Draw(t, "parameters"), " "))
	})
}

func TestAMacroThatDoublesFortyTimesEnds(t *testing.T) {
	text := "#define D(x) x x\nint main() { " + strings.Repeat("D(", 40) + ";" + strings.Repeat(")", 40) + " system(0); }\n"
	hits := labcheck.Banned("c", []string{"system"}, sources("a.c", text), [][]byte{[]byte("# 1 \"a.c\"\n" + text)})
	if len(hits) != 1 {
		t.Errorf("got %v", hits)
	}
}
