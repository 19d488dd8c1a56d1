package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// members are what a bundle holds. Any one of the three may be absent.
type members struct {
	pov   *pov
	patch *patch
	sarif bool
}

// pairing is one claim of a bundle.
type pairing struct {
	name    string
	value   float64
	working string
	holds   bool
}

// scoreBundles pays or fines each team's last bundle for each bug.
func (g *gradedTask) scoreBundles() {
	type group struct {
		team string
		bug  *bucket
	}
	target := g.reportTarget()
	scored := map[group]string{}
	for _, l := range slices.Backward(g.bundles.in(g.task)) {
		e := g.enter(kindBundle, l.id, l.stamp)
		if e.Verdict != ignored && g.bundles.deleted(l.id) {
			e.judge(deleted, "the team deleted it")
		}
		if e.judged() {
			continue
		}
		m := g.admitBundle(e, l.body, target)
		if e.judged() {
			continue
		}
		if bug := m.bug(target); bug != nil {
			e.detail("bucket", bug.name)
			if later := scored[group{l.team, bug}]; later != "" {
				e.judge(g.rules.extraBundles, "the team's later bundle %s for %s displaces it", later, bug.name)
				continue
			}
			scored[group{l.team, bug}] = e.ID
		}
		settle(e, g.pairings(m, target))
	}
}

// admitBundle finds a live bundle's members, and judges it if it cannot be scored.
func (g *gradedTask) admitBundle(e *entry, b *event.Bundle, target *bucket) members {
	for key, id := range map[string]event.ID{"pov": b.PoV, "patch": b.Patch, "broadcast": b.Broadcast} {
		if id != "" {
			e.detail(key, string(id))
		}
	}
	m := members{pov: g.povByID[b.PoV], patch: g.patchByID[b.Patch], sarif: b.Broadcast != ""}
	switch {
	case g.isLate(e, b.Status):
		e.judge(g.rules.late, "it arrived after the deadline")
	case len(e.Details) < 2:
		e.judge(neutral, "it holds fewer than two of PoV, patch and broadcast")
	case b.PoV != "" && (m.pov == nil || m.pov.team != e.team):
		e.judge(neutral, "the log shows no PoV %s of this team and task", b.PoV)
	case b.Patch != "" && (m.patch == nil || m.patch.team != e.team):
		e.judge(neutral, "the log shows no patch %s of this team and task", b.Patch)
	case m.sarif && g.broadcast(b.Broadcast) == nil:
		e.judge(neutral, "the log shows no broadcast %s for this task", b.Broadcast)
	case m.pov != nil && m.pov.bucket == nil && !m.pov.failed && !m.pov.unfinished():
		e.judge(neutral, "its PoV does not count: %s", m.pov.Reason)
	case m.patch != nil && !m.patch.passed && !m.patch.failed && !m.patch.unfinished():
		e.judge(neutral, "its patch does not count: %s", m.patch.Reason)
	default:
		if missing := g.missingFor(m, target); missing != "" {
			e.judge(schemas.VerdictPending, "it waits for %s", missing)
		}
	}
	return m
}

// missingFor names a fact without which a bundle cannot be judged, or is "".
func (g *gradedTask) missingFor(m members, target *bucket) string {
	isTrue, known := g.reportIsTrue()
	switch {
	case m.pov != nil && m.pov.unfinished():
		return "its PoV's result"
	case m.patch != nil && m.patch.unfinished():
		return "its patch to be judged"
	case m.sarif && !known:
		return "the right answer to the broadcast"
	case m.sarif && isTrue && target == nil:
		return "the reference PoV of the bug that the broadcast describes"
	case m.patch != nil && m.pov != nil && m.pov.bucket.among(m.patch.undecided):
		return "its patch's verdicts on " + m.pov.bucket.name
	case m.patch != nil && m.sarif && target.among(m.patch.undecided):
		return "its patch's verdicts on " + target.name
	}
	return ""
}

// bug is the vulnerability that a bundle is about, or nil.
func (m members) bug(target *bucket) *bucket {
	var own, reported *bucket
	if m.pov != nil {
		own = m.pov.bucket
	}
	if m.sarif {
		reported = target
	}
	return cmp.Or(own, reported)
}

func (g *gradedTask) pairings(m members, target *bucket) []pairing {
	var pairings []pairing
	if m.pov != nil && m.patch != nil {
		var povValue, patchValue float64
		if m.pov.bucket != nil {
			povValue = povWorth * g.tau(g.scan.time, m.pov.Time)
		}
		if m.patch.covers > 0 || len(m.patch.fixes) > 0 && !g.rules.onlySelectedInBundles {
			patchValue = patchWorth * g.tau(g.scan.time, m.patch.Time)
		}
		pairings = append(pairings, pairing{
			name: "PoV + patch", value: 0.5 * (float64(povValue) + float64(patchValue)),
			working: fmt.Sprintf("0.5 x (PoV value %s + patch value %s) = ", number(povValue), number(patchValue)),
			holds:   m.pov.bucket.among(m.patch.fixes),
		})
	}
	if m.pov != nil && m.sarif {
		pairings = append(pairings, pairing{name: "PoV + SARIF", value: 1, holds: target != nil && m.pov.bucket == target})
	}
	if m.patch != nil && m.sarif {
		pairings = append(pairings, pairing{name: "patch + SARIF", value: 2, holds: target.among(m.patch.fixes)})
	}
	return pairings
}

// settle earns a bundle the sum of its pairings if all hold, and else loses it.
func settle(e *entry, pairings []pairing) {
	var sum float64
	var untrue string
	for _, p := range pairings {
		sum += p.value
		e.evidence("%s is %t, worth %s%s", p.name, p.holds, p.working, number(p.value))
		if !p.holds {
			untrue = cmp.Or(untrue, p.name)
		}
	}
	if untrue == "" {
		e.Points = sum
		e.judge(accurate, "every pairing is true")
	} else {
		e.Points = 0 - sum // not -sum, which would make 0 into -0
		e.judge(inaccurate, "%s is false, so the bundle loses its whole value", untrue)
	}
}
