package csvfile_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/format/csvfile"
)

// read gives each row as "line id/status/note", or as "line error".
func read(r io.Reader) ([]string, error) {
	var rows []string
	err := csvfile.Read("t.csv", r, []string{"task_id", "status"}, func(row csvfile.Row) error {
		if row.Err != nil {
			rows = append(rows, fmt.Sprintf("%d %v", row.Line, row.Err))
		} else {
			rows = append(rows, fmt.Sprintf("%d %s/%s/%s", row.Line, row.Get("task_id"), row.Get("status"), row.Get("note")))
		}
		return nil
	})
	return rows, err
}

func TestReadsTablesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("task_id\tstatus\r\né\tok\r\n")
	if err != nil {
		t.Fatal(err)
	}
	tests := []struct {
		name, text string
		want       []string
	}{
		{"plain", "task_id,status\na,ok\nb,no\n", []string{"2 a/ok/", "3 b/no/"}},
		{"header alone", "task_id,status", nil},
		{"CRLF", "task_id,status\r\na,ok\r\nb,no", []string{"2 a/ok/", "3 b/no/"}},
		{"CR", "task_id,status\ra,ok\rb,no\r", []string{"2 a/ok/", "3 b/no/"}},
		{"byte-order mark", "\ufeff\"task_id\",status\na,ok\n", []string{"2 a/ok/"}},
		{"UTF-16", utf16, []string{"2 é/ok/"}},
		{"semicolons", "sep=;\ntask_id;status;note\na;ok;1,5\n", []string{"3 a/ok/1,5"}},
		{"tabs and an empty cell", "task_id\tnote\tstatus\na\t\tok\n", []string{"2 a/ok/"}},
		{"pipes", "task_id | status\na | ok\n", []string{"2 a/ok/"}},
		{"title rows", "\"Status, by task\n,,\n\ntask_id,status\na,ok\n", []string{"5 a/ok/"}},
		{"respelled and reordered", "x, STATUS ,Task-ID\n1,ok,a\n", []string{"2 a/ok/"}},
		{"wrapped column name", "\"Task\nID\",status\na,ok\n", []string{"3 a/ok/"}},
		{"space after separators", "task_id, status, note\na , ok, \"x, y\"\n", []string{"2 a/ok/x, y"}},
		{"empty rows", "task_id,status\n\n,,,\n  \na,ok\n", []string{"5 a/ok/"}},
		{"empty cells past the header", "task_id,status\na,ok,,\n", []string{"2 a/ok/"}},
		{"optional cell left off", "task_id,status,note\na,ok\n", []string{"2 a/ok/"}},
		{"a column's name as data", "task_id,status\na,status\n", []string{"2 a/status/"}},
		{"multi-line cell", "task_id,status,note\r\na,ok,\"x\r\n\"\"y\"\"\"\r\nb,no,\r\n", []string{"2 a/ok/x\n\"y\"", "4 b/no/"}},
		{"concatenated", "task_id,status\na,ok\n\ufeff\"task_id\",status\nb,no\n", []string{"2 a/ok/", "4 b/no/"}},
		{"concatenated in another order", "task_id,status\na,ok\nnote,status,task_id\nx,no,b\n", []string{"2 a/ok/", "4 b/no/x"}},
		{"too few cells", "task_id,status\na\nb,no\n", []string{"2 the row has only 1 of the header's 2 cells", "3 b/no/"}},
		{"too many cells", "task_id,status\na,o,k\n", []string{
			"2 the row has 3 cells but the header has 2; quote cells that hold the separator",
		}},
		{"stray quote", "title\ntask_id,status\na\",ok\nb,no\n", []string{
			`3 bare " in non-quoted-field at byte 2 of the line`, "4 b/no/",
		}},
		{"unclosed quote", "title\ntask_id,status\na,\"ok\nb,no\n", []string{
			`3 extraneous or missing " in quoted-field, which runs on to line 4`,
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			for _, r := range []io.Reader{strings.NewReader(tt.text), iotest.OneByteReader(strings.NewReader(tt.text))} {
				if got, err := read(r); err != nil || !slices.Equal(got, tt.want) {
					t.Errorf("rows = %q, %v; want %q", got, err, tt.want)
				}
			}
		})
	}
}

