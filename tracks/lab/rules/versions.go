package rules

import (
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Work is what a tracks.Version of this track holds.
type Work = grading.Slot[event.HandIn]

// WorkOf returns the hand-in of one of this track's versions.
func WorkOf(version grading.Version) Work {
	handIn, _ := version.Work.(Work)
	return handIn
}

// Versions makes contest a tracks.Versioned. It also lists those that came too late for the run.
func (c *contest) Versions(id string, run grading.Run) []grading.Version {
	t := c.tasks[id]
	if t == nil {
		return nil
	}
	g := c.grading(id, run)
	var versions []grading.Version
	for _, student := range c.class(t) {
		works := t.worksOf(student)
		candidates := g.candidates(g.inRun(works))
		if len(candidates) > 1 && len(g.assignments) > 0 {
			best, _ := g.choose(candidates)
			candidates = []work{best}
		}
		for _, w := range works {
			counts := len(candidates) > 0 && candidates[0].id == w.id
			versions = append(versions, grading.Version{Entrant: student, ID: w.id, Counts: counts, Work: w.version})
		}
	}
	return versions
}

// Newest returns the last version with sources of whoever goes by a name, from the facts of a
// contest of this track. It has no ID if there is none, and does not say whether it Counts.
func Newest(facts grading.Contest, task, name string) grading.Version {
	if c, ok := facts.(*contest); ok && c.tasks[task] != nil {
		for _, w := range slices.Backward(c.tasks[task].worksOf(c.Entrant(name))) {
			if w.version.Value.Source != "" {
				return grading.Version{Entrant: w.student, ID: w.id, Work: w.version}
			}
		}
	}
	return grading.Version{}
}

// inRun leaves out what was handed in after the run's end.
func (g gradedTask) inRun(versions []work) []work {
	return slices.DeleteFunc(slices.Clone(versions), func(w work) bool {
		at := g.clock.handedIn(w.student, w.version)
		if at == 0 {
			at = w.version.Fact.Time
		}
		return g.run.Until != 0 && at > g.run.Until
	})
}

// candidates are those of a student's versions that may count, newest first. One
// with nothing to build is passed over for any other, unless an override sets its verdict.
func (g gradedTask) candidates(versions []work) []work {
	var usable, empty []work
	for _, w := range slices.Backward(versions) {
		switch verdict, _ := g.run.Overrides.Verdict(w.student, w.id); {
		case g.run.Overrides.Ignoring(w.student, w.id) != "":
		case w.version.Value.Source == "" && verdict == "":
			empty = append(empty, w)
		default:
			usable = append(usable, w)
		}
	}
	if len(usable) == 0 {
		usable = empty
	}
	if g.run.Rules[ruleCounts] == "best" {
		return usable
	}
	return usable[:min(len(usable), 1)]
}

// choose marks the candidates, by id, and returns the first of those with the most points.
func (g gradedTask) choose(candidates []work) (best work, marks map[string]mark) {
	marks = map[string]mark{}
	for i, w := range candidates {
		marks[w.id] = g.decide(w, g.assignments[len(g.assignments)-1].Value, g.run.Jobs.Ask)
		if i == 0 || marks[w.id].Points > marks[best.id].Points {
			best = w
		}
	}
	return best, marks
}
