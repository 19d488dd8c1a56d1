package idset

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestASetAgreesWithAMap(t *testing.T) {
	var set Set
	dice, model := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for range 100_000 {
		id := strconv.Itoa(dice.IntN(60_000))
		if has, added := set.Has(id), set.Add(id); has != model[id] || added == has {
			t.Fatalf("%s: has %t, added %t; the map has it: %t", id, has, added, model[id])
		}
		if model[id] = true; set.Len() != len(model) {
			t.Fatalf("it counts %d ids, not %d", set.Len(), len(model))
		}
	}
}
