package report

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/schemas"
)

func printed(t rapid.TB, table Table, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := table.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNumbersKeepEveryBitAndNineDecimals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Float64Range(-1e15, 1e15).Draw(t, "n")
		text := exact(n)
		back, err := strconv.ParseFloat(text, 64)
		if _, decimals, _ := strings.Cut(text, "."); err != nil || back != n || len(decimals) < 9 {
			t.Fatalf("exact(%v) = %s", n, text)
		}
	})
}

func TestNoFormatCanSteerATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOf(rapid.RuneFrom([]rune("a=\"\x1b\r\u009b\u202e\x7f\x00é"))).Draw(t, "name")
		table := Table{Columns: []string{name}, Rows: [][]any{{name}}}
		for _, format := range []Format{Text, CSV, JSON} {
			if text := printed(t, table, format); strings.ContainsFunc(text, func(r rune) bool {
				return r != '\n' && unicode.IsControl(r) || r == '\u202e'
			}) {
				t.Fatalf("%s: %q", format, text)
			}
		}
		var back []map[string]string
		if err := json.Unmarshal([]byte(printed(t, table, JSON)), &back); err != nil || back[0][name] != name {
			t.Fatalf("JSON gives %q, %v", back, err)
		}
	})
}

func TestCSVGuardsFormulasButNotNegativeNumbers(t *testing.T) {
	table := Table{Columns: []string{"a", "b", "c", "d"}, Rows: [][]any{{"=cmd()", " @x", -1.5, math.NaN()}}}
	if got, want := printed(t, table, CSV), "a,b,c,d\n'=cmd(),' @x,-1.500000000,NaN\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEntrantWithNoScoreHasEmptyCells(t *testing.T) {
	board := Leaderboard(&schemas.Standings{
		Columns: []schemas.Column{{Name: "score", Type: schemas.ColumnCount}},
		Entries: []schemas.Standing{{Rank: 1, Entrant: "a", Score: new(2.0), Figures: map[string]float64{"score": 3}}, {Entrant: "b"}},
	})
	if got, want := printed(t, board, CSV), "rank,entrant,score,provisional,score_\n1,a,2.000000000,false,3\n,b,,false,\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
