package quickjson

import (
	"bytes"
	"unicode/utf8"
)

// Nearly all events are plain JSON: its names are ASCII with no escapes, no
// object repeats one, its numbers are integers, and its strings are spelled as
// RFC 8785 spells them. Such text is checked and put in canonical form in one
// pass. Anything else, valid or not, is declined and left to the strict library.

// maxDepth is the deepest nesting that is plain.
const maxDepth = 32

// declined is the position that a function returns for text that is not plain.
const declined = -1

// ordinary has the bytes that stand for themselves in an ASCII string.
var ordinary = func() (set [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		set[c] = c != '"' && c != '\\'
	}
	return set
}()

// at returns 0 outside the text.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) { //nolint:gosec // a negative position becomes a large one
		return text[i]
	}
	return 0
}

func pastSpace(text []byte, i int) int {
	for c := at(text, i); c == ' ' || c == '\t' || c == '\n' || c == '\r'; c = at(text, i) {
		i++
	}
	return i
}

func pastOrdinary(text []byte, i int) int {
	for i < len(text) && ordinary[text[i]] {
		i++
	}
	return i
}

// pastName passes an ASCII string with no escapes.
func pastName(text []byte, i int) int {
	if at(text, i) != '"' {
		return declined
	}
	if i = pastOrdinary(text, i+1); at(text, i) != '"' {
		return declined
	}
	return i + 1
}

func pastString(text []byte, i int) int {
	for i++; ; {
		i = pastOrdinary(text, i)
		switch c := at(text, i); {
		case c == '"':
			return i + 1
		case c == '\\' && bytes.IndexByte([]byte(`"\bfnrt`), at(text, i+1)) >= 0:
			i += 2
		case c >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(text[i:])
			if size == 1 {
				return declined
			}
			i += size
		default:
			return declined
		}
	}
}

// pastInteger stops before a fraction or an exponent, which its caller then declines.
func pastInteger(text []byte, i int) int {
	if at(text, i) == '0' {
		return i + 1
	}
	if at(text, i) == '-' {
		i++
	}
	if c := at(text, i); c < '1' || c > '9' {
		return declined
	}
	for c := at(text, i); c >= '0' && c <= '9'; c = at(text, i) {
		i++
	}
	return i
}

func pastScalar(text []byte, i int) int {
	var word string
	switch at(text, i) {
	case '"':
		return pastString(text, i)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
		word = "null"
	default:
		return pastInteger(text, i)
	}
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return declined
}

// IsCanonical reports whether text is plain, and in canonical form already.
func IsCanonical(text []byte) bool { return pastCanonical(text, 0, maxDepth) == len(text) }

func pastCanonical(text []byte, i, depth int) int {
	opening := at(text, i)
	if opening != '{' && opening != '[' {
		return pastScalar(text, i)
	}
	closing := closingOf(opening)
	if depth == 0 {
		return declined
	}
	if at(text, i+1) == closing {
		return i + 2
	}
	for previous := []byte(nil); ; {
		i++
		if opening == '{' {
			end := pastName(text, i)
			if at(text, end) != ':' || previous != nil && bytes.Compare(previous, text[i+1:end-1]) >= 0 {
				return declined
			}
			previous, i = text[i+1:end-1], end+1
		}
		if i = pastCanonical(text, i, depth-1); at(text, i) == closing {
			return i + 1
		} else if at(text, i) != ',' {
			return declined
		}
	}
}

func closingOf(opening byte) byte {
	if opening == '{' {
		return '}'
	}
	return ']'
}
