package auditlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/scoreline/scoreline/internal/format/text"
)

// maxLineBytes bounds one line. The longest real ones, undelivered broadcasts,
// take a few MiB.
const maxLineBytes = 16 << 20

// excerptBytes is how much is kept of a line that is refused unread.
const excerptBytes = 1 << 10

var (
	errLineTooLong = fmt.Errorf("the line is longer than the limit of %d MiB", maxLineBytes>>20)
	errFileCutOff  = errors.New("the compressed file is cut off here")
)

// eachLine visits the lines of a log that are not blank, without their ends. A
// line that could not be read whole comes with a fault, and only its start.
func eachLine(r io.Reader, visit func(number int, line []byte, fault error) error) error {
	plain, err := decompress(bufio.NewReader(r))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return visit(1, nil, errFileCutOff)
	}
	if err != nil {
		return err
	}
	defer plain.Close() //nolint:errcheck // it repeats what Read has reported
	lines := bufio.NewReaderSize(text.Reader(plain), 1<<16)
	var buffer []byte
	for number := 1; ; number++ {
		var tooLong bool
		buffer, tooLong, err = readLine(lines, buffer[:0])
		// Files that were joined keep their byte-order marks.
		line := bytes.TrimSpace(text.TrimMark(buffer))
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return visit(number, line[:min(len(line), excerptBytes)], errFileCutOff)
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("line %d: %w", number, err)
		}
		var fault error
		if tooLong || len(line) > maxLineBytes {
			line, fault = line[:min(len(line), excerptBytes)], errLineTooLong
		}
		if len(line) > 0 || fault != nil {
			if err := visit(number, line, fault); err != nil {
				return err
			}
		}
		if err != nil {
			return nil //nolint:nilerr // the end of the file
		}
	}
}

// readLine appends the next line to buffer, and passes over what lies beyond the limit.
func readLine(r *bufio.Reader, buffer []byte) (line []byte, tooLong bool, err error) {
	for {
		piece, err := r.ReadSlice('\n')
		if tooLong = tooLong || len(buffer)+len(piece) > maxLineBytes+len("\r\n"); !tooLong {
			buffer = append(buffer, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return buffer, tooLong, err
		}
	}
}

// decompress goes by content, since standard input has no name.
func decompress(r *bufio.Reader) (io.ReadCloser, error) {
	magic, _ := r.Peek(4) // a failure shows again at the first Read
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(r)
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}),
		bytes.Equal(magic, []byte{0x50, 0x2a, 0x4d, 0x18}): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(r)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}
