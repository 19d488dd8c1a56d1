package csvfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/scoreline/scoreline/internal/format/text"
)

// Edit is a new value for one cell of a row that is not malformed.
type Edit struct {
	Row Row
	// Column is a place in Row.Columns.
	Column int
	Value  string
}

var lineBreak = regexp.MustCompile("(?:\r\n|\r|\n)(?:" + text.Mark + ")?")

// Rewrite returns the content that the rows were read from, with those cells replaced and every
// other byte as it was. A cell that had quotes keeps them. Edits are in order, and one to a row at most.
func Rewrite(content []byte, edits []Edit) ([]byte, error) {
	decoded, err := text.DecodeValid(content)
	if err != nil {
		return nil, err
	}
	if same, err := text.EncodeLike(content, decoded); err != nil || !bytes.Equal(same, content) {
		return nil, errors.New("the text is damaged, so it cannot be written back as it was")
	}
	old := string(decoded)
	lineStarts := []int{0}
	for _, at := range lineBreak.FindAllStringIndex(old, -1) {
		lineStarts = append(lineStarts, at[1])
	}
	var edited bytes.Buffer
	copied := 0
	for _, edit := range edits {
		separator := string(edit.Row.separator)
		start := lineStarts[edit.Row.Line-1]
		end := start + cellLength(old[start:], separator)
		lacking := max(0, edit.Column+1-len(edit.Row.cells))
		for range edit.Column - lacking {
			start = end + 1
			end = start + cellLength(old[start:], separator)
		}
		if lacking > 0 {
			start = end
		}
		value := edit.Value
		if strings.HasPrefix(strings.TrimSpace(old[start:end]), `"`) || strings.ContainsAny(value, separator+"\"\r\n") {
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
		fmt.Fprint(&edited, old[copied:start], strings.Repeat(separator, lacking), value)
		copied = end
	}
	edited.WriteString(old[copied:])
	return text.EncodeLike(content, edited.Bytes())
}

// cellLength measures the well-formed cell that starts rest.
func cellLength(rest, separator string) int {
	quoted := false
	for i, c := range rest {
		if c == '"' {
			quoted = !quoted
		} else if !quoted && (string(c) == separator || c == '\r' || c == '\n') {
			return i
		}
	}
	return len(rest)
}
