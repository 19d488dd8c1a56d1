package read

import (
	"maps"
	"slices"
)

// index finds a row's number, from 1, by its id. Ids are nearly always a range,
// and a slice is then several times quicker than a map.
type index struct {
	least  int64
	dense  []int32
	sparse map[int64]int32
}

// newIndex tells repeated of each row whose id an earlier row has.
func newIndex(ids []int64, repeated func(row, earlier int32)) index {
	x := index{least: slices.Min(ids)}
	if span := slices.Max(ids) - x.least; span >= 0 && span < 8*int64(len(ids)) {
		x.dense = make([]int32, span+1)
	} else {
		x.sparse = make(map[int64]int32, len(ids))
	}
	row := int32(0)
	for _, id := range ids {
		row++
		switch earlier := x.row(id); {
		case earlier != 0:
			repeated(row, earlier)
		case x.dense != nil:
			x.dense[id-x.least] = row
		default:
			x.sparse[id] = row
		}
	}
	return x
}

// row is 0 for an unknown id.
func (x index) row(id int64) int32 {
	if at := id - x.least; at >= 0 && at < int64(len(x.dense)) {
		return x.dense[at]
	}
	return x.sparse[id]
}

// ids lists the ids in order.
func (x index) ids() []int64 {
	ids := slices.Sorted(maps.Keys(x.sparse))
	for at, row := range x.dense {
		if row != 0 {
			ids = append(ids, x.least+int64(at))
		}
	}
	return ids
}
