package similarity

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// maxGap is the number of statements without a match that a span bridges.
	maxGap = 3
	// maxRepeats bounds the places tried for one fingerprint, so that time stays
	// linear on repetitive code.
	maxRepeats = 16
)

// Place is a stretch of a file, with both ends included. Lines and columns
// start at 1, and columns count bytes.
type Place struct {
	File                       string
	Line, Col, EndLine, EndCol int
}

// Span is code that both sides of a pair have.
type Span struct {
	A, B Place
}

// Spans reads a pair's files again and returns what they share, in A's order.
// Starter code is left out, and so is boilerplate unless the two are identical.
func (x *Index) Spans(pair Pair) []Span {
	a, b := winnowed.read(pair.A.Files), winnowed.read(pair.B.Files)
	inB := map[uint64][]int{}
	for _, g := range b.grams {
		if p := x.prints[g.hash]; p != nil && (p.weight > 0 || pair.Similarity == 1) && len(inB[g.hash]) < maxRepeats {
			inB[g.hash] = append(inB[g.hash], g.statement)
		}
	}
	var spans []Span
	lastA, lastB := -1, -1
	for grams := a.grams; len(grams) > 0; {
		i, votes := grams[0].statement, map[int]int{}
		for ; len(grams) > 0 && grams[0].statement == i; grams = grams[1:] {
			for _, j := range inB[grams[0].hash] {
				votes[j] += 2
			}
		}
		if len(votes) == 0 {
			continue
		}
		continues := func(j int) bool { return a.follows(lastA, i) && b.follows(lastB, j) }
		for j := range votes {
			if continues(j) {
				votes[j] += 3 // Worth more than one fingerprint and less than two.
			}
		}
		j := slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(j, k int) int { return cmp.Compare(votes[j], votes[k]) })
		here := Span{a.statements[i].place, b.statements[j].place}
		if continues(j) {
			spans[len(spans)-1].A.reach(here.A)
			spans[len(spans)-1].B.reach(here.B)
		} else {
			spans = append(spans, here)
		}
		lastA, lastB = i, j
	}
	return spans
}

// follows reports whether statement i comes soon after last, in the same file.
func (d document) follows(last, i int) bool {
	return last >= 0 && last < i && i-last <= maxGap+1 && d.statements[last].place.File == d.statements[i].place.File
}

func (p *Place) reach(later Place) { p.EndLine, p.EndCol = later.EndLine, later.EndCol }
