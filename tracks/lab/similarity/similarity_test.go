package similarity

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/bench/classgen"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

func single(entrant, path, text string) Submission {
	return Submission{Entrant: entrant, Files: []File{{path, text}}}
}

// class has n students who each add their own work to what they were given.
func class(extension string, seed, n uint64, given classgen.Program) (all []Submission) {
	for i := range n {
		all = append(all, single(fmt.Sprintf("s%02d", i), "a."+extension, append(classgen.New(seed+i, 4), given...).Text(extension, i)))
	}
	return all
}

func ranked(t *testing.T, all []Submission, starter ...File) []Pair {
	t.Helper()
	pairs, _, err := NewIndex(all, starter).Pairs(t.Context(), 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	return pairs
}

func (p Pair) String() string {
	return fmt.Sprintf("%s,%s=%.2f", p.A.Entrant, p.B.Entrant, p.Similarity)
}

func inEachLanguage(t *testing.T, test func(t *testing.T, extension string)) {
	for _, extension := range classgen.Extensions {
		t.Run(extension, func(t *testing.T) { test(t, extension) })
	}
}

func TestTheExampleCopiesRankFirst(t *testing.T) {
	for _, dir := range []string{"../../../examples/lab", "../../../../shared/cases/c-lab"} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			paths, _ := filepath.Glob(dir + "/submissions/*/*.c")
			if len(paths) == 0 && strings.Contains(dir, "shared") {
				t.Skip("this test needs", dir)
			}
			var all []Submission
			for _, path := range paths {
				text, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				all = append(all, single(filepath.Base(filepath.Dir(path)), "a.c", string(text)))
			}
			top := ranked(t, all)[:5]
			t.Log(top)
			if top[0].String() != "s02,s11=1.00" || !strings.HasPrefix(top[1].String(), "s01,s12") || top[1].Similarity < 0.8 || top[2].Similarity > 0.5 {
				t.Error("the two copies do not stand out")
			}
		})
	}
}

func TestDisguisedCopiesStandOut(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, extension string) {
		for seed := uint64(0); seed < 2000; seed += 100 {
			copied := single("thief", "b."+extension, classgen.New(seed, 4).Disguise(seed).Text(extension, 99))
			pairs := ranked(t, append(class(extension, seed, 20, nil), copied))
			if !strings.HasPrefix(pairs[0].String(), "s00,thief") || pairs[0].Similarity < 0.8 || pairs[1].Similarity > 0.3 {
				t.Errorf("seed %d: %v", seed, pairs[:3])
			}
			if pair := ranked(t, append(class(extension, seed, 1, nil), copied))[0]; pair.Similarity < 0.8 {
				t.Errorf("seed %d, class of two: %v", seed, pair)
			}
		}
	})
}

func TestARingIsFoundAmongBoilerplateAndTinyFiles(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, extension string) {
		boilerplate := classgen.New(500, 12)
		all := class(extension, 0, 20, boilerplate)
		for i := range uint64(10) {
			ring := append(classgen.New(77, 4).Disguise(i), boilerplate...)
			all = append(all, single(fmt.Sprint("ring", i), "a."+extension, ring.Text(extension, i)))
		}
		for i := range 4 {
			all = append(all, single(fmt.Sprint("tiny", i), "a.c", `int main(int n, char **v) { printf("%d", n); return 0; }`))
		}
		pairs := ranked(t, all)
		t.Log(pairs[44], pairs[45])
		if i := slices.IndexFunc(pairs, func(p Pair) bool { return !strings.HasPrefix(p.B.Entrant, "ring") }); i != 45 || pairs[i].Similarity > 0.25 {
			t.Errorf("%v is at %d, and the ring has 45 pairs", pairs[i], i)
		}
	})
}

