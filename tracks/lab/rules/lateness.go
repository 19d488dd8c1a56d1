package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// clock knows when each student's work was due, and when it came.
type clock struct {
	deadline           *event.Deadline
	stated, extensions map[string]int64
	versions           map[string]int64
	stamps             map[string]event.Stamp
}

func newClock(deadline *event.Deadline, times event.Times, stamps map[string]event.Stamp, register register) clock {
	c := clock{deadline: deadline, versions: times.Versions, stamps: stamps, stated: register.latest(times.HandedIn), extensions: map[string]int64{}}
	if deadline != nil {
		c.extensions = register.latest(deadline.Extensions)
	}
	maps.Copy(c.extensions, register.latest(times.Extensions))
	return c
}

// named lists everyone who has a time or an extension.
func (c clock) named() []string {
	all := maps.Clone(c.stated)
	maps.Copy(all, c.extensions)
	return slices.Sorted(maps.Keys(all))
}

// handedIn is 0 if nobody knows. The time at which an instructor published a
// folder says nothing of the student.
func (c clock) handedIn(student string, version grading.Slot[event.HandIn]) int64 {
	if version.Value.Received {
		return version.Fact.Time
	}
	key := event.VersionKey(version.Fact.Entrant, version.Fact.Seq)
	return cmp.Or(c.versions[key], c.stated[student], c.stamps[key].At)
}

// markedLate holds if an LMS calls a version late, and nobody knows by how much.
func (c clock) markedLate(student string, version grading.Slot[event.HandIn]) bool {
	return c.stamps[event.VersionKey(version.Fact.Entrant, version.Fact.Seq)].Late && c.handedIn(student, version) == 0
}

// leastPenalty is what any late work of a student's must cost.
func (c clock) leastPenalty(student string) (float64, string) {
	const marked = "The LMS marks it late, and the hand-in time is not known"
	switch d := c.deadline; {
	case d == nil || d.Percent == 0:
		return 0, "The LMS marks it late, but the policy has no late penalty, so nothing is taken off."
	case d.GraceMillis > 0 || c.extensions[student] > d.Due:
		return 0, marked + ". It may be within the grace period or an extension, so nothing is taken off."
	default:
		return min(d.Percent, d.MaxPercent, 100), marked + ", so the least penalty applies."
	}
}

// penalty returns the percentage to take off, and a sentence that says why.
func (c clock) penalty(student string, version grading.Slot[event.HandIn]) (float64, string) {
	if c.markedLate(student, version) {
		return c.leastPenalty(student)
	}
	d, at := c.deadline, c.handedIn(student, version)
	if d == nil {
		return 0, ""
	}
	due := c.due(student)
	deadline := "the deadline of " + instant(due)
	if due != d.Due {
		deadline = "the extended deadline of " + instant(due)
	}
	late := at - due
	switch {
	case at == 0:
		return 0, "The hand-in time is not known, so nothing is taken off for lateness."
	case late <= d.GraceMillis:
		return 0, fmt.Sprintf("Handed in at %s, in time for %s.", instant(at), deadline)
	}
	return c.cost(late), fmt.Sprintf("Handed in at %s, %v after %s.", instant(at), time.Duration(late)*time.Millisecond, deadline)
}

// due is a student's own deadline, in a lab that has one.
func (c clock) due(student string) int64 { return cmp.Or(c.extensions[student], c.deadline.Due) }

// cost is the percentage lost by work that is late by more than the grace.
func (c clock) cost(late int64) float64 {
	d, periods := c.deadline, int64(1)
	if d.PeriodMillis > 0 {
		periods = (late + d.PeriodMillis - 1) / d.PeriodMillis
	}
	return min(float64(periods)*d.Percent, d.MaxPercent, 100)
}

func instant(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05 MST")
}
