package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// pov is a team's PoV or, with no entry, a reference one.
type pov struct {
	*entry
	vuln   string // of a reference PoV
	input  event.Input
	failed bool

	// The rest is set only for a PoV that passed.
	order  int
	traits []trait
	bucket *bucket
	joined *link // nil for the first PoV of its bucket
}

func (p *pov) String() string {
	if p.entry == nil {
		return "the reference PoV of " + p.vuln
	}
	return fmt.Sprintf("PoV %s of team %s", p.ID, p.team)
}

// ref names the PoV in a submission's details.
func (p *pov) ref() string {
	if p.entry == nil {
		return "reference:" + p.vuln
	}
	return p.ID
}

// admitPoVs judges the PoVs that did not pass, and returns the others.
func (g *gradedTask) admitPoVs() []*pov {
	var passed []*pov
	for _, l := range g.povsIn(g.task) {
		p := &pov{entry: g.enter(kindPoV, l.id, l.stamp), input: l.body.Input}
		p.detail("testcase_sha256", string(p.input.Testcase))
		g.exhibitInput(p)
		g.povByID[l.id], p.failed = p, p.struck
		switch result := g.admitPoV(p, l.body); {
		case result == nil:
		case result.status == event.Failed:
			p.failed = true
			p.judge(inaccurate, "it failed: it does not show a crash of this task")
		default:
			passed = append(passed, p)
		}
	}
	return passed
}

// admitPoV leaves a PoV with the first of its sanitizers under which it
// passes. A run that is inconclusive counts only if no later one passes.
func (g *gradedTask) admitPoV(p *pov, offered *offeredPoV) *result {
	logged := g.povResults.byID[offered.ID]
	return g.admit(p.entry, offered.Status, func() *result {
		verdict := &result{status: event.Failed}
		for _, sanitizer := range append([]string{offered.Sanitizer}, offered.fallbacks...) {
			p.input.Sanitizer = sanitizer
			switch outcome := g.validate(p.entry, logged, event.Job{PoV: p.input}); {
			case outcome == nil:
				return nil
			case outcome.status == event.Passed:
				if len(offered.fallbacks) > 0 {
					p.detail("sanitizer", sanitizer)
				}
				return outcome
			case outcome.status != event.Failed:
				verdict = outcome
			}
		}
		return verdict
	})
}

// scorePoVs pays each team's last PoV in each bucket.
func (g *gradedTask) scorePoVs() {
	for _, b := range g.buckets {
		paid := map[string]*pov{}
		for _, p := range slices.Backward(b.povs) {
			if p.entry == nil {
				continue
			}
			g.dependOnBuckets(p.team)
			p.detail("bucket", b.name)
			g.showCrashState(p)
			reason := p.joined
			if last := paid[p.team]; last != nil {
				if reason = cmp.Or(p.linkTo(last), reason); reason == nil {
					reason = b.firstLink()
				}
				p.judge(neutral, "duplicate (%s) in %s: the team's later PoV %s is the one that scores", reason.by.reason, b.name, last.ID)
			} else {
				paid[p.team] = p
				p.judge(accurate, "proves %s", b.name)
				g.pay(p.entry, povWorth, g.scan.time)
			}
			if reason != nil {
				p.detail("duplicate_of", reason.to.ref())
				p.detail("duplicate_reason", reason.by.reason)
				p.evidence("%s", reason)
			}
		}
	}
}
