package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

const (
	// capAuto is autoCap a day where exact scores would give hidden labels away, and no cap elsewhere.
	capAuto = "auto"
	autoCap = 5
	// detailCapped marks an entry that the cap refused.
	detailCapped = "capped"
)

// Caps reports whether some rules put a daily cap on a split.
func Caps(rules map[string]string, split string) bool {
	limit, _ := strconv.Atoi(rules[ruleCap])
	return limit > 0 || guardsLabels(rules, split)
}

// MayResend reports whether an entrant's last entry was refused by the cap, or by an earlier version
// of the job, given the facts of a contest of this track.
func MayResend(facts grading.Contest, task, entrant string, run grading.Run) bool {
	c, ok := facts.(*contest)
	entries := Entries(facts, task, run.Split, entrant)
	if !ok || len(entries) == 0 {
		return false
	}
	sheet := newJudge(task, entrant, c.parts[partKey{task, run.Split}].labels.Value, run).sheet(entries)
	last, outdated := sheet.Submissions[len(entries)-1], entries[len(entries)-1].Value.JobVersion < event.CacheVersion
	return last.Details[detailCapped] != "" || outdated && last.Verdict == event.Rejected && last.Job != ""
}

func dayOf(at int64) string { return time.UnixMilli(at).UTC().Format(time.DateOnly) }

// guardsLabels reports whether the automatic cap is in force under some rules.
func guardsLabels(rules map[string]string, split string) bool {
	return rules[ruleCap] == capAuto && rules[ruleReveal] == "true" && split == event.Test
}

// rationed reports whether an entry meets the automatic cap. A stored one with no Number came under no such cap.
func rationed(entry event.Entry) bool { return !entry.Listed && entry.Number > 0 }

// quota returns the cap that held when an entry came, or 0, and how much of it was used by then.
func (j *judge) quota(entry grading.Slot[event.Entry]) (limit, used int) {
	rules, day := j.run.RulesAt(entry.Fact.Time), dayOf(entry.Fact.Time)
	if guardsLabels(rules, j.labels.Split) && rationed(entry.Value) {
		return autoCap, j.handedIn[day]
	}
	limit, _ = strconv.Atoi(rules[ruleCap])
	return limit, j.scored[day]
}

// spend notes that an entry was scored.
func (j *judge) spend(id string, entry grading.Slot[event.Entry]) {
	day := dayOf(entry.Fact.Time)
	if j.scored[day]++; !rationed(entry.Value) {
		return
	}
	j.handedIn[day]++
	rules := j.run.RulesAt(entry.Fact.Time)
	if rules[ruleCap] == capAuto && rules[ruleReveal] == "false" && j.handedIn[day] > autoCap {
		j.surplus = append(j.surplus, id)
	}
}

// veil keeps revealing a split from telling an entrant more scores than the cap would have.
func (j *judge) veil(s *schemas.Submission) {
	if !guardsLabels(j.run.Rules, j.labels.Split) || !slices.Contains(j.surplus, s.ID) {
		return
	}
	s.Exhibits = append(s.Exhibits, schemas.Exhibit{Kind: schemas.ExhibitLog, Title: "Its score", Text: s.Reason, Private: true})
	s.Points, s.Reason = 0, fmt.Sprintf("only organisers see its score, since it does not count and came after %d others that day", autoCap)
	maps.DeleteFunc(s.Details, func(key, _ string) bool { return key != "counts" && !slices.Contains(about, key) })
}
