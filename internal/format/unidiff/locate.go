package unidiff

import (
	"fmt"
	"slices"
)

const alreadyApplied = "is already applied, or the diff is reversed"

// locate returns the index of the line at which h applies, or else the end of
// a sentence that says why it does not. n is the hunk's number.
func (e *editor) locate(h hunk, n int) (at int, problem string) {
	before, after := h.side('-'), h.side('+')
	if len(before) == 0 {
		return e.locateInsertion(h, after)
	}
	stated := max(h.start-1, 0)
	near := stated + e.drift
	if slices.ContainsFunc(h.edits, func(l edit) bool { return !l.ended() }) {
		near = len(e.lines) - len(before)
	}

	x, pattern := e.exact, e.exact.pattern(before)
	found := []int{stated}
	if !h.numbered || !x.matches(pattern, stated) || !e.isFree(h, stated) {
		found = e.freeMatches(x, h, pattern, near, !h.numbered)
	}
	if len(found) == 0 {
		x = e.loose()
		found = e.freeMatches(x, h, x.pattern(before), near, true)
	}
	switch {
	case len(found) == 0:
		return 0, e.explain(h, before, after, near)
	case len(found) > 1:
		return 0, fmt.Sprintf("is ambiguous: it fits at line %d and at line %d", slices.Min(found)+1, slices.Max(found)+1)
	}
	at = found[0]
	if e.isApplied(x, h, after, at, stated) {
		return 0, alreadyApplied
	}
	if x != e.exact {
		e.repairs.add("%s: matched hunk %d ignoring whitespace and encoding", e.name, n)
	}
	if !h.numbered {
		e.repairs.add("%s: hunk %d has no line numbers and fits only at line %d", e.name, n, at+1)
		return at, ""
	}
	if e.drift = at - stated; at != stated {
		e.repairs.add("%s: moved hunk %d from line %d to line %d", e.name, n, stated+1, at+1)
	}
	return at, ""
}

// locateInsertion places a hunk that has only its line number to go by.
func (e *editor) locateInsertion(h hunk, added []string) (at int, problem string) {
	at = h.start + e.drift
	switch {
	case len(e.lines) == 0:
		return 0, ""
	case !h.numbered:
		return 0, "has neither line numbers nor context"
	case at < 0 || at > len(e.lines):
		return 0, fmt.Sprintf("inserts after line %d of a file that has %d", at, len(e.lines))
	case !e.isFree(h, at):
		return 0, "overlaps an earlier hunk"
	case e.exact.matches(e.exact.pattern(added), at):
		return 0, alreadyApplied
	}
	return at, ""
}

// freeMatches returns the nearest match and, if the match must be unique, the next.
func (e *editor) freeMatches(x *index, h hunk, pattern []int32, near int, unique bool) []int {
	var found []int
	for at := range x.search(pattern, near) {
		if e.isFree(h, at) {
			if found = append(found, at); !unique || len(found) == 2 {
				break
			}
		}
	}
	return found
}

// isFree reports whether h's changes keep clear of earlier hunks'. Context may be shared.
func (e *editor) isFree(h hunk, at int) bool {
	e.work.spend(len(h.edits))
	for _, l := range h.edits {
		if l.op == '-' && e.removed[at] || l.op == '+' && len(e.added[at]) > 0 {
			return false
		}
		if l.op != '+' {
			at++
		}
	}
	return true
}

// isApplied reports whether the file holds h's result although its old side
// still fits: in a similar place, or because h only inserts or respaces.
func (e *editor) isApplied(x *index, h hunk, after []string, at, stated int) bool {
	added, removed := h.count('+'), h.count('-')
	if added == 0 && removed == 0 {
		return false
	}
	moved := !h.numbered || at != stated
	if removed == 0 {
		result := x.pattern(after)
		if x.matches(result, at) || moved && x.matches(result, at-added) {
			return true
		}
	}
	if added == 0 && (h.edits[0].op != ' ' || h.edits[len(h.edits)-1].op != ' ') {
		// What is left of such a hunk fits the file before the change too.
		return false
	}
	result := e.exact.pattern(after)
	return h.numbered && moved && e.exact.matches(result, stated) || x != e.exact && added > 0 && e.exact.matches(result, at)
}

func (e *editor) explain(h hunk, before, after []string, near int) string {
	x := e.loose()
	for range x.search(x.pattern(before), near) {
		return "overlaps an earlier hunk"
	}
	if h.count('+') > 0 || h.edits[0].op == ' ' && h.edits[len(h.edits)-1].op == ' ' {
		for range x.search(x.pattern(after), near) {
			return alreadyApplied
		}
	}
	for _, text := range before {
		if x.pattern([]string{text}) == nil {
			return fmt.Sprintf("does not match: the file has no line %.120q", text)
		}
	}
	return "does not match: the file does not have its lines in this order"
}
