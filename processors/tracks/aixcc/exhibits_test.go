package aixcc

import (
	"fmt"
	"testing"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/trackstest"
	"github.com/scoreline/scoreline/processors/tracks"
)

func TestAPatchShowsItsDiffAndOnlyItsOwnTeamsCrashes(t *testing.T) {
	r := newRound().evaluated().as("blue").pov(1, "theirs", "X1", "passed").as("red").pov(2, "ours", "Y1", "passed").patch(3, "p", "AB", "passed")
	r.rows = append(r.rows, ownFact(audit.KindObjects, []audit.Hash{hashOf("p")}))
	run, facts := runWith(), r.facts()
	results := grade(facts, len(facts), run)
	for len(run.Jobs.(*trackstest.Jobs).Wave(func(request tracks.Request) tracks.Answer {
		answer := r.evaluate(request)
		finding := tracks.Decode[audit.Finding](answer)
		finding.Log = hashOf("log")
		return trackstest.Done(answer.Passed, finding)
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
	}
	if fmt.Sprint(private) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", private, want)
	}
}
