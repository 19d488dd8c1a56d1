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
}

func newClock(deadline *event.Deadline, times event.Times, register register) clock {
	c := clock{deadline: deadline, versions: times.Versions, stated: register.latest(times.HandedIn), extensions: map[string]int64{}}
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
	return cmp.Or(c.versions[event.VersionKey(version.Fact.Entrant, version.Fact.Seq)], c.stated[student])
}

// penalty returns the percentage to take off, and a sentence that says why.
func (c clock) penalty(student string, at int64) (float64, string) {
	d := c.deadline
	if d == nil {
		return 0, ""
	}
	due := cmp.Or(c.extensions[student], d.Due)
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
	periods := int64(1)
	if d.PeriodMillis > 0 {
		periods = (late + d.PeriodMillis - 1) / d.PeriodMillis
	}
	return min(float64(periods)*d.Percent, d.MaxPercent, 100),
		fmt.Sprintf("Handed in at %s, %v after %s.", instant(at), time.Duration(late)*time.Millisecond, deadline)
}

func instant(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05 MST")
}
