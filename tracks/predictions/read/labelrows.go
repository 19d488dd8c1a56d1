package read

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/producers/publish"
)

const (
	// maxRows bounds a label file.
	maxRows = 50_000_000
	// maxIDBytes bounds an id.
	maxIDBytes = 4096
)

// labelRows gathers the rows of a label file, in its order.
type labelRows struct {
	// place words a row's position.
	place     func(int) string
	positions []int
	positive  []bool
	// ids stops at the first that is no whole number. written has all as they are written, once one is not plainly a number.
	ids      []int64
	written  []string
	problems publish.Problems
}

func (r *labelRows) empty() bool { return len(r.positive)+r.problems.Count == 0 }

func (r *labelRows) add(position int, id, label string) error {
	positive, ok := readClass(label)
	switch {
	case id == "":
		r.problems.Add(r.place(position), errors.New("the id is missing"))
	case len(id) > maxIDBytes || strings.ContainsAny(id, "\r\n"):
		r.problems.Add(r.place(position), fmt.Errorf("the id %.40q must be one line of at most %d bytes", id, maxIDBytes))
	case !ok:
		r.problems.Add(r.place(position), fmt.Errorf("the label %.40q is not 0 or 1", label))
	case len(r.positive) == maxRows:
		return fmt.Errorf("%s: past the limit of %d rows", r.place(position), maxRows)
	default:
		r.addID(id)
		r.positive, r.positions = append(r.positive, positive), append(r.positions, position)
	}
	return nil
}

func (r *labelRows) addID(id string) {
	number, whole := int64(0), len(r.ids) == len(r.positive)
	if whole {
		number, whole = wholeNumber(id)
	}
	var digits [20]byte
	if r.written != nil || !whole || string(strconv.AppendInt(digits[:0], number, 10)) != id {
		for _, earlier := range r.ids[min(len(r.written), len(r.ids)):] {
			r.written = append(r.written, strconv.FormatInt(earlier, 10))
		}
		r.written = append(r.written, strings.Clone(id)) // or it would hold on to its whole record
	}
	if whole {
		r.ids = append(r.ids, number)
	}
}

func readClass(text string) (positive, ok bool) {
	if positive, err := strconv.ParseBool(text); err == nil {
		return positive, true
	}
	value, err := strconv.ParseFloat(decimalPoint(text), 64)
	return value == 1, err == nil && (value == 0 || value == 1)
}

// sorted also finds repeated ids. Two spellings of one number, such as 007 and 7, make all ids text.
func (r *labelRows) sorted() *Labels {
	if len(r.positive) == 0 {
		return &Labels{}
	} else if len(r.ids) < len(r.positive) {
		return r.sortedByName()
	}
	distinct := true
	x := newIndex(r.ids, func(row, earlier int32) {
		if distinct = false; r.written == nil {
			r.repeated(strconv.FormatInt(r.ids[row-1], 10), int(row-1), int(earlier-1))
		}
	})
	if !distinct && r.written != nil {
		return r.sortedByName()
	}
	l := &Labels{ids: x.ids()}
	for _, id := range l.ids {
		l.positive = append(l.positive, r.positive[x.row(id)-1])
	}
	return l
}

func (r *labelRows) sortedByName() *Labels {
	rows := make([]int, len(r.written))
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(strings.Compare(r.written[a], r.written[b]), a-b) })
	l := &Labels{}
	for i, row := range rows {
		if i > 0 && r.written[row] == l.names[i-1] {
			r.repeated(r.written[row], row, rows[i-1])
		}
		l.names, l.positive = append(l.names, r.written[row]), append(l.positive, r.positive[row])
	}
	return l
}

func (r *labelRows) repeated(id string, row, earlier int) {
	r.problems.Add(r.place(r.positions[row]), fmt.Errorf("the id %s is also at %s", showID(id), r.place(r.positions[earlier])))
}
