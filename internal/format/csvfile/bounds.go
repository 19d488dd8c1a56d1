package csvfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	// maxRecordBytes bounds the memory that one unclosed quote can claim.
	maxRecordBytes = 64 << 20
	// maxCells bounds that of a wide record, as even an empty cell takes 40 bytes.
	maxCells = 100_000
)

var (
	errTooLong = fmt.Errorf("the record is longer than %d MiB; look for a quote that is never closed", maxRecordBytes>>20)
	errTooWide = fmt.Errorf("the record is past the limit of %d cells; look for missing line breaks", maxCells)
)

// boundedReader refuses to read on in a record that is past a limit. It gives no
// more than a line at a time, so that nothing of the next record is read ahead.
// It keeps its failure, which encoding/csv would hide behind a syntax error in the cut line.
type boundedReader struct {
	text      *bufio.Reader
	separator byte
	// record is reset by the owner before each record.
	record extent
	err    error
}

// extent is how much of a record has been read.
type extent struct {
	bytes, separators int
	quoted            bool
	// plain is set once a cell has shown that it is not a quoted one.
	plain bool
}

func (b *boundedReader) Read(p []byte) (int, error) {
	switch {
	case b.record.separators >= maxCells:
		b.err = errTooWide
	case b.record.bytes >= maxRecordBytes:
		b.err = errTooLong
	}
	if b.err != nil {
		return 0, b.err
	}
	if _, err := b.text.Peek(1); err != nil {
		if err != io.EOF { //nolint:errorlint // a wrapped one is the source's failure
			b.err = err
		}
		return 0, err
	}
	piece, _ := b.text.Peek(min(b.text.Buffered(), len(p), maxRecordBytes-b.record.bytes))
	if end := bytes.IndexByte(piece, '\n'); end >= 0 {
		piece = piece[:end+1]
	}
	return b.text.Discard(copy(p, piece[:b.record.add(piece, b.separator)]))
}

// add returns how many bytes it took: all, or up to the separator that is one too many.
func (e *extent) add(piece []byte, separator byte) int {
	for i, c := range piece {
		switch {
		case c == '"' && !e.plain:
			e.quoted = !e.quoted
		case e.quoted:
		case c == separator:
			e.plain = false
			if e.separators++; e.separators == maxCells {
				return i + 1
			}
		case c > ' ' && c < utf8.RuneSelf: // any other may be part of a space before a quote
			e.plain = true
		}
	}
	e.bytes += len(piece)
	return len(piece)
}
