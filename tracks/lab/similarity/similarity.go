// Package similarity finds submissions that share code, and shows where. What
// it finds is evidence for a person: it stores nothing and changes no grade.
package similarity

import (
	"cmp"
	"context"
	"slices"
)

const (
	// boilerplateShare is the part of a class from which shared code says nothing.
	boilerplateShare = 0.55
	// leastEvidence is the weight that a pair must share to score in full.
	leastEvidence = 25
	// leastIdentical is the number of fingerprints from which equal work scores 1.
	leastIdentical = 8
	// smallerShare is how much of a score goes by the smaller side, which added
	// junk does not dilute.
	smallerShare = 0.8
)

// File is a source file, whose extension tells its language.
type File struct {
	Path, Text string
}

// Submission is all of one entrant's source files for a task.
type Submission struct {
	Entrant string
	// Cohort is empty for the class under review, and else names an earlier one.
	Cohort string
	Files  []File
}

// Pair is two submissions, of which A is in the class under review.
type Pair struct {
	A, B *Submission
	// Similarity runs from 0 to 1. ShareA and ShareB are the parts of each side
	// that the other has too, by weight.
	Similarity, ShareA, ShareB float64
}

// Index holds one task's fingerprints.
type Index struct {
	// entries have the class under review first.
	entries []entry
	prints  map[uint64]*fingerprint
}

type entry struct {
	*Submission
	prints []*fingerprint
	weight float64
	// digest is the same for entries with the same fingerprints.
	digest uint64
}

type fingerprint struct {
	// holders are indices of entries, in order.
	holders []int32
	weight  float64
}

// NewIndex fingerprints the submissions, leaving out what is in starter.
func NewIndex(submissions []Submission, starter []File) *Index {
	x := &Index{prints: map[uint64]*fingerprint{}}
	for i := range submissions {
		x.entries = append(x.entries, entry{Submission: &submissions[i]})
	}
	slices.SortFunc(x.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Cohort, b.Cohort), cmp.Compare(a.Entrant, b.Entrant))
	})
	given, cohorts := winnowed.everyGram(starter), map[string]int{}
	for i := range x.entries {
		e := &x.entries[i]
		for _, h := range winnowed.read(e.Files).hashes(given) {
			p := x.prints[h]
			if p == nil {
				p = &fingerprint{}
				x.prints[h] = p
			}
			p.holders, e.prints, e.digest = append(p.holders, int32(i)), append(e.prints, p), e.digest+h
		}
		if len(e.prints) > 0 {
			cohorts[e.Cohort]++
		}
	}
	for _, p := range x.prints {
		p.weight = x.rarity(p.holders, cohorts)
	}
	for i, e := range x.entries {
		for _, p := range e.prints {
			x.entries[i].weight += p.weight
		}
	}
	return x
}

// rarity falls from 1, for what two students have, to 0 for what most of any
// one cohort has. The added 2 keeps a very small class from proving anything common.
func (x *Index) rarity(holders []int32, cohorts map[string]int) float64 {
	share, held, cohort := 0.0, 0, ""
	for _, i := range holders {
		if x.entries[i].Cohort != cohort {
			held, cohort = 0, x.entries[i].Cohort
		}
		if held++; held > 2 {
			share = max(share, float64(held-2)/float64(cohorts[cohort]+2))
		}
	}
	return max(0, 1-share/boilerplateShare)
}

// Blank names the entrants under review who have no code of their own to compare.
func (x *Index) Blank() []string {
	var entrants []string
	for _, e := range x.entries {
		if e.Cohort == "" && len(e.prints) == 0 {
			entrants = append(entrants, e.Entrant)
		}
	}
	return entrants
}

// Pairs returns the top pairs that score at least least, highest first, and how
// many score so in all. A top of 0 means all of them.
func (x *Index) Pairs(ctx context.Context, least float64, top int) (pairs []Pair, total int, err error) {
	shared := make([]float64, len(x.entries))
	cutoff := -1.0
	for i, a := range x.entries {
		if a.Cohort != "" || len(a.prints) == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		x.share(i, shared)
		for j := i + 1; j < len(x.entries); j++ {
			if pair := score(&a, &x.entries[j], shared[j]); pair.Similarity >= least && len(x.entries[j].prints) > 0 {
				if total++; pair.Similarity > cutoff {
					pairs = append(pairs, pair)
				}
			}
		}
		if top > 0 && len(pairs)/2 > top {
			pairs = best(pairs, top)
			cutoff = pairs[top-1].Similarity
		}
	}
	return best(pairs, top), total, nil
}

// Pair compares two entrants, or reports that one has no submission.
func (x *Index) Pair(a, b string) (Pair, bool) {
	i := slices.IndexFunc(x.entries, func(e entry) bool { return e.Entrant == a })
	j := slices.IndexFunc(x.entries, func(e entry) bool { return e.Entrant == b })
	if i < 0 || j < 0 {
		return Pair{}, false
	}
	shared := make([]float64, len(x.entries))
	x.share(min(i, j), shared)
	return score(&x.entries[i], &x.entries[j], shared[max(i, j)]), true
}

// share fills in the weight that entry i shares with each later entry.
func (x *Index) share(i int, shared []float64) {
	clear(shared)
	for _, p := range x.entries[i].prints {
		if p.weight > 0 {
			at, _ := slices.BinarySearch(p.holders, int32(i))
			for _, j := range p.holders[at+1:] {
				shared[j] += p.weight
			}
		}
	}
}

func score(a, b *entry, shared float64) Pair {
	if a.digest == b.digest && len(a.prints) >= leastIdentical {
		return Pair{a.Submission, b.Submission, 1, 1, 1}
	}
	ofA, ofB := shared/max(a.weight, leastEvidence), shared/max(b.weight, leastEvidence)
	return Pair{a.Submission, b.Submission, smallerShare*max(ofA, ofB) + (1-smallerShare)*min(ofA, ofB), ofA, ofB}
}

// best keeps ties in the order in which they were found, which is by entrant.
func best(pairs []Pair, top int) []Pair {
	slices.SortStableFunc(pairs, func(a, b Pair) int { return cmp.Compare(b.Similarity, a.Similarity) })
	if top > 0 {
		return pairs[:min(top, len(pairs))]
	}
	return pairs
}