func TestRefusalsNameTheFileLineAndCause(t *testing.T) {
	t.Parallel()
	tests := []struct{ name, text, want string }{
		{"empty", "", "t.csv:1: no header: want the columns task_id, status"},
		{"missing column", "Verdicts\ntask_id;state\na;ok\n", `t.csv:2: no header with all required columns: missing status; found "task_id", "state"`},
		{"no header", "a,ok\nb,no\n", `t.csv:1: no header with all required columns: missing task_id, status; found "a", "ok"`},
		{"header too far down", strings.Repeat("title\n", 50) + "task_id,status\n", "t.csv:1: no header"},
		{"column twice", "\ntask_id,status,Task ID\n", "t.csv:2: the header has task_id twice, as columns 1 and 3"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			if _, err := read(strings.NewReader(tt.text)); err == nil || !strings.HasPrefix(err.Error(), tt.want) {
				t.Errorf("error = %v, want %s", err, tt.want)
			}
		})
	}
}

func TestOneRequiredColumnDoesNotTurnDataIntoAHeader(t *testing.T) {
	t.Parallel()
	var got []string
	err := csvfile.Read("t.csv", strings.NewReader("id;word\n1;id\nid;word\n2;x\n"), []string{"id"}, func(row csvfile.Row) error {
		got = append(got, row.Get("word"))
		return nil
	})
	if want := []string{"id", "x"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("words = %q, %v; want %q", got, err, want)
	}
}

func TestTheLimitIsOnARecordNotOnTheFile(t *testing.T) {
	t.Parallel()
	const rows = 17
	cell := strings.Repeat(strings.Repeat("x", 1023)+"\n", 4<<10) + "end"
	parts := []io.Reader{strings.NewReader("code\n")}
	for range rows {
		parts = append(parts, strings.NewReader(`"`), strings.NewReader(cell), strings.NewReader("\"\n"))
	}
	whole := 0
	err := csvfile.Read("t.csv", io.MultiReader(parts...), []string{"code"}, func(row csvfile.Row) error {
		if row.Get("code") == cell {
			whole++
		}
		return nil
	})
	if err != nil || whole != rows {
		t.Errorf("read %d whole cells of 4 MiB, %v; want %d", whole, err, rows)
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e)+1)), nil
}

func TestAnEndlessRecordIsRefused(t *testing.T) {
	t.Parallel()
	for start, filler := range map[string]endless{"b,": "x", "b,\"": "c,ok\n", "b\",": "x"} {
		_, err := read(io.MultiReader(strings.NewReader("title\ntask_id,status\na,ok\n"+start), filler))
		if want := "t.csv:4: the record is longer than 64 MiB"; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("after %q: error = %v, want %s", start, err, want)
		}
	}
}

func TestFailuresStopTheRead(t *testing.T) {
	t.Parallel()
	failure := errors.New("failure")
	for _, rows := range []int{1, 300_000} {
		table := strings.NewReader("task_id,status\n" + strings.Repeat("a,ok\n", rows))
		if _, err := read(io.MultiReader(table, iotest.ErrReader(failure))); !errors.Is(err, failure) {
			t.Errorf("source failing after %d rows: error = %v, want %v", rows, err, failure)
		}
	}

	visits := 0
	err := csvfile.Read("t.csv", strings.NewReader("id\n1\n2\n"), []string{"id"}, func(csvfile.Row) error {
		visits++
		return failure
	})
	if !errors.Is(err, failure) || visits != 1 {
		t.Errorf("failing visit: error = %v after %d visits, want %v after 1", err, visits, failure)
	}
}

func TestTheLimitOnCells(t *testing.T) {
	t.Parallel()
	const head = "task_id,status\n"
	for _, start := range []string{"", `"a""",`, "\u00a0\"a\n\","} {
		_, err := read(io.MultiReader(strings.NewReader(head+"é\"\n"+start), endless(",")))
		if want := "t.csv:3: the record is past the limit of 100000 cells"; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("after %q: error = %v, want %s", start, err, want)
		}
	}
	widest := "a,ok" + strings.Repeat(",", 99_998) + "\n"
	if _, err := read(strings.NewReader(head + widest + widest + `b,"` + strings.Repeat(",", 200_000) + `"`)); err != nil {
		t.Errorf("rows at the limit, and separators in quotes: %v", err)
	}
}
