package labcheck

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// tokenRules are the settings of ICPC's default validator.
type tokenRules struct {
	caseSensitive, spaceSensitive, tolerant bool
	absolute, relative                      float64
}

func parseValidatorFlags(flags []string) (rules tokenRules, err error) {
	for i := 0; i < len(flags); i++ {
		switch flag := flags[i]; flag {
		case "case_sensitive":
			rules.caseSensitive = true
		case "space_change_sensitive":
			rules.spaceSensitive = true
		case "float_tolerance", "float_absolute_tolerance", "float_relative_tolerance":
			if i++; i == len(flags) {
				return rules, fmt.Errorf("the validator flag %s needs a number after it", flag)
			}
			tolerance, ok := finite(flags[i])
			if !ok || tolerance < 0 {
				return rules, fmt.Errorf("the validator flag %s needs a number of 0 or more, not %q", flag, flags[i])
			}
			rules.tolerant = true
			if flag != "float_relative_tolerance" {
				rules.absolute = tolerance
			}
			if flag != "float_absolute_tolerance" {
				rules.relative = tolerance
			}
		default:
			return rules, fmt.Errorf("the default validator has no flag %q", flag)
		}
	}
	return rules, nil
}

func finite(word string) (float64, bool) {
	x, err := strconv.ParseFloat(word, 64)
	// Go alone reads 1_000 as a number.
	return x, err == nil && !math.IsInf(x, 0) && !math.IsNaN(x) && !strings.Contains(word, "_")
}

// compare gives the reason why got is wrong, or "".
func (r tokenRules) compare(want, got string) string {
	for line := 1; ; {
		wantSpace, wantWord, wantRest := nextWord(want)
		gotSpace, gotWord, gotRest := nextWord(got)
		if r.spaceSensitive && wantSpace != gotSpace && (wantWord == "") == (gotWord == "") {
			return fmt.Sprintf("line %d: whitespace differs: %s", line, contrast(wantSpace+wantWord, gotSpace+gotWord))
		}
		line += strings.Count(gotSpace, "\n")
		switch {
		case wantWord == "" && gotWord == "":
			return ""
		case gotWord == "":
			return fmt.Sprintf("line %d: expected %s, but the output ended", line, quote(wantWord, 0))
		case wantWord == "":
			return fmt.Sprintf("line %d: expected the output to end, got %s", line, quote(gotWord, 0))
		}
		if ok, hint := r.accepts(wantWord, gotWord); !ok {
			return fmt.Sprintf("line %d: %s%s", line, contrast(wantWord, gotWord), hint)
		}
		want, got = wantRest, gotRest
	}
}

func nextWord(text string) (space, word, rest string) {
	start := 0
	for start < len(text) && isBlank(text[start]) {
		start++
	}
	end := start
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[:start], text[start:end], text[end:]
}

func isBlank(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func (r tokenRules) accepts(want, got string) (ok bool, hint string) {
	if want == got {
		return true, ""
	}
	if answer, isNumber := finite(want); isNumber && r.tolerant {
		x, isNumber := finite(got)
		if !isNumber {
			return false, "; that is not a finite number"
		}
		off, allowed := math.Abs(x-answer), max(r.absolute, r.relative*math.Abs(answer))
		if off <= allowed {
			return true, ""
		}
		return false, fmt.Sprintf("; it is off by %.3g, and %.3g is allowed", off, allowed)
	}
	if lowerASCII(want) == lowerASCII(got) {
		return !r.caseSensitive, "; only letter case differs"
	}
	return false, ""
}
