// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// mostCompared bounds the bytes of a word that are compared.
const mostCompared = 256

// Nearest returns the choice that differs least from word, for its length and in
// any letter case. Of several, it is the first by the alphabet. Of none, it is "".
func Nearest(word string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	plain := func(text string) string { return strings.ToLower(text[:min(len(text), mostCompared)]) }
	distance := func(choice string) float64 {
		a, b := plain(word), plain(choice)
		return float64(levenshtein.ComputeDistance(a, b)) / float64(max(len(a), len(b), 1))
	}
	return slices.MinFunc(choices, func(a, b string) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a, b))
	})
}
