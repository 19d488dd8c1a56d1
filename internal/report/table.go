// Package report turns results into tables and text. Whatever entrants wrote
// stays text: it cannot steer a terminal or run in a spreadsheet.
package report

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Format is a way to print a Table.
type Format string

// The formats.
const (
	Text Format = "table"
	CSV  Format = "csv"
	JSON Format = "json"
	// Parquet is binary.
	Parquet Format = "parquet"
)

// Table is rows under named columns. A nil cell is empty.
type Table struct {
	Columns []string
	Rows    [][]any
	// Types gives Parquet the type of a column that has no cell to go by. Without one, it is text.
	Types map[string]reflect.Type
}

// AddColumn appends a column under a name that no other has: a task may be called "score".
func (t *Table) AddColumn(name string) {
	for slices.Contains(t.Columns, name) {
		name += "_"
	}
	t.Columns = append(t.Columns, name)
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

// Write prints the table.
func (t Table) Write(w io.Writer, format Format) error {
	out := bufio.NewWriter(w) // its errors stick, so Flush reports any
	switch format {
	case Parquet:
		return t.writeParquet(w)
	case CSV:
		t.writeCSV(out)
	case JSON:
		t.writeJSON(out)
	default:
		t.writeText(out)
	}
	return out.Flush()
}

func (t Table) writeText(out *bufio.Writer) {
	layout := table.NewWriter()
	style := table.StyleLight
	style.Format.Header = text.FormatDefault
	style.Options = table.Options{SeparateHeader: true}
	layout.SetStyle(style)
	layout.SuppressTrailingSpaces()
	header := make(table.Row, len(t.Columns))
	var columns []table.ColumnConfig
	for i, name := range t.Columns {
		header[i] = Line(name)
		if slices.ContainsFunc(t.Rows, func(row []any) bool { return isNumber(row[i]) }) {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	layout.AppendHeader(header)
	layout.SetColumnConfigs(columns)
	for _, row := range t.Rows {
		cells := make(table.Row, len(row))
		for i, cell := range row {
			cells[i] = Line(plain(cell, rounded))
		}
		layout.AppendRow(cells)
	}
	fmt.Fprintln(out, layout.Render())
}

func (t Table) writeCSV(out *bufio.Writer) {
	records := csv.NewWriter(out)
	record := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		record[i] = inert(name)
	}
	_ = records.Write(record)
	for _, row := range t.Rows {
		for i, cell := range row {
			if record[i] = plain(cell, exact); !isNumber(cell) {
				record[i] = inert(record[i])
			}
		}
		_ = records.Write(record)
	}
	records.Flush()
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(cell string) string {
	if start := strings.TrimLeft(cell, " \t\r\n"); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		cell = "'" + cell
	}
	return Lines(cell)
}

func (t Table) writeJSON(out *bufio.Writer) {
	keys := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		keys[i] = asJSON(name)
	}
	fmt.Fprint(out, "[")
	for r, row := range t.Rows {
		members := make([]string, len(row))
		for i, cell := range row {
			members[i] = keys[i] + ": " + asJSON(cell)
		}
		if r > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprint(out, "\n  {", strings.Join(members, ", "), "}")
	}
	if len(t.Rows) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, "]")
}
