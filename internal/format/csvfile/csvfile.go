// Package csvfile reads tables as people really save them: under a title, with
// any common separator or line ending, and with the columns in any order.
package csvfile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Row is one record of a table. It stays valid after the visit returns.
type Row struct {
	// Line is the 1-based line on which the record starts.
	Line int
	// Err says why the record is malformed: broken quoting, more cells than the
	// header, or too few to hold the required columns. It names neither the file
	// nor Line. The cells of such a row cannot be trusted.
	Err error

	header    *header
	cells     []string
	separator rune
}

// Columns are the names in the row's header, as they are written.
func (r Row) Columns() []string {
	if r.header == nil {
		return nil
	}
	return r.header.names
}

// Has reports whether the row's header has the named column.
func (r Row) Has(column string) bool { return indexOf(r.Columns(), column) >= 0 }

// At is Get, by a place in Columns.
func (r Row) At(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[i])
}

// Get returns the row's cell in the named column without surrounding space, or
// "" if the table has no such column or the row no such cell. Of two optional
// columns with one name, the first counts. Line breaks in a cell read as "\n".
func (r Row) Get(column string) string { return r.At(indexOf(r.Columns(), column)) }

// Read calls visit for each record of the table in r, in order, holding one
// record in memory at a time. Errors refer to the table as name.
//
// The header is the first of the first 50 lines that holds every required
// column when split at commas, semicolons, tabs or pipes. Column names match
// whatever their case, spaces, hyphens and underscores. Empty rows are skipped.
// So is a later header, which describes the rows below it, so that files can be
// concatenated even if their columns differ in order. The text is UTF-8 unless
// a byte-order mark says UTF-16.
//
// A malformed record is visited with Row.Err set. Read stops with an error if
// there is no header, a required column occurs twice, a record is longer than
// 64 MiB or 100,000 cells, or r fails. It also stops at an error from visit, and
// returns it as is.
func Read(name string, r io.Reader, required []string, visit func(Row) error) error {
	text := bufio.NewReaderSize(plainText(r), maxHeadBytes)
	head, err := text.Peek(maxHeadBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("read %s: %w", name, err)
	}
	start, err := findHeader(name, head, required)
	if err != nil {
		return err
	}
	if _, err := text.Discard(start.offset); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}

	records := newRecordReader(name, text, start)
	var current *header
	for {
		row, err := records.next()
		switch {
		case errors.Is(err, errEndOfTable):
			return nil
		case err != nil:
			return err
		case row.Err != nil:
		case isBlank(row.cells):
			continue
		case current == nil || current.isFollowedBy(row.cells, required):
			if current, err = newHeader(row.cells, required); err != nil {
				return fmt.Errorf("%s:%d: %w", name, row.Line, err)
			}
			continue
		default:
			row.Err = current.check(row.cells)
		}
		row.header, row.separator = current, start.separator
		if err := visit(row); err != nil {
			return err
		}
	}
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	// A tab counts as space, so trimming would swallow empty cells.
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func isBlank(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}
