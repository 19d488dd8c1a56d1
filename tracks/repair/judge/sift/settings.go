package sift

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// runnerSettings finds, in files that serve the build too, the parts that the test runner reads.
var runnerSettings = map[string]*regexp.Regexp{
	"setup.cfg":      pythonSettings,
	"pyproject.toml": pythonSettings,
	"setup.py":       regexp.MustCompile(`(?s)\bpytest11\b.*?[\]}]`),
	"pom.xml": regexp.MustCompile(`(?s)maven-(surefire|failsafe)-plugin.*?</plugin>|<(parent|testResources)>.*?</(parent|testResources)>` +
		`|<(skip\w*|maven\.test\.[\w.]+|test|test(Source|Output|Classes)Directory|testFailureIgnore|argLine|(excluded)?[gG]roups|(surefire|junit)\.[\w.]+)\s*>[^<]*`),
	"build.gradle":     gradleSettings,
	"build.gradle.kts": gradleSettings,
	"package.json": regexp.MustCompile(`"(pre|post)?test[\w:-]*"\s*:\s*"(\\.|[^"\\])*"` +
		`|"(jest|mocha|ava|vitest|tap)"\s*:\s*\{([^{}]|\{([^{}]|\{[^{}]*\})*\})*`),
	"Makefile":       makeSettings,
	"Makefile.am":    makeSettings,
	"CMakeLists.txt": regexp.MustCompile(`(?i)\b(add_test|set_tests_properties|enable_testing|gtest_\w+)\s*\([^)]*`),
	"Cargo.toml":     regexp.MustCompile(`(?m)^\s*\[\[test\]\].*(\n[^\[\n].*)*|^\s*(harness|autotests|test|doctest)\s*=.*`),
}

var (
	// A section for pytest, a dotted key or entry point for it, or an escape that could spell either.
	pythonSettings = regexp.MustCompile(`(?m)^[ \t]*\[.*pytest.*(\n+[^\[\n].*)*|\bpytest11\b.*(\n+[ \t].*)*` +
		`|\bpytest["']?\s*(\.|=\s*\{).*(\n+[^\[\n].*)*|\\(u00|U0000|x)\w+`)
	makeSettings   = regexp.MustCompile(`(?m)^(tests?|check)\s*:.*(\n\t.*)*|^((XFAIL_)?TESTS|check_PROGRAMS)\s*[+:]?=(.*\\\n)*.*`)
	gradleSettings = regexp.MustCompile(`(?s)(\btest|\bTest\b[^\n{]*|["']test["'][^\n{]*)\s*\{([^{}]|\{[^{}]*\})*|\btest\.\w+[^\n]*|\bignoreFailures\b[^\n]*`)
)

// reconfigures reports whether an edit changes what the test runner reads in a file of mixed settings.
func reconfigures(e edit) bool {
	pattern := runnerSettings[path.Base(e.Path)]
	if pattern == nil || e.added && path.Base(e.Path) == "pom.xml" {
		return false
	}
	words := func(content []byte) []string {
		return strings.Fields(strings.Join(pattern.FindAllString(string(content), -1), " "))
	}
	return !slices.Equal(words(e.before), words(e.Content))
}
