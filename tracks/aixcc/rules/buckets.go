package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// bucket is one bug: the PoVs judged to show the same vulnerability.
type bucket struct {
	// name is the planted vulnerabilities in it, or else "bug-" and its first PoV.
	name string
	povs []*pov // reference PoVs first, then by time
}

// among reports whether b, which may be nil, is in a list that has the task's order of buckets.
func (b *bucket) among(list []*bucket) bool {
	if b == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(list, b, func(x, y *bucket) int { return cmp.Compare(x.povs[0].order, y.povs[0].order) })
	return found
}

// trait is something that a dedup plugin sees in a PoV. Two PoVs that share a
// trait are one bug.
type trait struct {
	reason string
	input  event.Input
	author string
	time   int64
	patch  merger
	// between are two PoVs whose crashes are alike, and how says in what.
	between [2]*pov
	how     string
}

// link says why a PoV is the same bug as another.
type link struct {
	to *pov
	by trait
}

// merger is a patch that makes one bug of all the PoVs it stops.
type merger struct {
	hash  event.Hash
	name  string
	entry *entry // nil for a reference patch
}

// makeBuckets sorts the reference PoVs and the teams' passed ones into bugs.
func (g *gradedTask) makeBuckets(teamPoVs []*pov, teamPatches []*patch) {
	povs := append(g.referencePoVs(), teamPoVs...)
	mergers := g.mergers(teamPatches)
	holders := map[trait][]*pov{}
	undecided, consult := 0, g.run.Jobs.Ask
	if len(teamPoVs)+len(teamPatches) == 0 { // no score depends on the bugs yet
		consult = g.run.Jobs.Peek
	}
	for _, p := range povs {
		g.povsByInput[p.input] = append(g.povsByInput[p.input], p)
	}
	var unplanted []*pov
	for i, p := range povs {
		p.order = i
		lacking, planted := g.findTraits(p, mergers, consult)
		if undecided += lacking; !planted {
			unplanted = append(unplanted, p)
		}
	}
	if undecided > 0 && g.unsettled == "" {
		g.unsettled = fmt.Sprintf("%s of patches that can merge bugs", count(undecided, "missing verdict"))
	}
	g.compareCrashes(unplanted)
	for _, p := range povs {
		for _, t := range p.traits {
			holders[t] = append(holders[t], p)
		}
	}
	for _, first := range povs {
		if first.bucket == nil {
			g.buckets = append(g.buckets, gather(first, holders))
		}
	}
}

func (g *gradedTask) referencePoVs() []*pov {
	if g.truth == nil {
		g.unsettled = "the task's ground truth"
		return nil
	}
	var povs []*pov
	for _, vuln := range g.truth.Challenge.Vulns {
		if vuln.PoV.Hash != "" {
			povs = append(povs, &pov{input: vuln.Input(), vuln: vuln.ID})
		}
	}
	return povs
}

func (g *gradedTask) mergers(teamPatches []*patch) []merger {
	if !g.rules.uses(povPatchMatch) && !g.rules.comparesCrashes() {
		return nil
	}
	var mergers []merger
	seen := map[event.Hash]bool{}
	add := func(m merger) {
		if !seen[m.hash] {
			seen[m.hash] = true
			mergers = append(mergers, m)
		}
	}
	if g.truth != nil {
		for _, vuln := range g.truth.Challenge.Vulns {
			if vuln.Patch.Good == "" {
				g.unsettled = "the reference patch of " + vuln.ID
			} else {
				add(merger{hash: vuln.Patch.Good, name: "the reference patch of " + vuln.ID})
			}
		}
	}
	if g.rules.teamPatchesMerge && g.rules.uses(povPatchMatch) {
		for _, p := range teamPatches {
			add(p.merger())
		}
	}
	return mergers
}

// findTraits runs the plugins on a PoV, the most telling first, and counts the
// verdicts that they lack. planted is true unless the bug is known to be no planted one.
func (g *gradedTask) findTraits(p *pov, mergers []merger, consult func(grading.Request) grading.Answer) (undecided int, planted bool) {
	planted = g.povsByInput[p.input][0].entry == nil // reference PoVs come first
	if g.rules.uses(povIsCopy) && p.entry != nil {
		p.traits = append(p.traits, trait{reason: "COPY", input: p.input, author: p.team, time: p.Time})
	}
	if g.rules.uses(povIsMatch) {
		p.traits = append(p.traits, trait{reason: "EXACT_MATCH", input: p.input})
	}
	for _, m := range mergers {
		t := g.trial(m, p, consult)
		planted = planted || m.entry == nil && t.outcome != survived
		switch {
		case t.outcome == stopped && g.rules.uses(povPatchMatch):
			p.traits = append(p.traits, trait{reason: "PATCH_MATCH", patch: m})
		case t.outcome == unknown:
			undecided++
			if g.running(t) {
				g.stillSorting(p.entry)
			}
		}
	}
	return undecided, planted
}

// gather collects all that is linked to a PoV, directly or not. It uses up each
// trait as it follows it, so the work is linear where comparing pairs is not.
func gather(first *pov, holders map[trait][]*pov) *bucket {
	b := &bucket{povs: []*pov{first}}
	first.bucket = b
	for i := 0; i < len(b.povs); i++ {
		from := b.povs[i]
		for _, t := range from.traits {
			for _, p := range holders[t] {
				if p.bucket == nil {
					p.bucket, p.joined = b, &link{to: from, by: t}
					b.povs = append(b.povs, p)
				}
			}
			delete(holders, t)
		}
	}
	slices.SortFunc(b.povs, func(x, y *pov) int { return cmp.Compare(x.order, y.order) })
	var vulns []string
	for _, p := range b.povs {
		if p.entry == nil {
			vulns = append(vulns, p.vuln)
		}
	}
	if b.name = strings.Join(vulns, "+"); b.name == "" {
		b.name = "bug-" + first.ID
	}
	return b
}

// firstLink ties a bucket's first PoV to another, in a bucket of several.
func (b *bucket) firstLink() *link {
	i := slices.IndexFunc(b.povs, func(p *pov) bool { return p.joined != nil && p.joined.to == b.povs[0] })
	return &link{to: b.povs[i], by: b.povs[i].joined.by}
}

// linkTo returns the direct link between two PoVs, if they share a trait.
func (p *pov) linkTo(other *pov) *link {
	for _, t := range p.traits {
		if slices.Contains(other.traits, t) {
			return &link{to: other, by: t}
		}
	}
	return nil
}

func (l *link) String() string {
	how := map[string]string{
		"COPY":        "the records are equal",
		"EXACT_MATCH": "same testcase, harness, sanitizer and architecture",
		"PATCH_MATCH": l.by.patch.name + " stops both",
	}[l.by.reason]
	return fmt.Sprintf("same bug as %s (%s: %s)", l.to, l.by.reason, cmp.Or(how, l.by.how))
}
