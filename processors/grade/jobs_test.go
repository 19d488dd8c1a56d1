package grade

import (
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

func TestWarningsShowTheEndOfALog(t *testing.T) {
	d := view.Tally{Counts: schemas.JobCounts{Blocked: 1, Errored: 2}, Problems: map[grading.State]string{
		grading.Blocked: "no image\nstep 3 failed\n", grading.Errored: "no build\ncc a.c\nwarning: forged",
	}}
	want := []string{
		"task t: 1 job cannot run: no image\n    step 3 failed",
		"task t: 2 jobs errored, which the same command again retries: no build\n    cc a.c\n    warning: forged",
	}
	if got := jobWarnings("t", d); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	got := indented("no build\n" + strings.Repeat("é", maxProblemBytes) + "\nthe cause")
	if len(got) > maxProblemBytes+30 || !strings.HasPrefix(got, "no build\n    ...é") || !strings.HasSuffix(got, "\n    the cause") {
		t.Errorf("a long log became %d bytes: %.40q", len(got), got)
	}
}
