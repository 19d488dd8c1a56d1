package csvfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
)

// maxRecordBytes bounds the memory that one unclosed quote can claim.
const maxRecordBytes = 64 << 20

var (
	// errEndOfTable is not io.EOF, which a failing source's error might wrap.
	errEndOfTable = errors.New("end of table")
	errTooLong    = fmt.Errorf("the record is longer than %d MiB; look for a quote that is never closed",
		maxRecordBytes>>20)
)

// recordReader splits text into records of bounded size and tells their lines.
type recordReader struct {
	name       string
	source     *boundedReader
	csv        *csv.Reader
	linesAbove int // lines of the file that precede the source
	line       int // where the latest record starts
}

func newRecordReader(name string, text io.Reader, start headerPlace) *recordReader {
	source := &boundedReader{r: text}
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
	r.source.limit = r.csv.InputOffset() + maxRecordBytes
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

// boundedReader refuses to read past a limit that its owner moves. It keeps its
// failure, which encoding/csv would hide behind a syntax error in the cut line.
type boundedReader struct {
	r             io.Reader
	offset, limit int64
	err           error
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if b.offset >= b.limit {
		b.err = errTooLong
		return 0, b.err
	}
	n, err := b.r.Read(p[:min(int64(len(p)), b.limit-b.offset)])
	b.offset += int64(n)
	if err != io.EOF {
		b.err = err
	}
	return n, err
}
