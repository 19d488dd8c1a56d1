// Package read reads label files and prediction files, and publishes them as facts.
package read

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"
)

// Labels are a task's answers, in order of id.
type Labels struct {
	// There are ids if each is a different whole number, and otherwise names.
	ids      []int64
	names    []string
	positive []bool
}

// Len is the number of rows.
func (l *Labels) Len() int { return len(l.positive) }

// id words a row's id for a message.
func (l *Labels) id(row int) string {
	if l.names != nil {
		return showID(l.names[row])
	}
	return strconv.FormatInt(l.ids[row], 10)
}

// Stored labels begin with one of these. Each row then has its id and a byte for its class.
const (
	// numbersHeader means that an id is the step from the one before.
	numbersHeader = "scoreline labels 1\n"
	// namesHeader means that it is a length, and that many bytes.
	namesHeader = "scoreline labels 2\n"
)

// Encode gives the same bytes for the same labels, whatever file they came from.
func (l *Labels) Encode() []byte {
	content, last := []byte(numbersHeader), int64(0)
	if l.names != nil {
		content = []byte(namesHeader)
	}
	for i, positive := range l.positive {
		if l.names != nil {
			content = append(binary.AppendVarint(content, int64(len(l.names[i]))), l.names[i]...)
		} else {
			content, last = binary.AppendVarint(content, l.ids[i]-last), l.ids[i]
		}
		if content = append(content, 0); positive {
			content[len(content)-1] = 1
		}
	}
	return content
}

var errStoredLabels = errors.New("the stored labels are damaged, or in a newer format")

// DecodeLabels reads what Encode wrote.
func DecodeLabels(content []byte) (*Labels, error) {
	rows, numbers := bytes.CutPrefix(content, []byte(numbersHeader))
	if !numbers {
		rows = bytes.TrimPrefix(content, []byte(namesHeader))
	}
	if len(rows) == len(content) || len(rows) == 0 {
		return nil, errStoredLabels
	}
	l, last := &Labels{}, int64(0)
	for len(rows) > 0 {
		number, n := binary.Varint(rows)
		switch {
		case n <= 0 || n >= len(rows):
			return nil, errStoredLabels
		case numbers:
			last += number
			l.ids = append(l.ids, last)
		case number < 0 || number >= int64(len(rows)-n):
			return nil, errStoredLabels
		default:
			l.names = append(l.names, string(rows[n:n+int(number)]))
			n += int(number)
		}
		l.positive, rows = append(l.positive, rows[n] == 1), rows[n+1:]
	}
	return l, nil
}
