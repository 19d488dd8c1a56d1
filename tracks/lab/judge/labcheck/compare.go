package labcheck

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	patternTimeout = 5 * time.Second
	// A reason quotes at most quoteBytes of a text, from leadBytes before the difference.
	quoteBytes, leadBytes = 60, 20
	// blanks are the white space of all three formats.
	blanks = " \t\r\n\v\f"
)

// A matcher gives the reason why an output is wrong, or "" if it is right.
type matcher func(got string) (string, error)

// Compare says whether got matches one of expected, and if not, gives a line
// that says why. An error is the assignment's fault, never the student's.
func Compare(m event.Match, expected [][]byte, got []byte) (ok bool, reason string, err error) {
	matchers, err := compileMatch(m, expected)
	if err != nil {
		return false, "", err
	}
	text := string(got)
	for i, match := range matchers {
		why, failure := match(text)
		switch {
		case failure != nil:
			err = failure // A later alternative may still match.
		case why == "":
			return true, "", nil
		case i == 0:
			reason = why
		}
	}
	if err != nil {
		return false, "", err
	}
	if len(matchers) > 1 {
		reason += fmt.Sprintf(" (the first of %d accepted outputs)", len(matchers))
	}
	return len(matchers) == 0, reason, nil
}

// ValidateMatch refuses the patterns and flags that Compare could not use.
func ValidateMatch(m event.Match, expected [][]byte) error {
	if m.Validator != nil {
		return nil
	}
	_, err := compileMatch(m, expected)
	return err
}

func compileMatch(m event.Match, expected [][]byte) (matchers []matcher, err error) {
	var rules tokenRules
	switch m.Style {
	case event.AutOScan, event.Buildservice:
	case event.ICPC:
		if rules, err = parseValidatorFlags(m.Flags); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("unknown style of comparison %q", m.Style)
	}
	for _, raw := range expected {
		// An editor's byte-order mark is no part of what the instructor expects.
		want := text.TrimMark(string(raw))
		mark := string(raw[:len(raw)-len(want)])
		match := func(got string) (string, error) { return rules.compare(want, got), nil }
		switch {
		case m.Compare.By != "":
			if m.Style == event.Buildservice {
				want = strings.ReplaceAll(want, `\n`, "\n")
			}
			match = func(got string) (string, error) { return compareBy(m.Compare, want, got) }
		case m.Style == event.AutOScan:
			match = func(got string) (string, error) { return compareExactly(want, got), nil }
		case m.Style == event.Buildservice:
			if match, err = buildserviceMatcher(m, want); err != nil {
				return nil, err
			}
		}
		matchers = append(matchers, func(got string) (string, error) {
			return match(strings.TrimPrefix(got, mark))
		})
	}
	return matchers, nil
}

func compareBy(c event.Comparison, want, got string) (string, error) {
	switch c.By {
	case event.Exactly:
		return compareExactly(want, got), nil
	case event.ByLines:
		return compareExactly(trimLines(want), trimLines(got)), nil
	case event.ByTokens:
		rules := tokenRules{caseSensitive: true}
		if c.Tolerance != nil {
			rules.tolerant, rules.absolute, rules.relative = true, *c.Tolerance, *c.Tolerance
		}
		return rules.compare(want, got), nil
	}
	return "", fmt.Errorf("unknown way to compare %q", c.By)
}

// trimLines drops the blanks that end a line, and the empty lines that end the text.
func trimLines(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimRight(line, blanks))
		out.WriteByte('\n')
	}
	return strings.TrimRight(out.String(), "\n")
}

func compareExactly(want, got string) string {
	want = strings.TrimSuffix(strings.ReplaceAll(want, "\r\n", "\n"), "\n")
	got = strings.TrimSuffix(strings.ReplaceAll(got, "\r\n", "\n"), "\n")
	if want == got {
		return ""
	}
	return firstDifference(want, got, func(line int) int { return line })
}

