package unidiff

import (
	"iter"
	"slices"
)

// index finds runs of lines in a file, comparing them by key.
type index struct {
	key    func(string) string
	ids    map[string]int32
	lines  []int32
	places [][]int32 // by id, ascending
	work   *budget
}

func newIndex(lines []line, key func(string) string, work *budget) *index {
	x := &index{key: key, ids: map[string]int32{}, lines: make([]int32, len(lines)), work: work}
	for i, l := range lines {
		k := key(l.text)
		id, seen := x.ids[k]
		if !seen {
			id = int32(len(x.places))
			x.ids[k], x.places = id, append(x.places, nil)
		}
		x.lines[i], x.places[id] = id, append(x.places[id], int32(i))
	}
	return x
}

// pattern is nil if the file lacks one of the texts.
func (x *index) pattern(texts []string) []int32 {
	pattern := make([]int32, len(texts))
	for i, text := range texts {
		id, found := x.ids[x.key(text)]
		if !found {
			return nil
		}
		pattern[i] = id
	}
	return pattern
}

// matches is false for an empty pattern.
func (x *index) matches(pattern []int32, at int) bool {
	if len(pattern) == 0 || at < 0 || at+len(pattern) > len(x.lines) {
		return false
	}
	same := 0
	for same < len(pattern) && x.lines[at+same] == pattern[same] {
		same++
	}
	x.work.spend(same + 1)
	return same == len(pattern)
}

// search yields the matches, nearest to near first, while the budget lasts. It
// looks only where the pattern's rarest line is.
func (x *index) search(pattern []int32, near int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if len(pattern) == 0 {
			return
		}
		rarest := 0
		for i, id := range pattern {
			if len(x.places[id]) < len(x.places[pattern[rarest]]) {
				rarest = i
			}
		}
		places := x.places[pattern[rarest]]
		target := int32(min(max(near+rarest, 0), len(x.lines)))
		above, _ := slices.BinarySearch(places, target)
		for below := above - 1; (below >= 0 || above < len(places)) && *x.work >= 0; {
			var place int32
			if below < 0 || above < len(places) && places[above]-target <= target-places[below] {
				place, above = places[above], above+1
			} else {
				place, below = places[below], below-1
			}
			if at := int(place) - rarest; x.matches(pattern, at) && !yield(at) {
				return
			}
		}
	}
}
