package rules

import (
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// Counts says which of an entrant's scored entries is ranked under some rules.
func Counts(rules map[string]string) string { return rules[ruleCounts] }

// QuotaAt returns the cap that an entry handed in at some time would meet, or 0, and how much of it is used.
func QuotaAt(facts grading.Contest, task, entrant string, run grading.Run, at int64) (limit, used int) {
	c, ok := facts.(*contest)
	if !ok || c.parts[partKey{task, run.Split}] == nil {
		return 0, 0
	}
	p := c.parts[partKey{task, run.Split}]
	j := newJudge(task, entrant, p.labels.Value, run)
	j.sheet(p.entries[entrant])
	return j.quota(grading.Slot[event.Entry]{Fact: schemas.Fact{Time: at}, Value: event.Entry{Number: len(p.entries[entrant]) + 1}})
}
