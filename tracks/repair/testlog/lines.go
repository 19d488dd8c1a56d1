package testlog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// perLine makes a format that has each test on a line of its own. The template matches a line without its outer spaces:
// its one group is the name, and "@" stands for the mark of a status. An empty mark is never given.
func perLine(template, passed, failed, skipped string) format {
	var marks []string
	for i, mark := range []string{passed, failed, skipped} {
		if mark != "" {
			marks = append(marks, fmt.Sprintf("(?P<%s>%s)", []Status{Passed, Failed, Skipped}[i], mark))
		}
	}
	pattern := regexp.MustCompile("^" + strings.Replace(template, "@", "(?:"+strings.Join(marks, "|")+")", 1))
	groups := pattern.SubexpNames()[1:]
	return func(log string, found Statuses) {
		for line := range strings.SplitSeq(log, "\n") {
			match := pattern.FindStringSubmatch(strings.TrimSpace(line))
			if match == nil {
				continue
			}
			texts := match[1:]
			for i, status := range groups {
				if status != "" && texts[i] != "" {
					found[texts[slices.Index(groups, "")]] = Status(status)
				}
			}
		}
	}
}

// both reads a log in two formats, of which the second has the last word.
func both(first, second format) format {
	return func(log string, found Statuses) {
		first(log, found)
		second(log, found)
	}
}

// maxSuiteBytes bounds the headings in a name. Each test repeats them, so without a bound a log could cost the square of its size.
const maxSuiteBytes = 2048

// setWithin records a test under the name of its suites.
func (s Statuses) setWithin(suites []string, separator, name string, status Status) {
	var full strings.Builder
	for _, suite := range suites {
		if full.Len()+len(suite) > maxSuiteBytes {
			return
		}
		full.WriteString(suite + separator)
	}
	s[full.String()+name] = status
}

func passedIf(ok bool) Status {
	if ok {
		return Passed
	}
	return Failed
}

func trimLeft(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }
