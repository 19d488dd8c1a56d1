package unidiff_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// harness applies a diff to the file f with the SWE-bench harness's commands, and says which one took it.
func harness(t *testing.T, dir, content, diff string) (result, tool string) {
	t.Helper()
	for _, words := range [][]string{{"git", "apply"}, {"patch", "--batch", "--forward", "--fuzz=5", "-p1"}} {
		if err := unidiff.Write(dir, []unidiff.Change{{Path: "f", Content: []byte(content)}}); err != nil {
			t.Fatal(err)
		}
		command := exec.Command(words[0], words[1:]...)
		command.Dir, command.Stdin = dir, strings.NewReader(diff)
		command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
		if command.Run() == nil {
			patched, err := os.ReadFile(filepath.Join(dir, "f"))
			if err != nil {
				t.Fatal(err)
			}
			return string(patched), words[0]
		}
	}
	return "", ""
}

func TestStaleDiffsGiveWhatGitAndPatchGive(t *testing.T) {
	for _, tool := range []string{"diff", "git", "patch"} {
		testenv.Require(t, tool)
	}
	random, dir, taken := rand.New(rand.NewPCG(3, 4)), t.TempDir(), map[string]int{}
	for round := range 300 {
		variety := []int{3, 8, 1000}[round%3]
		fresh := func() string { return fmt.Sprintf("line %d\n", random.IntN(variety)) }
		vary := func(lines []string, odds int) (varied []string) {
			for _, l := range lines {
				varied = append(varied, [][]string{{}, {fresh()}, {l, fresh()}, {l}}[min(random.IntN(odds), 3)]...)
			}
			return varied
		}
		var old []string
		for range 4 + random.IntN(40) {
			old = append(old, fresh())
		}
		fixed, current := vary(old, 35), strings.Join(vary(old, 25), "")
		if slices.Equal(old, fixed) {
			continue
		}
		sides := []unidiff.Change{{Path: "a/f", Content: []byte(strings.Join(old, ""))}, {Path: "b/f", Content: []byte(strings.Join(fixed, ""))}}
		if err := unidiff.Write(dir, sides); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("diff", fmt.Sprint("-U", []int{3, 3, 3, 1, 0, 6}[random.IntN(6)]), "a/f", "b/f")
		command.Dir = dir
		diff, _ := command.Output() // diff exits 1 when the files differ
		want, tool := harness(t, dir, current, string(diff))
		taken[tool]++
		tree := fstest.MapFS{"f": {Data: []byte(current)}}
		parts, err := unidiff.ApplyParts(tree, diff, true)
		if err != nil {
			t.Fatal(err)
		}
		got := outcome(parts.Result, nil)
		if tool == "" {
			if strict, _ := unidiff.Apply(tree, diff); got != outcome(strict, nil) {
				t.Errorf("round %d: fuzz took what the harness refuses:\n%s\non %q", round, diff, current)
			}
		} else if len(parts.Misfits) > 0 || got != "f="+want+";" && (got != "" || want != current) {
			t.Errorf("round %d: got %q, but %s gives %q from\n%s\non %q", round, got, tool, want, diff, current)
		}
	}
	if taken["git"] < 20 || taken["patch"] < 20 || taken[""] < 20 {
		t.Errorf("the rounds are one-sided: %v", taken)
	}
}

func TestStaleContextIsRecordedAndOnlyTakenIfAsked(t *testing.T) {
	for _, hunk := range []string{"@@ -1,3 +1,3 @@\n a\n-b\n+B\n z\n", "@@ -1,4 +1,4 @@\n a\n-b\n+B\n z\n"} {
		diff := []byte(head("f") + hunk)
		parts, err := unidiff.ApplyParts(sample, diff, true)
		if got := outcome(parts.Result, err); got != "f=a\nB\nc\n;" || !strings.Contains(strings.Join(parts.Repairs, ";"), "context is stale") {
			t.Errorf("with fuzz: %q, repairs %q", got, parts.Repairs)
		}
		if parts, _ = unidiff.ApplyParts(sample, diff, false); len(parts.Misfits) != 1 || parts.Changes != nil {
			t.Errorf("without fuzz: %+v", parts)
		}
	}
}
