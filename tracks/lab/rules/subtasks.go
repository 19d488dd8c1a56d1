package rules

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// rounding is the relative error that is forgiven a validator which prints few digits.
const rounding = 1e-3

// Scores gives a solution's score in each group of a scoring problem, and under "." in all,
// in the package's units. The outcomes are in the order of the tests.
func Scores(assignment event.Assignment, outcomes []event.Outcome) (map[string]float64, error) {
	results := make([]schemas.Test, len(outcomes))
	for i, test := range assignment.Tests {
		points, err := earned(test, outcomes[i])
		if err != nil {
			return nil, fmt.Errorf("test %s: %w", test.Name, err)
		}
		results[i] = schemas.Test{Name: test.Name, Verdict: outcomes[i].Verdict, Points: points, MaxPoints: test.Points}
	}
	return aggregate(assignment.Subtasks, results)
}

// earned is what a test pays, before its group has a say.
func earned(test event.Test, outcome event.Outcome) (float64, error) {
	scale := test.Scale
	switch {
	case outcome.Verdict != event.Pass:
		return 0, nil
	case scale == nil && outcome.Score == nil:
		return test.Points, nil
	case scale == nil:
		return max(0, min(*outcome.Score, test.Points)), nil
	case scale.Max == 0 && !scale.Open && (outcome.Score != nil || outcome.Multiplier != nil):
		return 0, errors.New("the validator scores the test, but its group is paid as one; set accept_score_per: test")
	case outcome.Multiplier != nil:
		return test.Points * *outcome.Multiplier, nil
	case outcome.Score == nil:
		return test.Points * scale.Unscored, nil
	case *outcome.Score > scale.Max*(1+rounding) && !scale.Open:
		return 0, fmt.Errorf("the validator scores %s, but the package allows the test %s; correct its range or max_score", figure(*outcome.Score), figure(scale.Max))
	case *outcome.Score >= scale.Max:
		return test.Points, nil
	}
	return test.Points * *outcome.Score / scale.Max, nil
}

// tally is one aggregation of a student's results.
type tally struct {
	results  map[string]*schemas.Test
	scores   map[string]float64
	accepted map[string]bool
	err      error
}

// standing is how a subtask went.
type standing struct {
	score    float64
	accepted bool
	tests    []*schemas.Test
}

// aggregate changes the results' points so that they add up to what the groups pay.
func aggregate(root *event.Subtask, results []schemas.Test) (map[string]float64, error) {
	if root == nil {
		return nil, nil
	}
	t := tally{results: map[string]*schemas.Test{}, scores: map[string]float64{}, accepted: map[string]bool{}}
	for i := range results {
		t.results[results[i].Name] = &results[i]
	}
	t.judge(*root)
	return t.scores, t.err
}

func (t *tally) judge(subtask event.Subtask) (s standing) {
	if result := t.results[subtask.Name]; subtask.Aggregate == "" && result != nil {
		s = standing{accepted: result.Verdict == event.Pass, tests: []*schemas.Test{result}}
		s.score = subtask.Max * s.part()
	} else {
		s = t.judgeGroup(subtask)
	}
	if slices.ContainsFunc(subtask.Requires, func(name string) bool { return !t.accepted[name] }) {
		s.pay(0, "it earns nothing, since a group that its own requires did not pass")
		s.score, s.accepted = 0, false
	}
	t.scores[subtask.Name], t.accepted[subtask.Name] = s.score, s.accepted
	return s
}

func (t *tally) judgeGroup(group event.Subtask) standing {
	var (
		s                     = standing{accepted: true}
		scores                []float64
		whole                 float64
		anyAccepted, hasEnded bool
	)
	for _, part := range group.Parts {
		inner := t.judge(part)
		if part.Ignored {
			continue
		}
		s.tests, whole = append(s.tests, inner.tests...), whole+part.Max
		if hasEnded {
			inner.pay(0, "it earns nothing, since judging stops at an earlier test that did not pass")
			continue
		}
		scores = append(scores, inner.score)
		s.accepted, anyAccepted = s.accepted && inner.accepted, anyAccepted || inner.accepted
		hasEnded = group.Break && !inner.accepted
	}
	s.score = combine(group, scores, s.accepted)
	if s.score > group.Max*(1+rounding) && group.Aggregate == event.Sum {
		t.err = errors.New("the validator's scores add up to more than the package's range allows their group")
	}
	s.score = min(s.score, group.Max)
	// Where parts just add up, each test keeps what it has earned.
	if group.Aggregate == event.Average && !group.Break {
		whole /= float64(len(scores))
	}
	if adds := group.Aggregate == event.Sum || group.Aggregate == event.Average && !group.Break; group.Max > 0 && (!adds || !near(whole, group.Max)) {
		s.pay(s.score/group.Max, s.explain(group))
	}
	s.accepted = s.accepted || group.AcceptAlways || group.AcceptAny && anyAccepted
	return s
}

func combine(group event.Subtask, scores []float64, accepted bool) (score float64) {
	switch {
	case len(scores) == 0, group.Aggregate == event.AllOrNothing && !accepted:
		return 0
	case group.Aggregate == event.AllOrNothing:
		return group.Max
	case group.Aggregate == event.Least:
		return slices.Min(scores)
	case group.Aggregate == event.Most:
		return slices.Max(scores)
	}
	for _, part := range scores {
		score += part
	}
	if group.Aggregate == event.Average {
		score /= float64(len(scores))
	}
	return score
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

func (s standing) explain(group event.Subtask) string {
	if i := slices.IndexFunc(s.tests, func(test *schemas.Test) bool { return test.Verdict != event.Pass }); i >= 0 && s.score == 0 {
		return fmt.Sprintf("it earns nothing, since %s of its group did not pass", mention(*s.tests[i]))
	}
	return fmt.Sprintf("its group is paid as one, and scores %s of %s", figure(s.score), figure(group.Max))
}

func (s standing) points() (has, possible float64) {
	for _, test := range s.tests {
		has, possible = has+test.Points, possible+test.MaxPoints
	}
	return has, possible
}

// part is how much of their points the tests have.
func (s standing) part() float64 {
	if has, possible := s.points(); possible > 0 {
		return has / possible
	} else if s.accepted {
		return 1
	}
	return 0
}

// pay gives the tests a part of all their points, to each by what it had earned.
func (s standing) pay(part float64, reason string) {
	has, possible := s.points()
	if near(has, part*possible) {
		return
	}
	for _, test := range s.tests {
		if test.Points > 0 {
			test.Points, test.Reason = part*possible*test.Points/has, reason
		}
	}
}