func TestStarterCodeIsLeftOut(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, extension string) {
		given := classgen.New(500, 12)
		starter := File{"given." + extension, given.Text(extension, 7)}
		all := class(extension, 0, 2, given)
		if pair := ranked(t, all)[0]; pair.Similarity < 0.6 {
			t.Errorf("without naming the starter: %v", pair)
		}
		all = append(all, Submission{Entrant: "idle", Files: []File{starter}})
		if pairs := ranked(t, all, starter); len(pairs) != 1 || pairs[0].Similarity > 0.2 {
			t.Errorf("with it: %v", pairs)
		}
	})
}

func TestIdenticalWorkScoresOneHoweverCommonOrSplit(t *testing.T) {
	p := classgen.New(1, 4)
	all := []Submission{{Entrant: "split", Files: []File{{"x.py", p[2:].Text("py", 1)}, {"y.py", p[:2].Text("py", 2)}}}}
	for i := range 20 {
		all = append(all, single(fmt.Sprint(i), "a.py", "\uFEFF"+strings.ReplaceAll(p.Text("py", 3), "\n", "\r\n")))
	}
	if pairs := ranked(t, all); len(pairs) != 210 || pairs[209].Similarity != 1 {
		t.Errorf("%d pairs, down to %v", len(pairs), pairs[len(pairs)-1])
	}
}

func TestTopIsTheHeadOfTheWholeList(t *testing.T) {
	all := class("c", 0, 40, nil)
	for i := range all[:10] {
		all[i].Cohort = "old/"
	}
	top, total, err := NewIndex(all, nil).Pairs(t.Context(), 0, 7)
	if want := ranked(t, all); err != nil || total != 30*29/2+30*10 || !slices.Equal(top, want[:7]) {
		t.Errorf("got %v of %d (%v), want %v", top, total, err, want[:7])
	}
}

const gcd = `int gcd(int a, int b) {
  while (b != 0) {
    int t = a % b;
    a = b;
    b = t;
  }
  return a < 0 ? -a : a;
}`

const hiddenGCD = `void hello(void) { puts("hello"); }
long f(long x, long y) { int pad = 0;
  while (y != 0) { long r = x % y; pad++; x = y; y = r; }
  return x < 0 ? -x : x; }`

func TestSpansNameBothPlaces(t *testing.T) {
	index := NewIndex([]Submission{single("a", "a.c", gcd), single("b", "b.c", hiddenGCD)}, nil)
	pair, _ := index.Pair("a", "b")
	if got, want := index.Spans(pair), []Span{{Place{"a.c", 1, 1, 7, 23}, Place{"b.c", 2, 1, 4, 23}}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPatternsAreFoundInsideLargerFiles(t *testing.T) {
	patterns := []event.Pattern{{ID: "gcd", Code: gcd}, {ID: "guard", Code: "if (p == NULL) {\n perror(\"malloc\");\n exit(1);\n}"}}
	other := classgen.New(1, 6).Text("c", 1)
	files := []File{{"a.c", other}, {"b.c", hiddenGCD + "\n" + other}}
	got := NewDictionary(patterns, nil).Match(files)
	if got[0].Score != 1 || !slices.Equal(got[0].Places, []Place{{"b.c", 2, 1, 4, 23}}) || got[1].Flagged() {
		t.Errorf("got %+v", got)
	}
	if got := NewDictionary(patterns, nil).Match(files[:1]); got[0].Flagged() {
		t.Errorf("in unrelated code: %+v", got)
	}
	if got := NewDictionary(patterns, []File{{"given.c", gcd}}).Match(files); got[0].Score != 0 {
		t.Errorf("in starter code: %+v", got)
	}
}

func FuzzSpansLieInsideTheirFiles(f *testing.F) {
	f.Add(uint8(0), hiddenGCD)
	f.Add(uint8(3), "def f(a):\n  return g(a, a, '''x\r\ny''')")
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		path := "a." + classgen.Extensions[language%4]
		index := NewIndex([]Submission{single("a", path, text), single("b", path, text)}, nil)
		pair, _ := index.Pair("a", "b")
		lines := 1 + strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
		for _, span := range index.Spans(pair) {
			if span.B.Line < 1 || span.B.EndLine < span.B.Line || span.B.EndLine > lines {
				t.Errorf("%v in %d lines", span, lines)
			}
		}
	})
}
