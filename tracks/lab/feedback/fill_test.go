package feedback_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/feedback"
	"github.com/scoreline/scoreline/tracks/lab/read/classlist"
)

// filling has u1 with two thirds, u2 with nothing handed in, u3 provisional, and u4 and u5, who are namesakes.
func filling() feedback.Filling {
	f := feedback.Filling{Name: "lab1", Labs: []string{"lab1", "lab2"}, Students: map[string]event.Student{}, Tasks: make([]schemas.TaskResults, 1)}
	for i, score := range []float64{200.0 / 3, 0, 10, 100, 50} {
		id, name := fmt.Sprint("u", i+1), []string{"Inés Varga", "Wen Halloran", "Tomas Oyelaran", "Alex Ng", "Alex Ng"}[i]
		f.Students[id] = event.Student{Name: name, Email: id + "@example.edu"}
		f.Entries = append(f.Entries, schemas.Standing{Entrant: id, Score: &score, Provisional: id == "u3", Labels: map[string]string{"name": name}})
		if id != "u2" {
			f.Tasks[0].Sheets = append(f.Tasks[0].Sheets, schemas.Sheet{Entrant: id, Submissions: []schemas.Submission{{Verdict: event.Failed}}})
		}
	}
	return f
}

func fillIn(t *testing.T, f feedback.Filling, content string) (feedback.Filled, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "sheet.csv")
	want.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	sheet, err := classlist.Open(file)
	want.NoError(t, err)
	return f.Into(sheet)
}

// change marks a cell of a sheet as <before|after>.
var change = regexp.MustCompile(`<([^<>|]*)\|([^<>|]*)>`)

func TestOnlyTheGradesChangeInAnyEncodingAndWithAnyLineEnds(t *testing.T) {
	for sheet, warning := range map[string]string{
		"Identifier,Full name,Email address,Grade,Maximum Grade,Grade can be changed,Feedback comments\n" +
			"Participant 1,\"Inés Varga\",u1@example.edu,<|\"13,33\">,\"20,00\",Yes,\"two\nlines, \"\"quoted\"\"\"\n\n" +
			"Participant 2,Wen Halloran,u2@example.edu,<|\"0,00\">,\"20,00\",Yes,\nParticipant 4,Alex Ng,u4@example.edu,,\"20,00\",No,": "locks them: \"Alex Ng\"",
		"Student;ID;SIS User ID;Lab 10 (8);Lab 1: sums (7);Current Score\n;;;;Manual Posting;\n    Points Possible;;;5,00;1.000,00;(read only)\n" +
			"Varga, Inés;41;u1;1,00;<2,00|666,67>;3\nHalloran, Wen;42;u2;;7,00;\nO, T;43;u3;;;\nNg, Alex;44;u4;;EX;\nNg, Alex;45;u5<|;;500,00>\nStudent, Test;49;;;;\n": "provisional: \"T O\"",
		"\"Last Name\"\t\"Username\"\t\"Student ID\"\t\"Total [Total Pts: up to 20 Score] |1\"\t\"Sums [Total Pts: 20 Score] |2\"\n" +
			"\"Ng\"\t\"an\"\t\"u5\"\t\"\"\t\"<Needs Grading|10.00>\"\n\"Roe\"\t\"pr\"\t\"u9\"\t\"\"\t\"\"\n": "not clearly a student with a grade: \"Roe\"",
		"Name,Total Score,Max Points\nInés Varga,<|2.00>,3.0\nAlex Ng,,3.0\n":                     "no row is clearly theirs: \"u2\", \"u3\", \"u4\", \"u5\"",
		"github_username,roster_identifier,points_awarded,points_available\nng,u4,<0|10.00>,10\n": "is replaced: \"u4\"",
	} {
		for _, e := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				saved := func(side string) string {
					content, err := e.NewEncoder().String(strings.ReplaceAll(change.ReplaceAllString(sheet, side), "\n", lineEnd))
					want.NoError(t, err)
					return content
				}
				filled, err := fillIn(t, filling(), saved("$1"))
				if err != nil || string(filled.Content) != saved("$2") || !strings.Contains(strings.Join(filled.Warnings, "\n"), warning) {
					t.Fatalf("got  %q, %q, %v\nwant %q, %s", filled.Content, filled.Warnings, err, saved("$2"), warning)
				}
			}
		}
	}
}

func TestNobodyGetsZeroWhileSomeWorkHasNoOwner(t *testing.T) {
	f := filling()
	f.Entries[0].Labels = nil
	const sheet = "SID,Email,Total Score,Max Points\nu2,,,10\n"
	filled, err := fillIn(t, f, sheet)
	want.NoError(t, err)
	want.Equal(t, string(filled.Content), sheet)
}

func TestAnUnclearColumnOrMaximumIsAskedFor(t *testing.T) {
	const (
		canvas = "Student,ID,SIS User ID,Quiz (1),Lab 2 (2)\nPoints Possible,,,10,10\nNg,44,u4,,\n"
		moodle = "First name,ID number,Email address,Assignment: Lab 1 (Real),Course total (Real)\nAlex,u4,,-,-\n"
	)
	for _, c := range []struct {
		sheet, column string
		term          bool
		outOf         float64
		want          string
	}{
		{sheet: canvas, want: `--column; its grade columns are "Quiz (1)", "Lab 2 (2)"`},
		{sheet: canvas, column: "exam", want: `no single column "exam"`},
		{sheet: canvas, column: "quiz", want: "u4,10.00,\n"},
		{sheet: canvas, column: "quiz", outOf: 5, want: "out of 10"},
		{sheet: canvas, term: true, want: `"lab1", "lab2" with --task`},
		{sheet: canvas, term: true, column: "Quiz (1)", want: "u4,10.00,\n"},
		{sheet: canvas, term: true, column: "Lab 2", want: "give --task lab2"},
		{sheet: strings.Replace(canvas, ",10,", ",(read only),", 1), want: "give --task lab2"},
		{sheet: moodle, want: "--out-of"},
		{sheet: moodle, outOf: 5, want: "u4,,5.00,-\n"},
		{sheet: "name,grade\nInés Varga,\nInés Varga,\n", outOf: 5, want: "no row of"},
		{sheet: "id,grade\nu9,\n", want: "no row of"},
	} {
		f := filling()
		f.Column, f.OutOf, f.Term = c.column, c.outOf, c.term
		if c.term {
			f.Name = "term"
		}
		if filled, err := fillIn(t, f, c.sheet); !strings.Contains(fmt.Sprint(string(filled.Content), err), c.want) {
			t.Errorf("%+v gives %q, %v", c, filled.Content, err)
		}
	}
}
