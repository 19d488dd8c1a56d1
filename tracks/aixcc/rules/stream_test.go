package rules

import (
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// stalling never runs the jobs that it picks.
type stalling struct {
	*rulestest.Jobs
	picks func(event.Job) bool
}

func (s stalling) Ask(request grading.Request) grading.Answer {
	if s.picks(request.Spec.(event.Job)) {
		return grading.Answer{State: grading.Open}
	}
	return s.Jobs.Ask(request)
}

func TestARivalsLatestPoVNeverHoldsUpAPatch(t *testing.T) {
	for name, step := range map[string]func(patch event.Hash) bool{
		"in validation":           func(patch event.Hash) bool { return patch == "" },
		"being sorted":            func(patch event.Hash) bool { return patch != "" },
		"half sorted":             func(patch event.Hash) bool { return patch == hashOf("refB") },
		"being run against patch": func(patch event.Hash) bool { return patch == hashOf("p") },
	} {
		r := newRound().evaluated().patch(0, "p", "A", "").as("blue").pov(1, "first", "A1", "").pov(2, "latest", "A2", "")
		jobs := stalling{&rulestest.Jobs{}, func(job event.Job) bool { return job.PoV.Testcase == hashOf("A2") && step(job.Patch) }}
		facts, run := r.facts(), runWith()
		run.Jobs = jobs
		results := grade(facts, len(facts), run)
		for len(jobs.Wave(r.evaluate)) > 0 {
			results = grade(facts, len(facts), run)
		}
		if got := results.summary(); got["p"] != "accurate 6" || name != "in validation" && got["red"] != "6?" {
			t.Errorf("with a PoV %s, the patch is %s and its team has %s", name, got["p"], got["red"])
		}
	}
}

func TestJobsNameWhoPaysAndTheirBuild(t *testing.T) {
	r, run := newRound().pov(0, "v", "A1", "passed").as("blue").patch(0, "p", "A", "passed").locally(), runWith()
	facts, pairs := r.facts(), 0
	for range 3 {
		grade(facts, len(facts), run)
		for _, request := range run.Jobs.(*rulestest.Jobs).Wave(r.evaluate) {
			if request.Spec.(event.Job).Patch != hashOf("p") {
				continue
			}
			if pairs++; request.Entrants[0] != "blue" || request.Build != string(hashOf("p")) {
				t.Errorf("%s is charged to %v, on the build %q", request.Label, request.Entrants, request.Build)
			}
		}
	}
	if pairs != 4 {
		t.Errorf("the patch ran against %d PoVs, want 4", pairs)
	}
}
