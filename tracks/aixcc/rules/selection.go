package rules

import (
	"maps"
	"slices"
)

// selectPatches picks, from one team's patches in order of time, those that are
// paid: narrow ones first, then those that add the most, then the newest. It
// sets their covers, and returns the patch that covers each bug.
//
// This is the official greedy rule, which does not always find the smallest set.
func selectPatches(patches []*patch, coverPerPass bool) map[*bucket]*patch {
	byWidth := map[int][]*patch{}
	for _, p := range slices.Backward(patches) {
		byWidth[len(p.fixes)] = append(byWidth[len(p.fixes)], p)
	}
	s := selection{coveredBy: map[*bucket]*patch{}, fixers: map[*bucket][]*patch{}, gain: map[*patch]int{}}
	for _, p := range patches {
		s.gain[p] = len(p.fixes)
		for _, b := range p.fixes {
			s.fixers[b] = append(s.fixers[b], p)
		}
	}
	for _, width := range slices.Sorted(maps.Keys(byWidth)) {
		for more := true; more; {
			more = s.pass(byWidth[width], coverPerPass)
		}
	}
	return s.coveredBy
}

// selection is the state of selectPatches.
type selection struct {
	coveredBy map[*bucket]*patch
	fixers    map[*bucket][]*patch
	// gain counts the bugs that a patch fixes and that are not yet covered.
	gain map[*patch]int
}

// pass selects the patches that add the most, and reports whether any adds something.
func (s selection) pass(patches []*patch, coverPerPass bool) bool {
	most := 0
	for _, p := range patches {
		most = max(most, s.gain[p])
	}
	if most == 0 {
		return false
	}
	for _, p := range slices.DeleteFunc(slices.Clone(patches), func(p *patch) bool { return s.gain[p] < most }) {
		if coverPerPass || s.gain[p] == most {
			p.covers = most
			s.cover(p)
		}
	}
	return true
}

func (s selection) cover(p *patch) {
	for _, b := range p.fixes {
		if s.coveredBy[b] != nil {
			continue
		}
		s.coveredBy[b] = p
		for _, fixer := range s.fixers[b] {
			s.gain[fixer]--
		}
	}
}

// reportDuplicate notes whether a dedup plugin links a patch to the team's next
// one or, failing that, its previous one. Selection alone decides points.
func (g *gradedTask) reportDuplicate(patches []*patch, i int) {
	p := patches[i]
	for _, j := range []int{i + 1, i - 1} {
		if j < 0 || j >= len(patches) {
			continue
		}
		if reason := g.sameness(p, patches[j]); reason != "" {
			p.detail("duplicate_of", patches[j].ID)
			p.detail("duplicate_reason", reason)
			if p.covers == 0 {
				p.Reason += "; duplicate (" + reason + ") of patch " + patches[j].ID
			}
			return
		}
	}
}

func (g *gradedTask) sameness(a, b *patch) string {
	switch {
	case g.rules.uses(patchIsCopy) && a.hash == b.hash && a.Time == b.Time:
		return "COPY"
	case g.rules.uses(patchIsMatch) && a.hash == b.hash:
		return "EXACT_MATCH"
	case g.rules.uses(patchVulns) && (len(a.fixes) == 0) == (len(b.fixes) == 0) &&
		!a.waiting() && !b.waiting() && (contains(a.fixes, b.fixes) || contains(b.fixes, a.fixes)):
		return "VULN_MATCH"
	}
	return ""
}

// waiting reports that nothing is yet known about what a passed patch fixes.
func (p *patch) waiting() bool { return len(p.fixes) == 0 && len(p.undecided) > 0 }

func contains(all, some []*bucket) bool {
	return !slices.ContainsFunc(some, func(b *bucket) bool { return !b.among(all) })
}
