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
	coveredBy := map[*bucket]*patch{}
	for _, width := range slices.Sorted(maps.Keys(byWidth)) {
		for gain := width; gain >= 1; gain-- {
			counted := coveredBy
			if coverPerPass {
				counted = maps.Clone(coveredBy)
			}
			for _, p := range byWidth[width] {
				if p.covers > 0 {
					continue
				}
				uncovered := slices.DeleteFunc(slices.Clone(p.fixes), func(b *bucket) bool { return counted[b] != nil })
				if len(uncovered) == gain {
					p.covers = gain
					cover(coveredBy, uncovered, p)
				}
			}
		}
	}
	return coveredBy
}

func cover(coveredBy map[*bucket]*patch, bugs []*bucket, p *patch) {
	for _, b := range bugs {
		if coveredBy[b] == nil {
			coveredBy[b] = p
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
	return !slices.ContainsFunc(some, func(b *bucket) bool { return !slices.Contains(all, b) })
}
