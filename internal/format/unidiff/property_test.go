package unidiff_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func TestDamagedRealDiffsGiveTheEditedFile(t *testing.T) {
	testenv.Require(t, "diff")
	damages := [][2]string{
		{`^$`, ""}, {`\n`, "\r\n"}, {`\n\z`, ""}, {`(?m)^ $`, ""}, {`(?s)\A.*\z`, "Try:\n```diff\n${0}```\n- done\n"},
		{`(?m)^--- a/`, "--- /work//src/"}, {`(?m)^(@@ -\d+),\d\d* `, "$1,99 "},
		{`(?m)^(@@ -\d+),\d+ (\+\d+),\d+`, "$1,1 $2,1"}, {`(?m)^@@ -`, "@@ -1"}, {`(?m)^@@.*`, "@@ @@"}, {`(?m)^ \t`, "     "},
	}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for round := range 120 {
		var before, after string
		for i := range 5 + random.IntN(30) {
			text := fmt.Sprintf("%s%d\n", []string{"", "\t", "-- ", "++ ", "\n", " "}[random.IntN(6)], i)
			before += text
			after += []string{"", "new" + text, text + "+" + text, text}[min(random.IntN(20), 3)]
		}
		before, after = before[:len(before)-random.IntN(2)], after[:len(after)-random.IntN(2)]
		if before == after {
			continue
		}
		if err := unidiff.Write(dir, []unidiff.Change{{Path: "a/f", Content: []byte(before)}, {Path: "b/f", Content: []byte(after)}}); err != nil {
			t.Fatal(err)
		}
		format := []string{"-u", "-c", "-U0"}[round%3]
		command := exec.Command("diff", format, "a/f", "b/f")
		command.Dir = dir
		text, _ := command.Output() // diff exits 1 when the files differ
		for i, damage := range damages {
			if format != "-u" && i > 5 {
				break // the rest need unified context
			}
			damaged := regexp.MustCompile(damage[0]).ReplaceAll(text, []byte(damage[1]))
			got := outcome(unidiff.Apply(fstest.MapFS{"f": {Data: []byte(before)}}, damaged))
			if got != "f="+after+";" {
				t.Fatalf("round %d, damage %d: got %q, want %q from\n%s", round, i, got, after, damaged)
			}
		}
	}
}
