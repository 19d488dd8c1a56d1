package labcheck_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

var (
	exact     = event.Match{Style: event.AutOScan}
	tidied    = event.Match{Style: event.Buildservice}
	squeezed  = event.Match{Style: event.Buildservice, IgnoreWhitespace: true}
	substring = event.Match{Style: event.Buildservice, Substring: true}
	pattern   = event.Match{Style: event.Buildservice, Regex: true}
)

func icpc(flags string) event.Match {
	return event.Match{Style: event.ICPC, Flags: strings.Fields(flags)}
}

func TestCompare(t *testing.T) {
	long := strings.Repeat("é", 100)
	for _, c := range []struct {
		match             event.Match
		want, got, reason string
	}{
		{exact, "\uFEFFa\r\nb\r\n", "a\nb", ""},
		{exact, "a\n", "a\n\n", `line 2: expected the output to end, got ""; only whitespace differs`},
		{exact, "a\nSum", "a\nsum", `line 2: expected "Sum", got "sum"; only letter case differs`},
		{exact, "a\nb", "a", `line 2: expected "b", but the output ended`},
		{exact, "a", "", `expected "a", got no output`},
		{exact, "a", "\x1b[2J", `line 1: expected "a", got "\x1b[2J"`},
		{exact, long + "a", long + "b", `line 1: expected ..."éééééééééé` + `a", got ..."éééééééééé` + `b"`},
		{tidied, `a\nb`, "\n a  \r\n\r\nb\n", ""},
		{tidied, "a\nb", "a\n\n\nc", `line 4: expected "b", got "c"`},
		{tidied, "1", "1.0", `line 1: expected "1", got "1.0"`},
		{tidied, "7", "007", `line 1: expected "7", got "007"`},
		{tidied, "27|27.0", "27.0", ""},
		{tidied, "27|27.0", "8", `line 1: expected "27", got "8" (the first of 2 accepted outputs)`},
		{squeezed, "1 2\n3", "12 3", ""},
		{substring, "b c", "a b c d", ""},
		{substring, "B", "abc", `expected output that contains "B", got "abc"; only letter case differs`},
		{pattern, `(?<!x)([[:digit:]]+) \1$`, "so 12 12\n", ""},
		{pattern, `^\d$`, "x", `expected output that matches the pattern "^\\d$", got "x"`},
		{icpc(""), "Yes 1\n", " yES\n\n1", ""},
		{icpc(""), "1", "1.0", `line 1: expected "1", got "1.0"`},
		{icpc(""), "1", "1\n2", `line 2: expected the output to end, got "2"`},
		{icpc("case_sensitive"), "Yes", "yes", `line 1: expected "Yes", got "yes"; only letter case differs`},
		{icpc("space_change_sensitive"), "a b", "a  b", `line 1: whitespace differs: expected " b", got "  b"`},
		{icpc("float_tolerance 0.01"), "1000 0", "1.005e3 .009", ""},
		{icpc("float_tolerance 1"), "1", "nan", `line 1: expected "1", got "nan"; that is not a finite number`},
		{icpc("float_absolute_tolerance 0.01"), "1000", "1005", `line 1: expected "1000", got "1005"; it is off by 5, and 0.01 is allowed`},
		{icpc("float_relative_tolerance 0.01"), "0", "0.001", `line 1: expected "0", got "0.001"; it is off by 0.001, and 0 is allowed`},
	} {
		var expected [][]byte
		for alternative := range strings.SplitSeq(c.want, "|") {
			expected = append(expected, []byte(alternative))
		}
		if ok, reason, err := labcheck.Compare(c.match, expected, []byte(c.got)); err != nil || reason != c.reason || ok != (reason == "") {
			t.Errorf("%q against %q: %v, %v\n got %s\nwant %s", c.got, c.want, ok, err, reason, c.reason)
		}
	}
}

func TestValidateMatchRefuses(t *testing.T) {
	for _, m := range []event.Match{pattern, {}, icpc("float_tolerance"), icpc("float_tolerance -1"), icpc("float_tolerance x"), icpc("fuzzy")} {
		if labcheck.ValidateMatch(m, [][]byte{[]byte("(")}) == nil {
			t.Errorf("%+v was accepted", m)
		}
	}
}

func TestAnyTextMatchesItselfAndAReasonIsOneShortLine(t *testing.T) {
	text := rapid.StringOf(rapid.SampledFrom([]rune("aA1. \t\r\né\x00\uFEFF")))
	matches := rapid.SampledFrom([]event.Match{exact, tidied, squeezed, substring, icpc("space_change_sensitive"), icpc("float_tolerance 0")})
	rapid.Check(t, func(t *rapid.T) {
		m, want, got := matches.Draw(t, "match"), []byte(text.Draw(t, "want")), text.Draw(t, "got")
		if ok, reason, _ := labcheck.Compare(m, [][]byte{want}, want); !ok {
			t.Fatal(reason)
		}
		if ok, reason, _ := labcheck.Compare(m, [][]byte{want}, []byte(got)); ok != (reason == "") || len(reason) > 600 || strings.ContainsAny(reason, "\r\n") {
			t.Fatal(ok, reason)
		}
	})
}

func TestAPolicysOwnWayToCompare(t *testing.T) {
	ways := []event.Comparison{{By: event.Exactly}, {By: event.ByLines}, {By: event.ByTokens}, {By: event.ByTokens, Tolerance: new(1e-6)}}
	for got, accepting := range map[string]int{ // how many of the last ways accept it
		"Mean 2.5\r\n1e9":          4,
		"Mean 2.5 \t\n1e9\n\n \n":  3,
		"Mean 2.5\n\n1e9\n":        2,
		" Mean  2.5 1e9":           2,
		"Mean 2.5000001 999999999": 1,
		"Mean 2.50001 1e9":         0,
		"Mean nan 1e9":             0,
		"mean 2.5\n1e9\n":          0,
		"Mean 2.5\n":               0,
	} {
		for i, way := range ways {
			for _, style := range []string{event.AutOScan, event.Buildservice, event.ICPC} {
				ok, reason, err := labcheck.Compare(event.Match{Style: style, Compare: way}, [][]byte{[]byte("Mean 2.5\n1e9\n")}, []byte(got))
				if err != nil || ok != (i >= len(ways)-accepting) {
					t.Errorf("%q by way %d in %s: %t, %s, %v", got, i, style, ok, reason, err)
				}
			}
		}
	}
}
