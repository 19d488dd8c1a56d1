package sandbox

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"
)

func openShells(t *testing.T, limits Limits, args ...string) *Shells {
	t.Helper()
	limits.Wall = time.Minute
	sh, err := confined(t).Shells(t.Context(), Spec{Limits: limits, Processes: []Process{{Args: args}}})
	check(t, err)
	t.Cleanup(func() { check(t, sh.Close()) })
	return sh
}

// converse types into a new shell, and returns all that it showed before it ended.
func converse(t *testing.T, sh *Shells, typed string) string {
	t.Helper()
	pty, err := sh.Start()
	check(t, err)
	defer pty.Close()
	check(t, pty.SetDeadline(time.Now().Add(30*time.Second)))
	must(io.WriteString(pty, typed+"\n"))
	shown, err := io.ReadAll(pty)
	if !strings.Contains(err.Error(), "input/output error") {
		t.Fatalf("%v, after %q", err, shown)
	}
	return string(shown)
}

func TestShellsShareFilesAndTakeTheirJobsWithThem(t *testing.T) {
	sh := openShells(t, Limits{}, "bash", "--norc")
	converse(t, sh, "tty >/tmp/name; nohup sleep 600 2>/dev/tty >/dev/tty & exit")
	if shown := converse(t, sh, "cat /tmp/name >/dev/stdout; exit"); !strings.Contains(shown, "/dev/pts/0") {
		t.Errorf("the second shell showed %q", shown)
	}
}

func TestShellsOutliveOneThatPassesTheMemoryLimit(t *testing.T) {
	sh := openShells(t, Limits{MemoryBytes: 64 << 20, Processes: 20}, "bash", "--norc")
	if shown := converse(t, sh, "head -c 400M /dev/zero | tail >/dev/null && echo fit$?; exit"); strings.Contains(shown, "fit0") {
		t.Errorf("400 MiB fitted: %q", shown)
	}
	if shown := converse(t, sh, "echo $((6*7)); exit"); !strings.Contains(shown, "42") {
		t.Errorf("the next shell showed %q", shown)
	}
}

func TestShellsSayWhyTheyCannotStart(t *testing.T) {
	if _, err := openShells(t, Limits{}, "no-such-shell").Start(); !errors.Is(err, ErrCannotStart) {
		t.Errorf("a missing program gave %v", err)
	}
	if _, err := Unconfined().Shells(t.Context(), Spec{Processes: []Process{{Args: []string{"sh"}}}}); err == nil {
		t.Error("shells were opened without a sandbox")
	}
}
