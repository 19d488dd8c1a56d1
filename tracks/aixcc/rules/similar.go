package rules

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// similar is ClusterFuzz's test of whether two lists of frames show one crash.
func similar(a, b []string) bool {
	hashed := func(line string) bool { return strings.Contains(line, "FuzzerHash=") }
	switch {
	case len(a) == 0 || len(b) == 0:
		return false
	case slices.Equal(a, b):
		return true
	case slices.ContainsFunc(a, hashed) || slices.ContainsFunc(b, hashed):
		return false
	}
	return shareTwoInOrder(a, b) || likeness(a, b) > 0.8
}

// shareTwoInOrder reports a common subsequence of two lines.
func shareTwoInOrder(a, b []string) bool {
	type span struct{ first, last int }
	inB := map[string]span{}
	for i, line := range b {
		at, seen := inB[line]
		if at.last = i; !seen {
			at.first = i
		}
		inB[line] = at
	}
	earliest := len(b)
	for _, line := range a {
		if at, shared := inB[line]; shared && at.last > earliest {
			return true
		} else if shared {
			earliest = min(earliest, at.first)
		}
	}
	return false
}

// likeness is the mean, over lines paired by position, of 1 - edit distance / both lengths.
func likeness(a, b []string) float64 {
	n, sum := min(len(a), len(b)), 0.0
	for i := range n {
		length := max(1, utf8.RuneCountInString(a[i])+utf8.RuneCountInString(b[i]))
		sum += float64(length-levenshtein.ComputeDistance(a[i], b[i])) / float64(length)
	}
	return sum / float64(n)
}
