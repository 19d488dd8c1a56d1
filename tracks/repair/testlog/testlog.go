// Package testlog reads the output of test runners, and grades it as the SWE-bench harness does. It does no I/O.
//
// A data set lists its tests under the names that the harness's parsers gave them, oddities included, so a format here
// must cut a name exactly where the harness cuts it.
package testlog

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Status is what a log says of a test.
type Status string

// The statuses, spelt as the harness spells them.
const (
	Passed          Status = "PASSED"
	Failed          Status = "FAILED"
	Errored         Status = "ERROR"
	Skipped         Status = "SKIPPED"
	ExpectedFailure Status = "XFAIL"
	// Missing is the status of a test that the log does not mention.
	Missing Status = ""
)

// Statuses maps the name of each test in a log to the last status that the log gives it.
type Statuses map[string]Status

// What an evaluation script prints before and after its tests. ExitMarker is followed by ": " and the tests' exit status.
const (
	StartMarker = ">>>>> Start Test Output"
	EndMarker   = ">>>>> End Test Output"
	ExitMarker  = ">>>>> Test Exit Code"
)

// The reasons why a log proves nothing.
var (
	ErrNotStarted   = errors.New("the evaluation script did not reach the tests")
	ErrNotFinished  = errors.New("the evaluation script stopped during the tests")
	ErrNoTests      = errors.New("the log reports no test")
	ErrContradicted = errors.New("the log reports no failure, but the tests ended with an error")
)

var (
	exitStatus = regexp.MustCompile(ExitMarker + `:\s*(-?\d+)`)
	// The totals of those runners whose formats list only failures.
	someTestsRan = regexp.MustCompile(`(?m)Executed [1-9]\d* of \d|TOTAL: [1-9]\d* (SUCCESS|FAILED)|[1-9]\d* (passing|specs?, \d+ failure)` +
		`|Tests:\s+[1-9]|Test Suites:\s+(\d+ \w+, )*[1-9]\d* total|^# tests [1-9]|': ok$`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Parse reads a runner's bare output. A Parser that Find did not return finds no tests.
func (p Parser) Parse(output string) Statuses {
	found := Statuses{}
	if read, ok := formats[p]; ok {
		read(lineEnds.Replace(output), found)
	}
	return found
}

// Read reads the whole log of an evaluation script, with standard output and error in one stream.
// After an error the instance is unresolved, whatever the statuses are.
func (p Parser) Read(log string) (Statuses, error) {
	// The last markers count: scripts print the patch before they start, and it may hold markers and results of its own.
	start := strings.LastIndex(log, StartMarker)
	if start < 0 {
		return nil, ErrNotStarted
	}
	log = log[start+len(StartMarker):]
	end := strings.LastIndex(log, EndMarker)
	if end < 0 {
		return p.Parse(log), ErrNotFinished
	}
	found := p.Parse(log[:end])
	if len(found) == 0 {
		// The end marker goes to standard error, and may overtake a runner's buffered output.
		found = p.Parse(log)
	}
	if len(found) == 0 {
		if someTestsRan.MatchString(lineEnds.Replace(log)) {
			return found, nil
		}
		return found, ErrNoTests
	}
	if status := lastExitStatus(log); status != 0 && !found.anyFailure() {
		return found, fmt.Errorf("%w: exit status %d", ErrContradicted, status)
	}
	return found, nil
}

// lastExitStatus is 0 if the log records none. Only the last one is sure to be the script's, and not the tested program's.
func lastExitStatus(log string) int {
	all := exitStatus.FindAllStringSubmatch(log, -1)
	if len(all) == 0 {
		return 0
	}
	status, _ := strconv.Atoi(all[len(all)-1][1])
	return status
}

func (s Statuses) anyFailure() bool {
	for _, status := range s {
		if status == Failed || status == Errored {
			return true
		}
	}
	return false
}
