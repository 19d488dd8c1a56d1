package unidiff

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/scoreline/scoreline/internal/format/text"
)

const bom = text.Mark

// line is text and its ending, which lacks "\n" only at the end of a file.
type line struct{ text, eol string }

func (l line) ended() bool { return strings.HasSuffix(l.eol, "\n") }

func splitLines(content string) []line {
	lines := make([]line, 0, strings.Count(content, "\n")+1)
	for whole := range strings.Lines(content) {
		text := strings.TrimRight(whole, "\r\n")
		lines = append(lines, line{text, whole[len(text):]})
	}
	return lines
}

// decode splits a diff into lines that all have an ending.
func decode(raw []byte, repairs *repairs, binaryParts bool) ([]line, error) {
	if bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff")) {
		var err error
		if raw, err = text.Decode(raw); err != nil {
			return nil, reject(1, "the diff is not valid UTF-16: %v", err)
		}
		repairs.add("converted the diff from UTF-16")
	}
	text, marked := strings.CutPrefix(string(raw), bom)
	if marked {
		repairs.add("dropped the diff's byte order mark")
	}
	if strings.TrimSpace(text) == "" {
		return nil, ErrEmpty
	}
	if at := strings.IndexByte(text, 0); at >= 0 && !binaryParts {
		return nil, reject(1+strings.Count(text[:at], "\n"), "the diff holds binary data")
	}
	lines := splitLines(text)
	if last := len(lines) - 1; !lines[last].ended() {
		lines[last].eol = usualEnding(lines)
		repairs.add("added the diff's final newline")
	}
	dedent(lines, repairs)
	return lines, nil
}

// dedent undoes the indentation of a diff that stands in a Markdown list or
// code block. Beside a diff that is not indented, such a one is a quotation.
func dedent(lines []line, repairs *repairs) {
	indent := ""
	for _, l := range lines {
		bare := strings.TrimLeft(l.text, " \t")
		if strings.HasPrefix(bare, "+++ ") || strings.HasPrefix(bare, "diff --git ") || strings.HasPrefix(bare, contextRule) {
			if bare == l.text {
				return
			}
			if indent == "" {
				indent = strings.TrimSuffix(l.text, bare)
			}
		}
	}
	if indent == "" {
		return
	}
	for i := range lines {
		lines[i].text = strings.TrimPrefix(lines[i].text, indent)
	}
	repairs.add("removed the indentation of the whole diff")
}

func usualEnding(lines []line) string {
	lead := 0
	for _, l := range lines {
		switch l.eol {
		case "\r\n":
			lead++
		case "\n":
			lead--
		}
	}
	if lead > 0 {
		return "\r\n"
	}
	return "\n"
}

// loosen gives the same result for lines that differ only in indentation, in
// the width of their gaps, or in being Latin-1 rather than UTF-8.
func loosen(text string) string {
	text = strings.TrimPrefix(text, bom)
	if !utf8.ValidString(text) {
		runes := make([]rune, len(text))
		for i := range len(text) {
			runes[i] = rune(text[i])
		}
		text = string(runes)
	}
	return strings.Join(strings.Fields(text), " ")
}
