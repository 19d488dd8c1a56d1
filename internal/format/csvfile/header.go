package csvfile

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The header must lie within this many lines and bytes of the top of the file.
const (
	maxHeadLines = 50
	maxHeadBytes = 1 << 20
)

const separators = ",;\t|"

// header names the columns of the rows below it.
type header struct {
	names    []string
	minCells int // how many cells reach the last required column
}

func newHeader(names, required []string) (*header, error) {
	h := &header{names: names}
	for _, column := range required {
		first := indexOf(names, column)
		if again := indexOf(names[first+1:], column); again >= 0 {
			return nil, fmt.Errorf("the header has %s twice, as columns %d and %d; rename or remove one (found %s)",
				column, first+1, first+again+2, quote(names))
		}
		h.minCells = max(h.minCells, first+1)
	}
	return h, nil
}

// check reports cells that do not line up with the header. Empty cells past its
// end are harmless: spreadsheets leave them behind.
func (h *header) check(cells []string) error {
	switch {
	case len(cells) < h.minCells:
		return fmt.Errorf("the row has only %d of the header's %d cells", len(cells), len(h.names))
	case len(cells) > len(h.names) && !isBlank(cells[len(h.names):]):
		return fmt.Errorf("the row has %d cells but the header has %d; quote cells that hold the separator",
			len(cells), len(h.names))
	}
	return nil
}

// isFollowedBy reports whether cells are another header. One name alone could
// be data, so with fewer than two required columns all of h's names must recur.
func (h *header) isFollowedBy(cells, required []string) bool {
	if len(required) < 2 {
		required = h.names
	}
	for _, column := range required {
		if indexOf(cells, column) < 0 {
			return false
		}
	}
	return true
}

// headerPlace is one way of reading a line as the header.
type headerPlace struct {
	line, offset int
	separator    rune
	names        []string
	missing      []string
}

func (p headerPlace) beats(other headerPlace) bool {
	if other.names == nil {
		return true
	}
	if len(p.missing) != len(other.missing) {
		return len(p.missing) < len(other.missing)
	}
	return len(p.names) > len(other.names)
}

// findHeader locates the header in the top of a file. Failing that, its error
// describes the line that came closest.
func findHeader(name string, head []byte, required []string) (headerPlace, error) {
	var best headerPlace
	line, offset := 0, 0
	for text := range bytes.Lines(head) {
		if line++; line > maxHeadLines {
			break
		}
		for _, separator := range separators {
			names, err := namesAt(head[offset:], separator)
			if err != nil {
				return best, fmt.Errorf("%s:%d: %w", name, line, err)
			}
			place := headerPlace{line, offset, separator, names, missingFrom(names, required)}
			if !isBlank(names) && place.beats(best) {
				best = place
			}
		}
		if best.names != nil && len(best.missing) == 0 {
			return best, nil
		}
		offset += len(text)
	}
	if best.names == nil {
		return best, fmt.Errorf("%s:1: no header: want the columns %s, but found no table in the first %d lines",
			name, strings.Join(required, ", "), maxHeadLines)
	}
	return best, fmt.Errorf("%s:%d: no header with all required columns: missing %s; found %s",
		name, best.line, strings.Join(best.missing, ", "), quote(best.names))
}

// namesAt returns the cells of the record that starts text, if there is one. It fails only at a limit.
func namesAt(text []byte, separator rune) ([]string, error) {
	if text[0] == '\n' {
		return nil, nil
	}
	source := &boundedReader{text: bufio.NewReader(bytes.NewReader(text)), separator: byte(separator)}
	names, err := newCSVReader(source, separator).Read()
	if err != nil {
		return nil, source.err
	}
	return names, nil
}

func missingFrom(names, required []string) []string {
	return slices.DeleteFunc(slices.Clone(required), func(column string) bool {
		return indexOf(names, column) >= 0
	})
}

func indexOf(names []string, column string) int {
	return slices.IndexFunc(names, func(name string) bool { return sameName(name, column) })
}

// sameName compares column names, ignoring case, space, hyphens and
// underscores. It runs on every row, so it stops at the first difference.
func sameName(a, b string) bool {
	for a != b {
		a, b = strings.TrimLeftFunc(a, isFiller), strings.TrimLeftFunc(b, isFiller)
		if a == "" || b == "" {
			return a == b
		}
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if unicode.ToLower(x) != unicode.ToLower(y) {
			return false
		}
		a, b = a[xSize:], b[ySize:]
	}
	return true
}

func isFiller(r rune) bool { return r == '_' || r == '-' || unicode.IsSpace(r) }

// quote lists cells for a message, which stays short even for a binary file.
func quote(cells []string) string {
	const most = 12
	quoted := make([]string, 0, most+1)
	for _, cell := range cells[:min(len(cells), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", cell))
	}
	if len(cells) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(cells)-most))
	}
	return strings.Join(quoted, ", ")
}
