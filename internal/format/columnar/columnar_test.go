package columnar

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/memory"
)

var columns = []Column{Of[string]("body"), Of[map[string][]int]("nested")}

func cell(row, size int) string { return strconv.Itoa(row) + strings.Repeat("x", size) }

func fill(rows, size int) func(*Writer) error {
	return func(w *Writer) error {
		for row := range rows {
			if err := w.Add(cell(row, size), map[string][]int{"row": {row}}); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestRowsComeBackInOrderAndNothingLeaks(t *testing.T) {
	checked := memory.NewCheckedAllocator(allocator)
	allocator = checked
	defer func() { allocator = memory.DefaultAllocator }()
	for rows, size := range map[int]int{0: 0, 20_000: 1000, 2: 20 << 20} {
		var file bytes.Buffer
		if err := Write(&file, columns, fill(rows, size)); err != nil {
			t.Fatal(err)
		}
		read := 0
		err := EachText(io.NewSectionReader(bytes.NewReader(file.Bytes()), 0, int64(file.Len())), "body", func(got []byte) error {
			if string(got) != cell(read, size) {
				t.Errorf("row %d is %.20q", read, got)
			}
			read++
			return nil
		})
		if err != nil || read != rows {
			t.Errorf("read %d of %d rows: %v", read, rows, err)
		}
	}
	checked.AssertSize(t, 0)
}

var errFull = errors.New("full")

type disk struct{ room int }

func (d *disk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestAFailedWriteIsReportedWhereverItFalls(t *testing.T) {
	var file bytes.Buffer
	if err := Write(&file, columns, fill(2000, 10)); err != nil {
		t.Fatal(err)
	}
	for room := file.Len() - 1; room >= 0; room -= 499 {
		if err := Write(&disk{room}, columns, fill(2000, 10)); !errors.Is(err, errFull) {
			t.Errorf("with room for %d of %d bytes: %v", room, file.Len(), err)
		}
	}
}
