package classlist

import (
	"strings"
	"unicode"
)

func words(title string) []string {
	return strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Plain keeps a title's letters and digits, in lower case.
func Plain(title string) string { return strings.Join(words(title), "") }

// NamedAfter returns the places of the titles that are a lab's name, as "Lab 1" is
// lab1's. Failing that, it returns those that have it among their words, as "Lab 1: sums" has.
func NamedAfter(lab string, titles []string) []int {
	var same, within []int
	for i, title := range titles {
		if Plain(title) == Plain(lab) {
			same = append(same, i)
		} else if mentions(words(title), Plain(lab)) {
			within = append(within, i)
		}
	}
	if len(same) > 0 {
		return same
	}
	return within
}

func mentions(words []string, name string) bool {
	for i := range words {
		rest := name
		for _, word := range words[i:] {
			var goesOn bool
			if rest, goesOn = strings.CutPrefix(rest, word); !goesOn {
				break
			} else if rest == "" {
				return true
			}
		}
	}
	return false
}
