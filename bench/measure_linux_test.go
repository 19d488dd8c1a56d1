package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestParseStatSurvivesAnAwkwardProgramName(t *testing.T) {
	t.Parallel()
	got, err := parseStat("7 (a) b (c) S 5 7 7 0 -1 4194304 90 0 0 0 120 30 9 9 20 0 1 0 100 5000 3 0\n")
	want := process{parent: 5, cpu: 1500 * time.Millisecond, residentBytes: 3 * int64(os.Getpagesize())}
	if err != nil || got != want {
		t.Errorf("parseStat = %+v, %v; want %+v", got, err, want)
	}
}

func TestTheTreeHoldsDescendantsOnly(t *testing.T) {
	t.Parallel()
	// The grandchild prints its id and lives until its input is closed.
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `sh -c 'echo $$; read line; true'; true`)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
			t.Error(err)
		}
	}()
	var grandchild int
	if _, err := fmt.Fscanln(stdout, &grandchild); err != nil {
		t.Fatal(err)
	}

	tree := newProcessTree(cmd.Process.Pid)
	tree.sample()
	if _, ok := tree.members[grandchild]; !ok || len(tree.members) != 2 {
		t.Errorf("members = %v, want %d and %d", tree.members, cmd.Process.Pid, grandchild)
	}
}

func TestAFailedCommandIsNoMeasurement(t *testing.T) {
	t.Parallel()
	_, _, err := measure(t.Context(), "sh", "-c", "printf 'disk %s' full >&2; exit 1")
	if err == nil || !strings.Contains(err.Error(), "disk full") {
		t.Errorf("error = %v, want the command's message", err)
	}
}

func TestCommandsRunWithDefaults(t *testing.T) {
	t.Setenv("SCORELINE_PREFIX", "mine")
	if _, out, err := measure(t.Context(), "sh", "-c", `printf "[$SCORELINE_PREFIX]"`); err != nil || string(out) != "[]" {
		t.Errorf("output = %q, %v; want []", out, err)
	}
}

func TestMedianTakesEachFigureOnItsOwn(t *testing.T) {
	t.Parallel()
	if got, want := median([]cost{{9, 1, 5}, {1, 2, 4}, {3, 7, 6}}), (cost{3, 2, 5}); got != want {
		t.Errorf("median = %v, want %v", got, want)
	}
}
