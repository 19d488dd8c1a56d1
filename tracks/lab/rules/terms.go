package rules

import "github.com/scoreline/scoreline/processors/grading"

// Terms are how a student's work would be treated if it came at some time.
type Terms struct {
	// Due is 0 for a lab with no deadline.
	Due            int64
	Extended, Late bool
	Penalty        float64
	// Counts is the rule of that name.
	Counts string
}

// TermsAt gives the terms of a lab for whoever goes by a name, from the facts of a contest of this track.
func TermsAt(facts grading.Contest, task, name string, run grading.Run, at int64) Terms {
	terms := Terms{Counts: run.Rules[ruleCounts]}
	c, ok := facts.(*contest)
	if !ok || c.tasks[task] == nil {
		return terms
	}
	clock := c.grading(task, run).clock
	if clock.deadline == nil {
		return terms
	}
	terms.Due = clock.due(c.Entrant(name))
	terms.Extended = terms.Due != clock.deadline.Due
	terms.Late = at-terms.Due > clock.deadline.GraceMillis
	if terms.Late && run.Rules[ruleLate] != "waive" {
		terms.Penalty = clock.cost(at - terms.Due)
	}
	return terms
}
