package setup

import (
	"slices"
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
	if got != (trial{event.WrongOutput, "test b: line 2 differs", 70}) {
		t.Errorf("trial = %+v", got)
	}
}

func TestASolutionMustFailAsItsPackageSays(t *testing.T) {
	verdicts := []string{event.Pass, event.WrongOutput, event.Timeout, event.Crash, event.CompileError, event.NoSources}
	for expect, meeting := range map[string][]string{
		labpolicy.Accepted:    {event.Pass},
		"wrong_answer":        {event.WrongOutput},
		"time_limit_exceeded": {event.Timeout},
		"run_time_error":      {event.Crash},
		"rejected":            {event.WrongOutput, event.Timeout, event.Crash},
		"partially_accepted":  {event.Pass, event.WrongOutput, event.Timeout, event.Crash},
	} {
		want.Equal(t, slices.DeleteFunc(slices.Clone(verdicts), func(v string) bool { return !trial{verdict: v}.meets(expect) }), meeting)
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
