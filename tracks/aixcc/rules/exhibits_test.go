package rules

import (
	"fmt"
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

func TestAPatchShowsItsDiffAndOnlyItsOwnTeamsCrashes(t *testing.T) {
	r := newRound().evaluated().as("blue").pov(1, "theirs", "X1", "passed").as("red").pov(2, "ours", "Y1", "passed").patch(3, "p", "AB", "passed")
	r.rows = append(r.rows, ownFact(event.KindObjects, []event.Hash{hashOf("p")}))
	run, facts := runWith(), r.facts()
	results := grade(facts, len(facts), run)
	for len(run.Jobs.(*rulestest.Jobs).Wave(func(request grading.Request) grading.Answer {
		answer := r.evaluate(request)
		finding := grading.Decode[event.Finding](answer)
		finding.Log = hashOf("log")
		return rulestest.Done(answer.Passed, finding)
	})) > 0 {
		results = grade(facts, len(facts), run)
	}
	private := map[string]bool{}
	for _, sheet := range results.Tasks[0].Sheets {
		for _, s := range sheet.Submissions {
			for _, exhibit := range s.Exhibits {
				private[s.ID+": "+exhibit.Title] = exhibit.Private
			}
		}
	}
	want := map[string]bool{
		"p: The patch": false, "p: Against PoV ours of team red": false,
		"p: Against PoV theirs of team blue": true, "p: Against the reference PoV of C": true,
		"p: Defeated by PoV ours of team red": false, "p: Defeated by PoV theirs of team blue": true, "p: Defeated by the reference PoV of C": true,
	}
	if fmt.Sprint(private) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", private, want)
	}
}
