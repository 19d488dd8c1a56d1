package schemas

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

type sample struct {
	name, schema string
	event        any
}

// samples returns a sealed event of each shape, with every field set.
func samples(t *testing.T) []sample {
	t.Helper()
	fact := &Fact{
		Contest: "final", Track: "lab", Kind: "submission", Task: "lists", Entrant: "Zoë", Time: 1750000000000,
		Slot: "lists/Zoë", Seq: 2, Source: "in.csv:3", Data: []byte(`{ "z": 9007199254740993, "a": [1.50, "\u003c"] }`),
	}
	sheet := &Result{Contest: "final", Sheet: &Sheet{
		Task: "lists", Entrant: "Zoë",
		Score: &TaskScore{
			Points: 2.5, Provisional: true, Figures: map[string]float64{"tiny": 1e-9, "passed": 1},
			Working: []string{"5 x 0.5 = 2.5"}, Waiting: []string{"the memory check"},
		},
		Submissions: []Submission{{
			ID: "s1", Kind: "source", Time: 1750000000000, Verdict: VerdictPending, Points: 2.5, Reason: "1 < 2",
			Details: map[string]string{"b": "2", "a": "1"}, Evidence: []string{"exit 1"},
			Tests: []Test{{Name: "empty", Verdict: "failed", Reason: "wrong output"}},
		}},
	}}
	must(t, errors.Join(fact.Seal(), sheet.Seal()))
	head := &Result{Contest: "final", Head: &Head{Task: "lists", Title: "Linked lists", Sheets: []string{sheet.ID}}}
	must(t, head.Seal())
	standings := &Result{Contest: "final", Standings: &Standings{
		Run: MainRun, Track: "lab", Grader: 1, Offset: 41, Method: "the sum", Rules: map[string]string{"late": "half"},
		Columns: []Column{{Name: "group", Type: ColumnText}, {Name: "passed", Type: ColumnCount}}, Heads: []string{head.ID}, Warnings: []string{"no deadline"},
		Entries: []Standing{
			{Rank: 1, Entrant: "Zoë", Score: new(0.0), Provisional: true, Labels: map[string]string{"group": "A"}, Figures: map[string]float64{"passed": 1}},
			{Entrant: "absent"},
		},
	}}
	failure := &Result{Contest: "final", Standings: &Standings{Run: MainRun, Track: "lab", Grader: 1, Error: "the track panicked"}}
	must(t, errors.Join(standings.Seal(), failure.Seal()))
	leaf := &Result{Contest: "final", Part: &Part{Entries: []Standing{{Entrant: "Zoë", Score: new(2.5)}, {Entrant: "absent"}}}}
	must(t, leaf.Seal())
	branch := &Result{Contest: "final", Part: &Part{Parts: []string{leaf.ID}}}
	must(t, branch.Seal())
	long := &Result{Contest: "final", Standings: &Standings{
		Run: MainRun, Track: "lab", Grader: 1, Offset: 42, Heads: []string{head.ID}, Parts: StandingsParts{Entries: []string{branch.ID}},
	}}
	must(t, long.Seal())
	letter := &DeadLetter{Stage: "dedup", Contest: "final", Source: "a.jsonl:9", Position: "audit/0@8", Reason: "cut off", Excerpt: "{\"a\xff"}
	letter.Seal()
	return []sample{
		{"fact", "fact", fact}, {"sheet", "result", sheet}, {"head", "result", head},
		{"standings", "result", standings}, {"failure", "result", failure}, {"deadletter", "deadletter", letter},
		{"leaf", "result", leaf}, {"branch", "result", branch}, {"long", "result", long},
	}
}

// Logs hold these bytes and ids for ever, so -update leaves the files alone: a
// difference calls for a new FormatVersion.
func TestStoredFormatIsFixed(t *testing.T) {
	for _, sample := range samples(t) {
		t.Run(sample.name, func(t *testing.T) {
			written, err := Marshal(sample.event)
			must(t, err)
			stored, err := os.ReadFile(filepath.Join("testdata", sample.name+".json"))
			if err != nil {
				t.Fatalf("%v; it should hold:\n%s", err, written)
			}
			read := reflect.New(eventTypes[sample.schema].goType).Interface()
			must(t, Unmarshal(stored, read))
			rewritten, err := Marshal(read)
			must(t, err)
			for _, got := range [][]byte{written, rewritten} {
				if diff := cmp.Diff(string(stored), string(got)+"\n"); diff != "" {
					t.Errorf("the format has changed (-stored +now):\n%s", diff)
				}
			}
		})
	}
}

func TestVersionIsJudgedBeforeShape(t *testing.T) {
	for text, newer := range map[string]bool{
		`{"v":3,"contest":"c"}`: true, `{"id":[],"contest":"c","v":3}`: true, `{"v":3}`: false, `{"v":3,"contest":[]}`: false,
		`{"contest":[],"v":1}`: false, `{}`: false, `null`: false, `{`: false,
	} {
		_, factErr := DecodeFact([]byte(text))
		_, resultErr := DecodeResult([]byte(text))
		_, letterErr := DecodeDeadLetter([]byte(text))
		for _, err := range []error{factErr, resultErr, letterErr} {
			if err == nil || errors.Is(err, ErrNewerFormat) != newer {
				t.Errorf("%s: error = %v, want one with newer = %t", text, err, newer)
			}
		}
	}
}

func TestFactIDCoversEverythingButItsSource(t *testing.T) {
	sealed := func(change func(*Fact)) string {
		fact := Fact{Contest: "c", Track: "t", Kind: "k", Task: "ab", Data: []byte("1")}
		change(&fact)
		must(t, fact.Seal())
		return fact.ID
	}
	plain := sealed(func(*Fact) {})
	for i, change := range []func(*Fact){
		func(f *Fact) { f.Contest = "x" }, func(f *Fact) { f.Track = "x" }, func(f *Fact) { f.Kind = "x" },
		func(f *Fact) { f.Task, f.Entrant = "a", "b" }, func(f *Fact) { f.Slot = "x" }, func(f *Fact) { f.Seq = 1 },
		func(f *Fact) { f.Time = 1 }, func(f *Fact) { f.Data = []byte("2") },
	} {
		if sealed(change) == plain {
			t.Errorf("change %d leaves the id as it was", i)
		}
	}
	if sealed(func(f *Fact) { f.Source = "x:1" }) != plain {
		t.Error("the source changes the id")
	}
}

func TestSealNamesTheBadField(t *testing.T) {
	for field, fact := range map[string]Fact{
		"contest": {Track: "t", Kind: "k"},
		"task":    {Contest: "c", Track: "t", Kind: "k", Task: strings.Repeat("x", MaxNameBytes+1)},
		"entrant": {Contest: "c", Track: "t", Kind: "k", Entrant: "a\xff"},
		"data":    {Contest: "c", Track: "t", Kind: "k", Data: []byte("{")},
	} {
		if err := fact.Seal(); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("Seal = %v, want an error about the %s", err, field)
		}
	}
}

func TestDeadLetterIsCutAndTheSameWhereverItWasRead(t *testing.T) {
	a := DeadLetter{Source: "f:1", Position: "audit/0@1", Excerpt: strings.Repeat("€", maxExcerptBytes)}
	b := a
	b.Position = "audit/0@2"
	a.Seal()
	b.Seal()
	if a.ID != b.ID || len(a.Excerpt) > maxExcerptBytes+utf8.UTFMax || !utf8.ValidString(a.Excerpt) {
		t.Errorf("ids %s and %s with %d bytes quoted, want one id and a short valid excerpt", a.ID, b.ID, len(a.Excerpt))
	}
}
