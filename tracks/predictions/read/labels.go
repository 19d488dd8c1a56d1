// Package read reads label files and prediction files, and publishes them as facts.
package read

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/producers/publish"
)

// maxRows bounds a label file.
const maxRows = 50_000_000

// Labels are a task's answers, in order of id.
type Labels struct {
	ids      []int64
	positive []bool
}

// Len is the number of rows.
func (l *Labels) Len() int { return len(l.ids) }

// encodingHeader versions the form in which labels are stored.
const encodingHeader = "scoreline labels 1\n"

// Encode gives the same bytes for the same labels, whatever file they came from.
func (l *Labels) Encode() []byte {
	content, last := []byte(encodingHeader), int64(0)
	for i, id := range l.ids {
		content, last = append(binary.AppendVarint(content, id-last), 0), id
		if l.positive[i] {
			content[len(content)-1] = 1
		}
	}
	return content
}

// DecodeLabels reads what Encode wrote.
func DecodeLabels(content []byte) (*Labels, error) {
	content, ok := bytes.CutPrefix(content, []byte(encodingHeader))
	l, last := &Labels{}, int64(0)
	for ok && len(content) > 0 {
		step, n := binary.Varint(content)
		if ok = n > 0 && n < len(content); ok {
			last += step
			l.ids, l.positive, content = append(l.ids, last), append(l.positive, content[n] == 1), content[n+1:]
		}
	}
	if !ok || l.Len() == 0 {
		return nil, errors.New("the stored labels are damaged, or in a newer format")
	}
	return l, nil
}

// labelReader gathers the rows of a label file.
type labelReader struct {
	// place words a row's position.
	place func(int) string
	// Labels are in the order of the file, as are positions.
	Labels
	positions []int
	problems  publish.Problems
}

func (r *labelReader) add(position int, id, label string) error {
	number, err := readID(id)
	positive, ok := readClass(label)
	switch {
	case err != nil:
		r.problems.Add(r.place(position), fmt.Errorf("the id %.40q is not a whole number", id))
	case !ok:
		r.problems.Add(r.place(position), fmt.Errorf("the label %.40q is not 0 or 1", label))
	case r.Len() == maxRows:
		return fmt.Errorf("%s: past the limit of %d rows", r.place(position), maxRows)
	default:
		r.ids, r.positive, r.positions = append(r.ids, number), append(r.positive, positive), append(r.positions, position)
	}
	return nil
}

// readID also takes a whole number that a library has written as a float.
func readID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		if float, floatErr := strconv.ParseFloat(text, 64); floatErr == nil && float == math.Trunc(float) && math.Abs(float) < 1<<53 {
			return int64(float), nil
		}
	}
	return id, err
}

func readClass(text string) (positive, ok bool) {
	if positive, err := strconv.ParseBool(text); err == nil {
		return positive, true
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value == 1, err == nil && (value == 0 || value == 1)
}

// LoadLabels reads a CSV or Parquet file with the columns id and label. Any
// fault refuses the file, since scores against a part of it would be wrong.
func LoadLabels(path string) (*Labels, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, in := &labelReader{}, bufio.NewReader(file)
	if magic, _ := in.Peek(4); string(magic) == "PAR1" {
		err = r.readParquet(path, file)
	} else {
		err = r.readCSV(path, in, file)
	}
	if err != nil {
		return nil, err
	}
	l := r.sorted()
	switch {
	case r.problems.Count > 0:
		return nil, fmt.Errorf("the labels cannot be used:%s", r.problems)
	case len(l.ids) == 0:
		return nil, fmt.Errorf("%s has no rows", path)
	case !slices.Contains(l.positive, !l.positive[0]):
		return nil, fmt.Errorf("%s: all labels are of one class, so no ranking can be scored", path)
	}
	return l, nil
}

// sorted also finds repeated ids.
func (r *labelReader) sorted() *Labels {
	if r.Len() == 0 {
		return &Labels{}
	}
	x := newIndex(r.ids, func(row, earlier int32) {
		r.problems.Add(r.place(r.positions[row-1]), fmt.Errorf("the id %d is also at %s", r.ids[row-1], r.place(r.positions[earlier-1])))
	})
	l := &Labels{ids: x.ids()}
	for _, id := range l.ids {
		l.positive = append(l.positive, r.positive[x.row(id)-1])
	}
	return l
}

func (r *labelReader) readCSV(path string, in io.Reader, file io.ReadSeeker) error {
	r.place = func(line int) string { return fmt.Sprintf("%s:%d", path, line) }
	read := func(in io.Reader, id, label string, class func(string) string) error {
		return csvfile.Read(path, in, []string{id, label}, func(row csvfile.Row) error {
			if row.Err != nil {
				r.problems.Add(r.place(row.Line), row.Err)
				return nil //nolint:nilerr // it is reported with the other bad rows
			}
			return r.add(row.Line, row.Get(id), class(row.Get(label)))
		})
	}
	err := read(in, "id", "label", func(label string) string { return label })
	if err == nil || r.Len()+r.problems.Count > 0 {
		return err
	}
	// D2A's organisers keep a test split's label as the last character of an old id.
	if _, seekErr := file.Seek(0, io.SeekStart); seekErr == nil &&
		read(file, "new_id", "old_id", func(old string) string { return old[max(0, len(old)-1):] }) == nil {
		return nil
	}
	return err
}
