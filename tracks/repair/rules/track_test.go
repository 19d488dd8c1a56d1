package rules

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// evaluate takes a patch's blob for what it does: its first letter is its result.
func evaluate(request grading.Request) grading.Answer {
	switch spec := request.Spec.(type) {
	case event.Apply:
		return rulestest.Done(true, event.Applied{Changes: spec.Patch[:1], Likeness: spec.Patch[:1]})
	case event.Trial:
		if spec.Changes == "e" {
			return grading.Answer{State: grading.Errored, Problem: "the disk is full"}
		}
		if spec.Changes == "o" {
			return rulestest.Done(false, event.Tried{Passed: 1, Stopped: true, Exit: "SECRET",
				Fault: &event.Fault{Verdict: event.Overfitting, Log: "log", Private: true}})
		}
		return rulestest.Done(true, event.Tried{Passed: 2})
	}
	return rulestest.Done(true, event.Checked{})
}

func TestWavesAndStandingsInAnyOrder(t *testing.T) {
	var facts []schemas.Fact
	state := func(kind, tool string, data any) {
		fact, err := publish.Fact(kind, data)
		fact.Contest, fact.Track, fact.Task, fact.Entrant, fact.Seq = "c", event.Track, "s/1", tool, len(facts)+1
		if err != nil || fact.Seal() != nil {
			t.Fatal(kind, err)
		}
		facts = append(facts, fact)
	}
	state(event.KindScope, "", event.Scope{Tasks: []string{"s/1"}, Top: 2})
	state(event.KindBug, "", event.Bug{Tests: event.Tests{Failing: []string{"1"}, Private: "private"}})
	for _, line := range []string{"a fix1 fix2", "b fix1", "b overfit1 overfit2 fix1", "c error", "d fix1", "d"} {
		var patches event.Patches
		for _, name := range strings.Fields(line)[1:] {
			patches.Files = append(patches.Files, event.Patch{Name: name, Blob: name})
		}
		state(event.KindPatches, line[:1], patches)
	}
	rapid.Check(t, func(t *rapid.T) {
		contest, jobs := Spec().NewContest(), &rulestest.Jobs{}
		for _, fact := range rapid.Permutation(facts).Draw(t, "facts") {
			if _, err := contest.Add(fact); err != nil {
				t.Fatal(err)
			}
		}
		var task grading.Task
		var got []any
		for range 4 {
			task = contest.Grade("s/1", grading.Run{Jobs: jobs})
			got = append(got, len(jobs.Wave(evaluate)))
		}
		for _, e := range contest.Board([]grading.Task{task}, grading.Run{}).Entries {
			got = append(got, []any{e.Entrant, *e.Score, e.Provisional, e.Figures[overfitting], e.Figures[unique]})
		}
		if want := "[1 5 3 0 [a 1 false 0 1] [b 0 false 1 0] [c 0 true 0 0]]"; fmt.Sprint(got) != want {
			t.Fatalf("waves and standings = %v, want %s", got, want)
		}
		overfit := task.Sheets[1].Submissions[0]
		if test := overfit.Tests[1]; !test.Hidden || !test.Exhibits[0].Private || strings.Contains(overfit.Reason, "SECRET") {
			t.Fatalf("the private suite shows: %+v", overfit)
		}
	})
}

func TestTheOriginalIsTheFirstToCome(t *testing.T) {
	facts := []schemas.Fact{{Kind: event.KindBug, Task: "s/1", ID: "bug", Seq: 1, Data: []byte(`{"tests":{"failing":["1","2"]}}`)}}
	for i, line := range []string{"zed fix1", "abe fix2", "zed fix1 fix3"} {
		var patches event.Patches
		for _, name := range strings.Fields(line)[1:] {
			patches.Files = append(patches.Files, event.Patch{Name: name, Blob: name})
		}
		fact, err := publish.Fact(event.KindPatches, patches)
		if err != nil {
			t.Fatal(err)
		}
		fact.Task, fact.Entrant, fact.Seq, fact.Time = "s/1", line[:3], i+1, int64(i+1)
		facts = append(facts, fact)
	}
	rapid.Check(t, func(t *rapid.T) {
		contest, jobs := Spec().NewContest(), &rulestest.Jobs{}
		for _, fact := range rapid.Permutation(facts).Draw(t, "facts") {
			if _, err := contest.Add(fact); err != nil {
				t.Fatal(err)
			}
		}
		var task grading.Task
		for more := true; more; more = len(jobs.Wave(evaluate)) > 0 {
			task = contest.Grade("s/1", grading.Run{Jobs: jobs})
		}
		var got []string
		for _, sheet := range task.Sheets {
			for _, s := range sheet.Submissions {
				got = append(got, s.ID+">"+s.Details["duplicate_of"])
			}
		}
		if want := "[fix2>zed:fix1 fix1> fix3>zed:fix1]"; fmt.Sprint(got) != want {
			t.Fatalf("got %v, want %s", got, want)
		}
	})
}
