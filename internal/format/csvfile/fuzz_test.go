package csvfile_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"github.com/scoreline/scoreline/internal/format/csvfile"
)

func FuzzReadsAlikeInAnyPieces(f *testing.F) {
	for _, text := range []string{
		"id,label\n1,0\n2,1\n", "\uFEFFMarks\r\nLabel;ID\r\n\"a\r\nb\";1\r\n", "id\tlabel\r1\t\"x\rlabel\tid\r0\t2",
		"\xff\xfei\x00d\x00|\x00l\x00a\x00b\x00e\x00l\x00\n\x001\x00|\x000\x00",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		transcript := func(r io.Reader) (rows []string) {
			last := 1
			err := csvfile.Read("f", r, []string{"id", "label"}, func(row csvfile.Row) error {
				if row.Line <= last {
					t.Errorf("line %d comes after line %d", row.Line, last)
				}
				last, rows = row.Line, append(rows, fmt.Sprintf("%d %q %q %v", row.Line, row.Get("id"), row.Get("label"), row.Err))
				return nil
			})
			return append(rows, fmt.Sprint(err))
		}
		if whole, pieces := transcript(strings.NewReader(text)), transcript(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(whole, pieces) {
			t.Errorf("whole: %q\nbyte by byte: %q", whole, pieces)
		}
	})
}

func FuzzCellsComeBack(f *testing.F) {
	f.Add("O'Neil, \"Ann\"\nZoë", uint8(0))
	f.Add("a;b\tc|d", uint8(2))
	f.Fuzz(func(t *testing.T, cell string, separator uint8) {
		if !utf8.ValidString(cell) || strings.ContainsFunc(cell, func(r rune) bool { return r == '\uFEFF' || r != '\n' && r != '\t' && unicode.IsControl(r) }) {
			return
		}
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma = rune(",;\t|"[separator%4])
		if err := writer.WriteAll([][]string{{"id", "label"}, {"1", cell}, {"2", "last"}}); err != nil {
			t.Fatal(err)
		}
		var got []string
		err := csvfile.Read("f", strings.NewReader(text.String()), []string{"id", "label"}, func(row csvfile.Row) error {
			got = append(got, row.Get("label"))
			return row.Err
		})
		if err != nil || !slices.Equal(got, []string{strings.TrimSpace(cell), "last"}) {
			t.Errorf("%q reads as %q, %v", text.String(), got, err)
		}
	})
}
