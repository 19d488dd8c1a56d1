package rules

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// selectPlainly is the official rule, step by step. It returns what each patch covers, and who covers each bug.
func selectPlainly(patches []*patch, bugs int, coverPerPass bool) (map[*patch]int, map[*bucket]*patch) {
	covers, coveredBy := map[*patch]int{}, map[*bucket]*patch{}
	for width := 1; width <= bugs; width++ {
		for gain := width; gain >= 1; gain-- {
			counted := coveredBy
			if coverPerPass {
				counted = maps.Clone(coveredBy)
			}
			for _, p := range slices.Backward(patches) {
				uncovered := slices.DeleteFunc(slices.Clone(p.fixes), func(b *bucket) bool { return counted[b] != nil })
				if len(p.fixes) != width || covers[p] > 0 || len(uncovered) != gain {
					continue
				}
				covers[p] = gain
				for _, b := range uncovered {
					if coveredBy[b] == nil {
						coveredBy[b] = p
					}
				}
			}
		}
	}
	return covers, coveredBy
}

func TestSelectionAgreesWithThePlainRule(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 5))
		bugs, patches, perPass := make([]*bucket, 1+random.IntN(9)), make([]*patch, 1+random.IntN(8)), seed%2 == 0
		for i := range bugs {
			bugs[i] = &bucket{povs: []*pov{{order: i}}}
		}
		odds := random.Float64()
		for i := range patches {
			patches[i] = &patch{fixes: slices.DeleteFunc(slices.Clone(bugs), func(*bucket) bool { return random.Float64() < odds })}
		}
		covers, coveredBy := selectPlainly(patches, len(bugs), perPass)
		if !maps.Equal(selectPatches(patches, perPass), coveredBy) || slices.ContainsFunc(patches, func(p *patch) bool { return p.covers != covers[p] }) {
			t.Fatalf("seed %d: the selections differ", seed)
		}
		for _, b := range append(slices.Clone(bugs), nil) {
			if b.among(patches[0].fixes) != slices.Contains(patches[0].fixes, b) {
				t.Fatalf("seed %d: among is wrong", seed)
			}
		}
	}
}
