package csvfile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
)

// errEndOfTable is not io.EOF, which a failing source's error might wrap.
var errEndOfTable = errors.New("end of table")

// recordReader splits text into records of bounded size and tells their lines.
type recordReader struct {
	name       string
	source     *boundedReader
	csv        *csv.Reader
	linesAbove int // lines of the file that precede the source
	line       int // where the latest record starts
}

func newRecordReader(name string, text *bufio.Reader, start headerPlace) *recordReader {
	source := &boundedReader{text: text, separator: byte(start.separator)}
	return &recordReader{
		name:       name,
		source:     source,
		csv:        newCSVReader(source, start.separator),
		linesAbove: start.line - 1,
	}
}

// next returns the next record, or errEndOfTable. Broken quoting spoils only
// its own record, so it is reported in Row.Err.
func (r *recordReader) next() (Row, error) {
	r.source.record = extent{}
	cells, err := r.csv.Read()

	broken, isBroken := errors.AsType[*csv.ParseError](err)
	switch {
	case isBroken:
		r.line = r.linesAbove + broken.StartLine
	case len(cells) > 0:
		line, _ := r.csv.FieldPos(0)
		r.line = r.linesAbove + line
	}

	switch {
	case r.source.err != nil:
		return Row{}, fmt.Errorf("%s:%d: %w", r.name, r.line, r.source.err)
	case isBroken:
		return Row{Line: r.line, Err: r.describe(broken), cells: cells}, nil
	case err != nil:
		return Row{}, errEndOfTable
	}
	return Row{Line: r.line, cells: cells}, nil
}

// describe says how far a broken record reaches, because an unclosed quote
// takes the rows below it along.
func (r *recordReader) describe(broken *csv.ParseError) error {
	if broken.Line > broken.StartLine {
		return fmt.Errorf("%w, which runs on to line %d", broken.Err, r.linesAbove+broken.Line)
	}
	return fmt.Errorf("%w at byte %d of the line", broken.Err, broken.Column)
}
