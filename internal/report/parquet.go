package report

import (
	"errors"
	"io"
	"reflect"

	"github.com/scoreline/scoreline/internal/format/columnar"
)

// writeParquet writes as text the cells that Parquet has no type for.
func (t Table) writeParquet(out io.Writer) error {
	if len(t.Columns) == 0 {
		return errors.New("the result has no columns, and a Parquet file needs some")
	}
	var named Table
	columns, asText := make([]columnar.Column, len(t.Columns)), make([]bool, len(t.Columns))
	for i, name := range t.Columns {
		named.AddColumn(name)
		columns[i] = columnar.Column{Name: named.Columns[i], Type: t.typeOf(i)}
		if asText[i] = columns[i].Type == nil || !columnar.Holds(columns[i].Type); asText[i] {
			columns[i].Type = reflect.TypeFor[string]()
		}
	}
	return columnar.Write(out, columns, func(w *columnar.Writer) error {
		cells := make([]any, len(columns))
		for _, row := range t.Rows {
			for i, cell := range row {
				if cells[i] = cell; asText[i] && cell != nil {
					cells[i] = plain(cell, exact)
				}
			}
			if err := w.Add(cells...); err != nil {
				return err
			}
		}
		return nil
	})
}

// typeOf returns the one type of a column's cells, or nil if they have several.
func (t Table) typeOf(column int) reflect.Type {
	var found reflect.Type
	for _, row := range t.Rows {
		switch next := reflect.TypeOf(row[column]); {
		case found == nil:
			found = next
		case next != nil && next != found:
			return nil
		}
	}
	if found == nil {
		return t.Types[t.Columns[column]]
	}
	return found
}
