// Package classlist reads tables that have a row for each student, as teachers write
// them and as an LMS exports them, and finds those students on a roster.
package classlist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	maxTableBytes = 64 << 20
	// maxHeadBytes is as far down as package csvfile looks for a header.
	maxHeadBytes = 1 << 20
)

// codeFence ends a table that was pasted from Markdown.
const codeFence = "```"

// Table is a file with a row for each student.
type Table struct {
	File    string
	Content []byte
	// LMS is the one that exports such a table. It is empty for a teacher's own.
	LMS     LMS
	Columns []string
	Rows    []Row
	// PointsPossible is Canvas's row of that name.
	PointsPossible csvfile.Row
	// Staff names the teachers and test students, who are not among the Rows.
	Staff []string

	used map[string]bool
}

// Row is one student's.
type Row struct {
	csvfile.Row
	ID      string
	Student event.Student
}

// Open reads a table. Since a row that is left out would change a grade, any fault refuses the file.
func Open(file string) (*Table, error) {
	content, err := readFile(file)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) {
		return nil, fmt.Errorf(`%s is a workbook or a zip; export or save the table as "CSV UTF-8"`, file)
	}
	decoded, err := text.DecodeValid(content)
	if err != nil {
		return nil, fmt.Errorf(`%s:%d: the encoding is not UTF-8, nor UTF-16 with a byte-order mark; save the file as "CSV UTF-8"`,
			file, bytes.Count(decoded, []byte("\n"))+1)
	}
	key := keyColumn(decoded)
	if key == "" {
		return nil, fmt.Errorf("%s needs a header with one of the columns %s; an LMS's export must have English headings",
			file, strings.Join(ownKeys, ", "))
	}
	t := &Table{File: file, Content: content, used: map[string]bool{}}
	err = csvfile.Read(file, bytes.NewReader(decoded), []string{key}, func(row csvfile.Row) error {
		if row.At(0) == codeFence || slices.ContainsFunc(ownKeys, func(name string) bool { return row.Get(name) == codeFence }) {
			return nil
		}
		if row.Err != nil {
			return t.At(row, row.Err)
		}
		if t.Columns == nil {
			t.Columns, t.LMS = row.Columns(), recognise(row)
		}
		return t.At(row, t.add(row, key))
	})
	if err == nil && len(t.Rows) == 0 {
		err = fmt.Errorf("%s has a header but no rows of students", file)
	}
	if err != nil {
		return nil, err
	}
	return t, t.separateNamesakes()
}

func readFile(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s is past the limit of %d MiB", file, maxTableBytes>>20)
	if info, err := f.Stat(); err == nil && info.Size() > maxTableBytes {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(f, maxTableBytes+1))
	if len(content) > maxTableBytes {
		return nil, tooLarge
	}
	return content, err
}

var errEnough = errors.New("the first row is enough")

// keyColumn returns the most telling column that the header has. A line that only looks
// like a header, as a row whose role is "Student" does, gives way to a better one above it.
func keyColumn(content []byte) (key string) {
	bestLine, bestKnown, letters := 0, 0, Plain(string(content[:min(len(content), maxHeadBytes)]))
	for _, column := range slices.Concat(ownKeys, exportKeys) {
		if !strings.Contains(letters, Plain(column)) {
			continue
		}
		line, known := math.MaxInt, 0
		err := csvfile.Read("", bytes.NewReader(content), []string{column}, func(row csvfile.Row) error {
			line = row.Line
			for _, name := range slices.Concat(ownKeys, exportKeys, []string{"role", "roles"}) {
				if row.Has(name) {
					known++
				}
			}
			return errEnough
		})
		if found := err == nil || errors.Is(err, errEnough); found && (key == "" || line < bestLine && known > bestKnown) {
			key, bestLine, bestKnown = column, line, known
		}
	}
	return key
}

// At puts a row's file and line before an error, if there is one.
func (t *Table) At(row csvfile.Row, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %w", t.File, row.Line, err)
}

// Cell returns the first of a row's cells in those columns that is not empty. Its column then counts as used.
func (t *Table) Cell(row csvfile.Row, columns ...string) string {
	_, value := t.Find(row, columns...)
	return value
}

// Find is Cell, and names the column too.
func (t *Table) Find(row csvfile.Row, columns ...string) (column, value string) {
	for _, column := range columns {
		if value := row.Get(column); value != "" {
			t.used[Plain(column)] = true
			return column, norm.NFC.String(value)
		}
	}
	return "", ""
}

// Unused lists the columns that hold something, and that nothing was taken from.
func (t *Table) Unused() []string {
	var unused []string
	seen := map[string]bool{}
	for _, row := range t.Rows {
		for i, column := range row.Columns() {
			if row.At(i) != "" && !seen[column] {
				seen[column] = true
				if !t.used[Plain(column)] {
					unused = append(unused, column)
				}
			}
		}
	}
	return unused
}

// List quotes names for a message.
func List(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
