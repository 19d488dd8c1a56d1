// Package idset remembers which ids a stage has met, in about 22 bytes each.
// Go's map takes twice that, and a stage may meet millions.
package idset

import (
	"hash/maphash"
	"math/bits"
)

// key is 127 bits of a hash of an id, which is plenty to tell ids apart. The zero key marks a free place.
type key [2]uint64

// The seeds are secret, so no input can be made to collide.
var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func keyOf(id string) key { return key{maphash.String(seeds[0], id), maphash.String(seeds[1], id) | 1} }

// Set is empty at first. It has many tables, so that only a small part of it grows at a time.
type Set struct {
	tables [64]table
	size   int
}

// Len counts the ids.
func (s *Set) Len() int { return s.size }

// Has reports whether an id has been added.
func (s *Set) Has(id string) bool {
	k := keyOf(id)
	t := s.tableOf(k)
	return t.size > 0 && *t.find(k) == k
}

// Add reports whether the id is new.
func (s *Set) Add(id string) bool {
	k := keyOf(id)
	t := s.tableOf(k)
	if 6*t.size >= 5*len(t.places) {
		t.grow()
	}
	place := t.find(k)
	if *place == k {
		return false
	}
	*place = k
	t.size++
	s.size++
	return true
}

func (s *Set) tableOf(k key) *table { return &s.tables[k[0]%uint64(len(s.tables))] }

// table is a hash table with linear probing, which always has a free place.
type table struct {
	places []key
	size   int
}

// find returns the place that holds a key, or else the one that would.
func (t *table) find(k key) *key {
	n := uint64(len(t.places))
	i, _ := bits.Mul64(k[0], n)
	for t.places[i] != k && t.places[i] != (key{}) {
		if i++; i == n {
			i = 0
		}
	}
	return &t.places[i]
}

func (t *table) grow() {
	old := t.places
	t.places = make([]key, len(old)+len(old)/3+8)
	for _, k := range old {
		if k != (key{}) {
			*t.find(k) = k
		}
	}
}
