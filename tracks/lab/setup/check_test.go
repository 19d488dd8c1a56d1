package setup

import (
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

func TestATrialHasItsFirstJudgedFailureAndItsSlowestRun(t *testing.T) {
	got := summarise([]event.Test{{Name: "shown", Unjudged: true}, {Name: "a"}, {Name: "b"}, {Name: "c"}}, []event.Outcome{
		{Verdict: event.Crash},
		{Verdict: event.Pass, Runs: []event.Run{{CPUMillis: 5}, {CPUMillis: 70}}},
		{Verdict: event.WrongOutput, Reason: "line 2 differs"},
		{Verdict: event.Timeout, Runs: []event.Run{{CPUMillis: 60}}},
	})
	if got.verdict != event.WrongOutput || got.reason != "test b: line 2 differs" || got.slowestMillis() != 70 {
		t.Errorf("trial = %+v", got)
	}
}

func TestSolutionsWithNoToolsAreLeftOut(t *testing.T) {
	recipe := event.Recipe{Languages: []event.Language{{Extensions: []string{".c"}, Toolchain: "gcc 12"}, {Extensions: []string{".java"}}}}
	var paths []string
	for _, r := range runnable([]labpolicy.Reference{{Path: "a.c"}, {Path: "B.java"}, {Path: "folder"}}, recipe) {
		paths = append(paths, r.Path)
	}
	want.Equal(t, paths, []string{"a.c", "folder"})
}
