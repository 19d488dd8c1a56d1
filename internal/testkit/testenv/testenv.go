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
// With -short, no test that needs a tool runs.
func Require(tb testing.TB, tools ...string) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("-short leaves out what needs", tools)
	}
	var missing []string
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			missing = append(missing, tool)
		}
	}
	if len(missing) > 0 {
		stop(tb, "this test needs "+strings.Join(missing, " and ")+" on PATH")
	}
}

// RequireBuildah is Require for buildah, whose RUN steps need an ordinary user to have a range of user ids.
func RequireBuildah(tb testing.TB) {
	tb.Helper()
	Require(tb, "buildah")
	if os.Geteuid() != 0 && exec.CommandContext(tb.Context(), "buildah", "unshare", "awk", "END { exit NR < 2 }", "/proc/self/uid_map").Run() != nil {
		stop(tb, "this test needs a range for this user in /etc/subuid")
	}
}

// RequireJUnit is Require for JUnit 4 and 5, where Debian puts them.
func RequireJUnit(tb testing.TB) {
	tb.Helper()
	Require(tb, "javac")
	for _, jar := range []string{"/usr/share/java/junit4.jar", "/usr/share/java/junit-platform-console.jar"} {
		if _, err := os.Stat(jar); err != nil {
			stop(tb, "this test needs "+jar)
		}
	}
}

func stop(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}
