package event_test

import (
	"fmt"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func TestStepsClimbTheLadder(t *testing.T) {
	ladder := func(tests event.Tests) (steps []string) {
		for _, step := range tests.Steps() {
			steps = append(steps, fmt.Sprintf("%d %s, hidden %t", step.Stage, step, step.Hidden()))
		}
		return steps
	}
	want.Equal(t, ladder(event.Tests{Failing: []string{"f"}, Passing: []string{"p"}, Public: "a", Private: "b", Adversarial: "c"}), []string{
		"0 test f, hidden false",
		"1 test p, hidden false",
		"1 the public suite, hidden false",
		"2 the private suite, hidden true",
		"3 the adversarial suite, hidden true",
	})
	want.Equal(t, ladder(event.Tests{Passing: []string{"p"}, Public: "a"}), []string{"0 the public suite, hidden false", "1 test p, hidden false"})
}

func TestANewTitleChecksNothingAgain(t *testing.T) {
	want.Equal(t, event.CheckOf(event.Bug{Title: "old", Reference: "fix"}), event.CheckOf(event.Bug{Title: "new", Reference: "fix"}))
}
