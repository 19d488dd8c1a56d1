// Package testenv decides what a test does on a machine that lacks a tool.
package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Require skips the test unless every tool is on PATH. When CI is set it fails
// the test instead, so that a green build means that everything ran.
func Require(tb testing.TB, tools ...string) {
	tb.Helper()
	var missing []string
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			missing = append(missing, tool)
		}
	}
	if len(missing) == 0 {
		return
	}
	stop := tb.Skipf
	if os.Getenv("CI") != "" {
		stop = tb.Fatalf
	}
	stop("this test needs %s on PATH", strings.Join(missing, " and "))
}
