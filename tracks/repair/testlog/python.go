package testlog

import (
	"regexp"
	"slices"
	"strings"
)

var pythonParsers = []Parser{Pytest, "pytest_options", "pytest_v2", "matplotlib", "seaborn", "django", "sympy"}

var (
	pytestStatuses = []Status{Passed, Failed, Errored, Skipped, ExpectedFailure}
	skipCount      = regexp.MustCompile(`^\[\d+\]$`)
	colourOrCtrl   = regexp.MustCompile(`\[\d+m|[\x01-\x1f]`)
	mouseButtons   = strings.NewReplacer("MouseButton.LEFT", "1", "MouseButton.RIGHT", "3")
)

// summaryLine splits a line such as "PASSED a.py::test_b" into its status and the words after it.
func summaryLine(line string) (Status, []string) {
	if !slices.ContainsFunc(pytestStatuses, func(s Status) bool { return strings.HasPrefix(line, string(s)) }) {
		return Missing, nil
	}
	words := strings.Fields(line)
	status, words := Status(words[0]), words[1:]
	// pytest groups skips by place, as "SKIPPED [2] a.py:7: reason", and names no test there.
	if len(words) > 0 && status == Skipped && skipCount.MatchString(words[0]) {
		return status, nil
	}
	return status, words
}

// setWord records a status word from a pytest log. A word that only starts like a status, as "ERROR:" does, is none.
func (s Statuses) setWord(name string, status Status) {
	if slices.Contains(pytestStatuses, status) {
		s[name] = status
	}
}

// pytestFirstWord reads pytest's summary, and ends each name at its first space.
func pytestFirstWord(rename func(string) string) format {
	return func(log string, found Statuses) {
		for line := range strings.SplitSeq(log, "\n") {
			if status, words := summaryLine(line); len(words) > 0 {
				found.setWord(rename(words[0]), status)
			}
		}
	}
}

// shortenPathParameter turns test[/tmp/x/a.txt] into test[/a.txt], and drops what follows the last bracket.
func shortenPathParameter(name string) string {
	open, end := strings.Index(name, "["), strings.LastIndex(name, "]")
	if open < 0 || end < open {
		return name
	}
	parameter := name[open+1 : end]
	if strings.HasPrefix(parameter, "/") && !strings.HasPrefix(parameter, "//") && !strings.Contains(parameter, "*") {
		parameter = parameter[strings.LastIndex(parameter, "/"):]
	}
	return name[:open+1] + parameter + "]"
}

// pytestWholeName keeps the spaces in names, and also reads the "name STATUS" lines of old versions of pytest.
func pytestWholeName(log string, found Statuses) {
	for line := range strings.SplitSeq(log, "\n") {
		line = colourOrCtrl.ReplaceAllString(line, "")
		if strings.HasPrefix(line, string(Failed)) {
			line, _, _ = strings.Cut(line, " - ")
		}
		status, words := summaryLine(line)
		if status == Missing && !strings.HasSuffix(line, " ") {
			if words = strings.Fields(line); len(words) > 0 {
				status, words = Status(words[len(words)-1]), words[:len(words)-1]
			}
		}
		if len(words) > 0 {
			found.setWord(strings.Join(words, " "), status)
		}
	}
}

func seaborn(log string, found Statuses) {
	for line := range strings.SplitSeq(log, "\n") {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case strings.HasPrefix(line, string(Failed)):
			found[words[1]] = Failed
		case strings.Contains(line, " PASSED "):
			if words[1] == string(Passed) {
				found[words[0]] = Passed
			}
		case strings.HasPrefix(line, string(Passed)):
			found[words[1]] = Passed
		}
	}
}

var unittestEndings = map[string]Status{"ok": Passed, "OK": Passed, " OK": Passed, "FAIL": Failed, "ERROR": Errored} //nolint:gocritic // a runner does print that space

// django reads unittest's verbose lines, "name ... ok". What a test prints may push its "ok" to a later line.
func django(log string, found Statuses) {
	const (
		dots = " ... "
		// One data set lists this docstring, which shares its line with other output.
		versionTest = "--version is equivalent to version"
		// One test's name follows this message with no line break.
		migration = "Applying sites.0002_alter_domain_unique..."
	)
	running := ""
	for line := range strings.SplitSeq(log, "\n") {
		line = strings.TrimSpace(line)
		if strings.Contains(line, versionTest) {
			found[versionTest] = Passed
		}
		if last := strings.LastIndex(line, dots); last >= 0 {
			running, _, _ = strings.Cut(line, dots)
			if status, ok := unittestEndings[line[last+len(dots):]]; ok {
				name := line[:last]
				if status == Passed && strings.HasPrefix(name, migration+"test_no_migrations") {
					name = name[len(migration):]
				}
				found[name] = status
			}
		}
		if name, _, ok := strings.Cut(line, dots+"skipped"); ok {
			found[name] = Skipped
		}
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "ok") && running != "":
			found[running] = Passed
		case len(words) < 2:
		case strings.HasPrefix(line, "FAIL:"):
			found[words[1]] = Failed
		case strings.HasPrefix(line, "ERROR:"):
			found[words[1]] = Errored
		}
	}
}

var (
	sympyEndings = map[string]Status{"ok": Passed, "F": Failed, "E": Errored}
	sympyHeading = regexp.MustCompile(` (.*\.py:.*) `)
)

// sympy reads bin/test's lines, "test_name ok", and the headings over its tracebacks, "___ a.py:test_name ___".
func sympy(log string, found Statuses) {
	for line := range strings.SplitSeq(log, "\n") {
		if strings.Contains(line, ".py:") {
			if heading := sympyHeading.FindStringSubmatch(line); heading != nil {
				found[heading[1]] = Failed
			}
		}
		words := strings.Fields(line)
		if len(words) < 2 || !strings.HasPrefix(words[0], "test_") {
			continue
		}
		if status, ok := sympyEndings[words[len(words)-1]]; ok {
			found[words[0]] = status
		}
	}
}
