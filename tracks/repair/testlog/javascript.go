package testlog

import (
	"regexp"
	"slices"
	"strings"
)

var (
	terminalCodes  = regexp.MustCompile(`\x1b(?:[@-Z\\-_]|\[[0-?]*[ -/]*[@-~])`)
	chromeFailure  = regexp.MustCompile(`Chrome\s[\d.]+\s\(.+?\)\s(.*)FAILED$`)
	jasmineFailure = regexp.MustCompile(`^\d+\)\s(.*)`)
	karmaLine      = regexp.MustCompile(`^(\s*)([✔✖]?)\s(.*)$`)
	calypsoTest    = regexp.MustCompile(`^\s+([✓✕])\s(.*?)(?:\(\d+ms\))?$`)
	mochaTotals    = regexp.MustCompile(`^[ \t]*\d+ passing`)
	mochaTest      = regexp.MustCompile(`^\s*(?:([✓✔])|\d+\))(.*)`)
	mochaTime      = regexp.MustCompile(`\(\d+ms\)`)
)

// chartJS reads Karma's progress reporter, which names only failures.
func chartJS(log string, found Statuses) {
	for line := range strings.SplitSeq(terminalCodes.ReplaceAllString(log, ""), "\n") {
		if match := chromeFailure.FindStringSubmatch(line); match != nil {
			found[match[1]] = Failed
		}
	}
}

// jasmineFailures reads Jasmine's numbered list of failures.
func jasmineFailures(log string, found Statuses) {
	for line := range strings.SplitSeq(log, "\n") {
		if match := jasmineFailure.FindStringSubmatch(line); match != nil {
			found[strings.TrimSpace(match[1])] = Failed
		}
	}
}

// karma reads the tree that Karma's mocha reporter prints. As in the harness, a heading that is indented more than the
// last opens a suite, one that is indented less closes one, and one at the same depth changes nothing.
func karma(log string, found Statuses) {
	var suites []string
	started, depth := false, -1
	for line := range strings.SplitSeq(log, "\n") {
		if strings.HasPrefix(line, "SUMMARY:") {
			return
		}
		if strings.Contains(line, "Starting browser") {
			started = true
			continue
		}
		match := karmaLine.FindStringSubmatch(line)
		if !started || match == nil {
			continue
		}
		switch indent, mark, name := len(match[1]), match[2], match[3]; {
		case mark != "":
			found.setWithin(suites, " > ", name, passedIf(mark == "✔"))
		case indent == 0:
		case indent > depth:
			suites, depth = append(suites, name), indent
		case indent < depth:
			suites, depth = suites[:max(len(suites)-1, 0)], indent
		}
	}
}

// calypso reads the tree of `jest --verbose`, after each traced call of jest and up to its failures or totals.
func calypso(log string, found Statuses) {
	var (
		suites  []string
		indents []int
	)
	for _, run := range strings.Split(log, " ./node_modules/.bin/jest ")[1:] {
		for line := range strings.SplitSeq(run, "\n") {
			if strings.HasPrefix(line, "Test Suites") || strings.HasPrefix(line, "  ● ") {
				break
			}
			if match := calypsoTest.FindStringSubmatch(line); match != nil {
				name := strings.TrimSpace(match[2])
				if len(suites) == 0 {
					name = "- " + name
				}
				found.setWithin(suites, " - ", name, passedIf(match[1] == "✓"))
			} else if indent := len(line) - len(trimLeft(line)); indent > 0 {
				outer, _ := slices.BinarySearch(indents, indent)
				suites, indents = append(suites[:outer], strings.TrimSpace(line)), append(indents[:outer], indent)
			}
		}
	}
}

// mocha reads the spec reporter, up to its totals. A test's name has only the nearest heading before it.
func mocha(log string, found Statuses) {
	var suite []string
	for line := range strings.SplitSeq(log, "\n") {
		switch match := mochaTest.FindStringSubmatch(line); {
		case mochaTotals.MatchString(line):
			return
		case match != nil:
			found.setWithin(suite, ".", strings.TrimSpace(mochaTime.ReplaceAllString(match[2], "")), passedIf(match[1] != ""))
		case strings.HasPrefix(line, "  "):
			suite = []string{strings.TrimSpace(line)}
		}
	}
}
