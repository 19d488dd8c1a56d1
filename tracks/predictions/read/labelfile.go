package read

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/internal/format/text"
)

// LoadLabels reads a table with the columns id and label. Any fault refuses
// the file, since scores against a part of it would be wrong.
func LoadLabels(path string) (*Labels, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &labelRows{}
	if err := r.read(path, file); err != nil {
		return nil, err
	}
	l := r.sorted()
	switch {
	case r.problems.Count > 0:
		return nil, fmt.Errorf("the labels cannot be used:%s", r.problems)
	case l.Len() == 0:
		return nil, fmt.Errorf("%s has no rows", path)
	case !slices.Contains(l.positive, !l.positive[0]):
		return nil, fmt.Errorf("%s: all labels are of one class, so no ranking can be scored", path)
	}
	return l, nil
}

// labelSource is a file, or what was unpacked from one.
type labelSource interface {
	io.Reader
	parquet.ReaderAtSeeker
}

func (r *labelRows) read(path string, source labelSource) error {
	const magicBytes = 8
	in := bufio.NewReader(source)
	if head, _ := in.Peek(magicBytes); packed(head) {
		content, err := readPacked(in)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		source = bytes.NewReader(content)
		in.Reset(source)
	}
	if head, _ := in.Peek(magicBytes); !isParquet(head) {
		return r.readText(path, in, source)
	}
	r.place = func(row int) string { return fmt.Sprintf("%s, row %d", path, row) }
	if err := readParquet(source, pickLabelColumns, r.add); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readPacked(in io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(content) > maxFileBytes {
		return nil, errTooLarge
	}
	return unpack(content)
}

// readText tries each kind of table until one has rows. If none has, the complaint is that of CSV.
func (r *labelRows) readText(path string, in io.Reader, source labelSource) error {
	r.place = func(line int) string { return fmt.Sprintf("%s:%d", path, line) }
	asCSV := r.readCSV(path, in, "id", "label", func(label string) string { return label })
	if asCSV == nil || !r.empty() {
		return asCSV
	}
	for _, read := range []func() error{
		// D2A's organisers keep a test split's label as the last character of an old id.
		func() error {
			return r.readCSV(path, source, "new_id", "old_id", func(old string) string { return old[max(0, len(old)-1):] })
		},
		func() error { return r.readArray(path, source) },
	} {
		if _, err := source.Seek(0, io.SeekStart); err != nil {
			break
		}
		if err := read(); !r.empty() {
			return err
		}
	}
	return asCSV
}

func (r *labelRows) readCSV(path string, in io.Reader, id, label string, class func(string) string) error {
	return csvfile.Read(path, in, []string{id, label}, func(row csvfile.Row) error {
		if row.Err != nil {
			r.problems.Add(r.place(row.Line), row.Err)
			return nil //nolint:nilerr // it is reported with the other bad rows
		}
		return r.add(row.Line, row.Get(id), class(row.Get(label)))
	})
}

// readArray reads what NumPy's savetxt writes, whose header is a comment or is left out, and a pandas
// Series, whose ids have no heading. It adds no row if the first does not fit.
func (r *labelRows) readArray(path string, in io.Reader) error {
	lines, number := bufio.NewScanner(text.ReplacingReader(in)), 0
	width, id, label := 2, 0, 1
	var separator byte
	var cells []string
	for lines.Scan() {
		number++
		line := strings.TrimRight(lines.Text(), spaces)
		if r.empty() {
			separator = separatorOf(line)
			names := appendCells(nil, uncomment(line), separator)
			if i, l, err := pickLabelColumns(names, nil); err == nil {
				width, id, label = len(names), i, l
				continue
			} else if len(names) == 2 && names[0] == "" && named("label")(names[1]) {
				continue
			}
		}
		if line == "" || line == "#" || strings.HasPrefix(line, "# ") {
			continue
		}
		cells = appendCells(cells[:0], line, separator)
		if r.empty() && (len(cells) != width || !isClass(cells[label])) {
			return nil
		} else if len(cells) != width {
			r.problems.Add(r.place(number), fmt.Errorf("the row has %d cells, not %d", len(cells), width))
		} else if err := r.add(number, cells[id], cells[label]); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", path, number+1, err)
	}
	return nil
}

func isClass(text string) bool {
	_, ok := readClass(text)
	return ok
}
