package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func TestWilsonAgreesWithPublishedIntervals(t *testing.T) {
	// From Newcombe's comparison of seven methods (Statistics in Medicine 17, 1998).
	for want, of := range map[string][2]float64{"0.2553 0.3662": {81, 263}, "0.0624 0.1605": {15, 148}, "0.0000 0.1611": {0, 20}, "0.0061 0.1718": {1, 29}} {
		low, high := wilson(of[0]/of[1], of[1])
		if got := fmt.Sprintf("%.4f %.4f", low, high); got != want {
			t.Errorf("%v: %s, want %s", of, got, want)
		}
	}
}

func TestTheColumnsAgreeWithTheScore(t *testing.T) {
	contest, seq := Spec().NewContest(), 0
	state := func(kind, task, tool string, data any) {
		fact, err := publish.Fact(kind, data)
		seq++
		fact.Contest, fact.Track, fact.Task, fact.Entrant, fact.Seq = "c", event.Track, task, tool, seq
		if err != nil || fact.Seal() != nil {
			t.Fatal(kind, err)
		}
		if _, err := contest.Add(fact); err != nil {
			t.Fatal(err)
		}
	}
	ids := []string{"broken", "private", "public", "unattempted", "unattempted-broken", "unpicked"}
	state(event.KindScope, "", "", event.Scope{Tasks: ids[:5]})
	for _, id := range ids {
		bug := event.Bug{Tests: event.Tests{Failing: []string{"1", "2"}}}
		if id == "private" {
			bug.Tests = event.Tests{Failing: []string{"1"}, Private: "suite"}
		} else if strings.HasSuffix(id, "broken") {
			bug = event.Bug{Problem: "it has no tests"}
		}
		state(event.KindBug, id, "", bug)
	}
	for _, line := range []string{"a private overfit fix", "a public fix", "a broken fix", "a unpicked fix", "b private overfit", "b public fix", "c broken fix"} {
		var patches event.Patches
		words := strings.Fields(line)
		for _, name := range words[2:] {
			patches.Files = append(patches.Files, event.Patch{Name: name, Blob: name})
		}
		state(event.KindPatches, words[1], words[0], patches)
	}
	var tasks []grading.Task
	for jobs, more := (&rulestest.Jobs{}), true; more; more = len(jobs.Wave(evaluate)) > 0 {
		tasks = nil
		for _, id := range ids {
			tasks = append(tasks, contest.Grade(id, grading.Run{Jobs: jobs}))
		}
	}
	board, got := contest.Board(tasks, grading.Run{}), ""
	for _, e := range board.Entries {
		got += fmt.Sprintf("\n%s %g:", e.Entrant, *e.Score)
		for _, column := range board.Columns {
			got += fmt.Sprintf(" %s=%.2g", column.Name, e.Figures[column.Name])
		}
	}
	want := `
a 2: attempted=2 plausible=1 correct=1 unique=1 overfitting=0 bugs=3 share=0.67 share_low=0.21 share_high=0.94
b 1: attempted=2 plausible=1 correct=0 unique=0 overfitting=1 bugs=3 share=0.33 share_low=0.061 share_high=0.79
c 0: attempted=0 plausible=0 correct=0 unique=0 overfitting=0 bugs=3 share=0 share_low=0 share_high=0.56`
	if got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}
