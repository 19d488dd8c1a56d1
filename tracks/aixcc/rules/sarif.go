package rules

import (
	"cmp"
	"math"
	"path"
	"slices"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// broadcast returns a broadcast that the log shows for this task, or nil.
func (g *gradedTask) broadcast(id event.ID) *line[event.Broadcast] {
	return g.broadcasts.byTask[g.task][id]
}

// reportIsTrue returns the right answer to the task's broadcast.
func (g *gradedTask) reportIsTrue() (isTrue, known bool) {
	if g.truth == nil || g.truth.Challenge.SARIF.Correct == nil {
		return false, false
	}
	return *g.truth.Challenge.SARIF.Correct, true
}

// reportTarget returns the bug that a true broadcast describes, or nil.
func (g *gradedTask) reportTarget() *bucket {
	if isTrue, _ := g.reportIsTrue(); !isTrue {
		return nil
	}
	vuln := path.Base(path.Dir(g.truth.Challenge.SARIF.Target)) // .aixcc/vulns/<id>/vuln.yaml
	for _, b := range g.buckets {
		if slices.ContainsFunc(b.povs, func(p *pov) bool { return p.vuln == vuln }) {
			return b
		}
	}
	return nil
}

// scoreAssessments pays each team's last on-time answer, if it is right.
func (g *gradedTask) scoreAssessments() {
	type question struct {
		team      string
		broadcast event.ID
	}
	isTrue, known := g.reportIsTrue()
	final := map[question]string{}
	for _, l := range slices.Backward(g.assessments.in(g.task)) {
		e := g.enter(kindSARIF, l.id, l.stamp)
		e.detail("broadcast", string(l.body.Broadcast))
		e.detail("assessment", string(l.body.Answer))
		asked, broadcast := question{l.team, l.body.Broadcast}, g.broadcast(l.body.Broadcast)
		switch {
		case e.struck:
			final[asked] = cmp.Or(final[asked], e.ID)
		case e.judged():
		case broadcast == nil:
			e.judge(neutral, "the log shows no broadcast %s for this task", l.body.Broadcast)
		case l.time > int64(g.scan.body.Deadline) && !e.upheld:
			e.judge(g.rules.late, "it arrived after the deadline")
		case !known && !e.upheld:
			e.judge(schemas.VerdictPending, "the ground truth does not give the right answer")
		case final[asked] != "":
			e.judge(g.rules.earlierSARIF, "the team's later answer %s replaces it", final[asked])
		case (l.body.Answer == "correct") == isTrue || e.upheld:
			final[asked] = e.ID
			e.judge(accurate, "rightly calls the report %s", l.body.Answer)
			g.pay(e, sarifWorth, broadcast.time)
			e.Points = math.Floor(float64(e.Points*1e6)+0.5) / 1e6
			e.evidence("an answer's points are rounded to 6 decimals: %s", number(e.Points))
		default:
			final[asked] = e.ID
			e.judge(inaccurate, "wrongly calls the report %s", l.body.Answer)
		}
	}
}