func buildserviceMatcher(m event.Match, expected string) (matcher, error) {
	shown := tidy(strings.ReplaceAll(expected, `\n`, "\n"))
	want := shown
	if m.IgnoreWhitespace {
		want = squeeze(want)
	}
	var pattern *regexp2.Regexp
	if m.Regex {
		var err error
		// RE2 adds what PCRE has and .NET lacks: [[:alpha:]], (?P<name>) and an ASCII \d.
		if pattern, err = regexp2.Compile(want, regexp2.RE2); err != nil {
			return nil, fmt.Errorf("the expected output is not a usable pattern: %w", err)
		}
		pattern.MatchTimeout = patternTimeout
	}
	return func(raw string) (string, error) {
		tidied := tidy(raw)
		got := tidied
		if m.IgnoreWhitespace {
			got = squeeze(got)
		}
		switch {
		case got == want, m.Substring && strings.Contains(got, want):
			return "", nil
		case m.Regex:
			return search(pattern, got)
		case m.Substring:
			hint := nearMiss(strings.Contains, got, want)
			return fmt.Sprintf("expected output that contains %s, got %s%s", quote(shown, 0), quote(tidied, 0), hint), nil
		case m.IgnoreWhitespace:
			return "ignoring whitespace, " + contrast(want, got) + nearMiss(equal, got, want), nil
		}
		return firstDifference(want, got, func(line int) int { return lineBeforeTidy(raw, line) }), nil
	}, nil
}

func search(pattern *regexp2.Regexp, got string) (string, error) {
	found, err := pattern.MatchString(got)
	switch {
	case err != nil: // The only one is the time-out, whose text has the whole output in it.
		return "", fmt.Errorf("the pattern %s took more than %v to match", quote(pattern.String(), 0), patternTimeout)
	case found:
		return "", nil
	}
	return fmt.Sprintf("expected output that matches the pattern %s, got %s", quote(pattern.String(), 0), quote(got, 0)), nil
}

// tidy drops empty lines, the blanks that end a line, and those that start the text.
func tidy(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, blanks); line != "" {
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	return strings.Trim(out.String(), blanks)
}

// lineBeforeTidy gives the number in raw of a line of tidy(raw).
func lineBeforeTidy(raw string, tidied int) int {
	number, seen := 0, 0
	for line := range strings.Lines(raw) {
		if seen++; strings.TrimRight(line, blanks) != "" {
			if number, tidied = seen, tidied-1; tidied == 0 {
				break
			}
		}
	}
	return number + tidied
}

var blankRemover = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "\v", "", "\f", "")

func squeeze(text string) string { return blankRemover.Replace(text) }

func equal(a, b string) bool { return a == b }

// nearMiss names the slip, if white space or case is all that keeps got from matching.
func nearMiss(matches func(got, want string) bool, got, want string) string {
	switch {
	case matches(squeeze(got), squeeze(want)):
		return "; only whitespace differs"
	case matches(lowerASCII(got), lowerASCII(want)):
		return "; only letter case differs"
	case matches(lowerASCII(squeeze(got)), lowerASCII(squeeze(want))):
		return "; only whitespace and letter case differ"
	}
	return ""
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// firstDifference describes two texts that differ. number turns a line of got
// into the line that the student printed.
func firstDifference(want, got string, number func(int) int) string {
	hint := nearMiss(equal, got, want)
	moreWanted, moreGot := want != "", got != ""
	for line := 1; ; line++ {
		wantLine, wantRest, wantGoesOn := strings.Cut(want, "\n")
		gotLine, gotRest, gotGoesOn := strings.Cut(got, "\n")
		switch {
		case !moreGot && line == 1:
			return fmt.Sprintf("expected %s, got no output%s", quote(wantLine, 0), hint)
		case !moreGot:
			return fmt.Sprintf("line %d: expected %s, but the output ended%s", number(line), quote(wantLine, 0), hint)
		case !moreWanted:
			return fmt.Sprintf("line %d: expected the output to end, got %s%s", number(line), quote(gotLine, 0), hint)
		case wantLine != gotLine:
			return fmt.Sprintf("line %d: %s%s", number(line), contrast(wantLine, gotLine), hint)
		}
		want, got, moreWanted, moreGot = wantRest, gotRest, wantGoesOn, gotGoesOn
	}
}

// contrast quotes both texts so that their first difference shows.
func contrast(want, got string) string {
	same, from := 0, 0
	for same < len(want) && same < len(got) && want[same] == got[same] {
		same++
	}
	if same > quoteBytes-leadBytes {
		from = len(clip(want, same-leadBytes))
	}
	return fmt.Sprintf("expected %s, got %s", quote(want, from), quote(got, from))
}

// quote shows a short stretch of text, with anything unprintable escaped.
func quote(text string, from int) string {
	shown := clip(text[from:], quoteBytes)
	quoted := fmt.Sprintf("%q", shown)
	if from > 0 {
		quoted = "..." + quoted
	}
	if from+len(shown) < len(text) {
		quoted += "..."
	}
	return quoted
}

// clip keeps at most limit bytes, and splits no character.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > 0 && end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
