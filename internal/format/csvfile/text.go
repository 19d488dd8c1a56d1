package csvfile

import (
	"bytes"
	"io"

	"golang.org/x/text/transform"

	"github.com/scoreline/scoreline/internal/format/text"
)

// plainText returns r as UTF-8 in which every line ends with "\n".
func plainText(r io.Reader) io.Reader {
	return transform.NewReader(text.ReplacingReader(r), lineBreaks{})
}

// lineBreaks turns CRLF and CR into LF, since encoding/csv knows no lone CR. It
// also drops the byte-order mark that concatenating files leaves after a break.
type lineBreaks struct{ transform.NopResetter }

func (lineBreaks) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if nDst == len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		c, width := src[nSrc], 1
		if c == '\r' || c == '\n' {
			rest := src[nSrc:]
			if !atEOF && len(rest) < len("\r\n"+text.Mark) {
				return nDst, nSrc, transform.ErrShortSrc
			}
			if bytes.HasPrefix(rest, []byte("\r\n")) {
				width++
			}
			if bytes.HasPrefix(rest[width:], []byte(text.Mark)) {
				width += len(text.Mark)
			}
			c = '\n'
		}
		dst[nDst] = c
		nDst++
		nSrc += width
	}
	return nDst, nSrc, nil
}
