package read

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// exactFloats bounds the whole numbers that a float tells apart.
const exactFloats = 1 << 53

// wholeNumber also takes one that a library has written as a float.
func wholeNumber(text string) (int64, bool) {
	if strings.IndexByte(text, '.') < 0 {
		if id, err := strconv.ParseInt(text, 10, 64); err == nil {
			return id, true
		}
	}
	float, err := strconv.ParseFloat(text, 64)
	if err != nil || float != math.Trunc(float) || math.Abs(float) >= exactFloats {
		return 0, false
	}
	return int64(float), true
}

// finder finds the label of an id, as a prediction file writes it.
type finder struct {
	labels  *Labels
	numbers index
	names   map[string]int
	// spellings has the rows of the names that read as each whole number. It is filled when first needed.
	spellings map[int64][]int
}

func newFinder(labels *Labels) *finder {
	f := &finder{labels: labels}
	if labels.names == nil {
		f.numbers = newIndex(labels.ids, func(_, _ int32) {})
		return f
	}
	f.names = make(map[string]int, labels.Len())
	for row, name := range labels.names {
		f.names[name] = row
	}
	return f
}

// row counts from 0. A name that no label has may still be a number that only one of them spells.
func (f *finder) row(id string) (row int, known bool) {
	if f.names == nil {
		number, ok := wholeNumber(id)
		row = int(f.numbers.row(number)) - 1
		return row, ok && row >= 0
	}
	if row, known = f.names[id]; known {
		return row, true
	}
	if rows := f.alike(id); len(rows) == 1 {
		return rows[0], true
	}
	return 0, false
}

// alike returns the rows whose names are the same number as id.
func (f *finder) alike(id string) []int {
	number, ok := wholeNumber(id)
	if !ok {
		return nil
	}
	if f.spellings == nil {
		f.spellings = map[int64][]int{}
		for row, name := range f.labels.names {
			if n, ok := wholeNumber(name); ok {
				f.spellings[n] = append(f.spellings[n], row)
			}
		}
	}
	return f.spellings[number]
}

// doubt tells how saving an id as a number may have spoilt it, if it may have.
func (f *finder) doubt(id string) string {
	if rows := f.alike(id); len(rows) > 1 {
		return fmt.Sprintf("%s and %s are different ids in this task, so save the ids as text", f.labels.id(rows[0]), f.labels.id(rows[1]))
	}
	if float, err := strconv.ParseFloat(id, 64); err == nil && math.Abs(float) >= exactFloats && strings.Contains(id, ".") {
		return "a float cannot hold so long an id, so save the ids as whole numbers or text"
	}
	return ""
}

// showID words an id for a message.
func showID(id string) string {
	if number, ok := wholeNumber(id); ok && strconv.FormatInt(number, 10) == id {
		return id
	}
	return fmt.Sprintf("%.60q", id)
}
