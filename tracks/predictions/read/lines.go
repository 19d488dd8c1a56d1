package read

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/format/text"
)

// maxPreamble is how many lines of title and header may stand above the rows.
const maxPreamble = 20

// lineReader finds the id and the value on each line of a prediction file that is text.
type lineReader struct {
	*joiner
	preamble int
	header   string
	// The header has width columns. If they are of no use, unusable says why.
	width, id, value int
	separator        byte
	unusable         error
	cells            []string
}

func (j *joiner) readLines(content []byte) error {
	content, err := text.Decode(content)
	if err != nil {
		return err
	}
	r, lines, number := &lineReader{joiner: j}, string(content), 0
	if strings.Contains(lines, "\r") {
		lines = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(lines)
	}
	if j.labels.names == nil {
		lines = strings.ReplaceAll(lines, "\u00a0", " ")
	}
	for line := range strings.SplitSeq(lines, "\n") {
		number++
		r.take(number, line)
	}
	if j.faultCount == 0 && j.given > 0 {
		return nil
	} else if slices.Contains(content, 0) {
		return errors.New("it is not text or Parquet, nor a gzip or a zip of one")
	}
	if r.unusable != nil && r.width > 2 && len(r.cells) == r.width {
		return r.unusable
	}
	return nil
}

func (r *lineReader) take(number int, whole string) {
	line := strings.TrimRight(strings.TrimSpace(whole), spaces+separators)
	if line == "" || line == r.header {
		return
	}
	id, value := r.cut(whole, line)
	row, known := r.finder.row(id)
	atTop := r.given+r.faultCount == 0
	switch {
	case known:
		r.add(number, row, id, value)
	case line[0] == '#':
		if atTop && (r.width == 0 || slices.ContainsFunc(appendCells(nil, uncomment(line), separatorOf(line)), named("id"))) {
			r.takeHeader(uncomment(line))
		}
	case atTop && r.preamble < maxPreamble && isHeader(line, id, value):
		r.preamble++
		r.header = line
		r.takeHeader(strings.TrimRight(whole, spaces+separators))
	default:
		r.unknown(number, id, value)
	}
}

// isHeader is asked only of a line whose id is unknown.
func isHeader(line, id, value string) bool {
	if value == "" {
		_, err := strconv.ParseFloat(id, 64)
		return err != nil || !strings.Contains(id, ".")
	}
	_, err := strconv.ParseFloat(value, 64)
	return errors.Is(err, strconv.ErrSyntax) || strings.IndexByte(separators, line[0]) >= 0 || strings.EqualFold(id, "id")
}

func (r *lineReader) takeHeader(line string) {
	r.separator = separatorOf(line)
	names := appendCells(nil, line, r.separator)
	r.width = len(names)
	r.id, r.value, r.unusable = pickColumns(names)
	if _, err := strconv.ParseFloat(names[r.width-1], 64); err == nil && r.unusable != nil {
		r.unusable = errors.New("there are more than two columns; " + indexAdvice)
	}
}

// cut is given a line both whole and trimmed.
func (r *lineReader) cut(whole, line string) (id, value string) {
	swapped := r.width == 2 && r.id == 1
	if r.width > 2 || swapped {
		r.cells = appendCells(r.cells[:0], strings.TrimRight(whole, " "), r.separator)
		if len(r.cells) == r.width && r.unusable == nil {
			return r.cells[r.id], decimalPoint(r.cells[r.value])
		}
	}
	switch {
	case swapped:
		value, id = split(line)
		return id, value
	case r.labels.names != nil:
		return r.cutName(line)
	}
	return split(line)
}

// cutName prefers the longest id that the labels have. A value holds one separator at most: a decimal comma.
func (r *lineReader) cutName(line string) (id, value string) {
	id, value, at := splitLast(line, len(line))
	if _, known := r.finder.row(id); known || at < 0 {
		return id, value
	}
	if shorter, rest, before := splitLast(line, at); before >= 0 && (line[at] != ',' || line[before] != ',' || strings.HasSuffix(line, `"`)) {
		if _, known := r.finder.row(shorter); known {
			return shorter, rest
		}
	}
	first, rest := split(line)
	if _, known := r.finder.row(first); known {
		return first, rest
	}
	return id, value
}
