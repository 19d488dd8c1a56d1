package grade

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/scoreline/scoreline/schemas"
)

// These decide the ids of results, so a change to one calls for a new ownRevision.
const (
	// inlineEntries is the most entries in the standings themselves, and inlineItems the most of any other list.
	inlineEntries = 128
	inlineItems   = 64
	leafSize      = 44
	branchSize    = 36
)

// cut divides a list into stretches of at most size items. It cuts a longer one before the item
// whose key has the least hash, so the cuts depend on the keys alone and a new item moves few of them.
func cut[T any](items []T, size int, key func(T) string) [][]T {
	hashes := make([]uint64, len(items))
	last := ""
	for i, item := range items {
		k := key(item)
		if hashes[i] = xxhash.Sum64String(k); i > 0 && k == last { // equal keys must not tie
			hashes[i] = hashes[i-1]*6364136223846793005 + 1
		}
		last = k
	}
	var stretches [][]T
	var divide func(from, to int)
	divide = func(from, to int) {
		if to-from <= size {
			stretches = append(stretches, items[from:to:to])
			return
		}
		rest := hashes[from+1 : to]
		at := from + 1 + slices.Index(rest, slices.Min(rest))
		divide(from, at)
		divide(at, to)
	}
	divide(0, len(items))
	return stretches
}

// keyed is an item of a list, with the key that places it.
type keyed[V any] struct {
	key   string
	value V
}

func keyOf[V any](item keyed[V]) string { return item.key }

func valuesOf[V any](items []keyed[V]) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = item.value
	}
	return values
}

// level remembers the leaves or branches of a list, each by its first key, so that only changed ones are encoded again.
type level[V any] map[string]sealedPart[V]

type sealedPart[V any] struct {
	id    string
	items []keyed[V]
}

// layout says how values of one kind go into parts.
type layout[V any] struct {
	same func(a, b V) bool
	// keep returns a copy that nothing else can change.
	keep func(V) V
	part func([]keyed[V]) schemas.Part
}

func plainLayout[V comparable](part func([]keyed[V]) schemas.Part) layout[V] {
	return layout[V]{same: func(a, b V) bool { return a == b }, keep: func(v V) V { return v }, part: part}
}

func (l layout[V]) publishLevel(out *output, items []keyed[V], size int, before level[V]) (ids []keyed[string], now level[V]) {
	now = make(level[V], len(before))
	for _, stretch := range cut(items, size, keyOf) {
		first := stretch[0].key
		held := before[first]
		if !slices.EqualFunc(held.items, stretch, func(a, b keyed[V]) bool { return a.key == b.key && l.same(a.value, b.value) }) {
			held = sealedPart[V]{id: out.publish(schemas.Result{Part: new(l.part(stretch))})}
			for _, item := range stretch {
				held.items = append(held.items, keyed[V]{item.key, l.keep(item.value)})
			}
		}
		now[first], ids = held, append(ids, keyed[string]{first, held.id})
	}
	return ids, now
}

// tree is a long list as it was last published. It is never changed, so a failed regrade leaves it sound.
type tree[V any] struct {
	leaves   level[V]
	branches level[string]
}

// publish puts a list into leaves and branches, and returns the ids of the branches.
func (l layout[V]) publish(out *output, items []keyed[V], before tree[V]) (ids []string, now tree[V]) {
	var leaves, branches []keyed[string]
	leaves, now.leaves = l.publishLevel(out, items, leafSize, before.leaves)
	branches, now.branches = branchLayout.publishLevel(out, leaves, branchSize, before.branches)
	return valuesOf(branches), now
}

var (
	branchLayout = plainLayout(func(ids []keyed[string]) schemas.Part { return schemas.Part{Parts: valuesOf(ids)} })
	sheetLayout  = plainLayout(func(ids []keyed[string]) schemas.Part { return schemas.Part{Sheets: valuesOf(ids)} })
	headLayout   = plainLayout(func(ids []keyed[string]) schemas.Part { return schemas.Part{Heads: valuesOf(ids)} })
	aliasLayout  = plainLayout(func(items []keyed[string]) schemas.Part { return schemas.Part{Aliases: mapOf(items)} })
	openLayout   = plainLayout(func(items []keyed[int64]) schemas.Part { return schemas.Part{OpenUntil: mapOf(items)} })
	weightLayout = plainLayout(func(items []keyed[float64]) schemas.Part { return schemas.Part{Weights: mapOf(items)} })
	entryLayout  = layout[*schemas.Standing]{same: sameEntry, keep: copyEntry, part: entriesPart}
)

func mapOf[V any](items []keyed[V]) map[string]V {
	m := make(map[string]V, len(items))
	for _, item := range items {
		m[item.key] = item.value
	}
	return m
}

func byKey[V any](items []keyed[V]) []keyed[V] {
	slices.SortFunc(items, func(a, b keyed[V]) int { return cmp.Compare(a.key, b.key) })
	return items
}

// publishMap moves a long map into parts.
func publishMap[V any](out *output, l layout[V], m *map[string]V, before tree[V]) ([]string, tree[V]) {
	if len(*m) <= inlineItems {
		return nil, tree[V]{}
	}
	items := make([]keyed[V], 0, len(*m))
	for key, value := range *m {
		items = append(items, keyed[V]{key, value})
	}
	*m = nil
	return l.publish(out, byKey(items), before)
}

// publishIDs returns a short list of ids as it is, and a long one as branches.
func publishIDs(out *output, l layout[string], ids []keyed[string], before tree[string]) (inline, branches []string, now tree[string]) {
	if len(ids) <= inlineItems {
		return valuesOf(ids), nil, now
	}
	branches, now = l.publish(out, ids, before)
	return nil, branches, now
}

// publishEntries ranks a short board, and moves a long one into parts.
func publishEntries(out *output, entries *[]schemas.Standing, before tree[*schemas.Standing]) ([]string, tree[*schemas.Standing]) {
	if len(*entries) <= inlineEntries {
		*entries = schemas.Rank(slices.Clone(*entries))
		return nil, tree[*schemas.Standing]{}
	}
	items := make([]keyed[*schemas.Standing], len(*entries))
	for i := range *entries {
		entry := &(*entries)[i]
		items[i] = keyed[*schemas.Standing]{entry.Entrant, entry}
	}
	*entries = nil
	return entryLayout.publish(out, byKey(items), before)
}

func entriesPart(items []keyed[*schemas.Standing]) (part schemas.Part) {
	for _, item := range items {
		part.Entries = append(part.Entries, *item.value)
	}
	return part
}

func sameEntry(a, b *schemas.Standing) bool {
	return a.Provisional == b.Provisional &&
		(a.Score == nil) == (b.Score == nil) &&
		(a.Score == nil || sameBits(*a.Score, *b.Score)) &&
		maps.EqualFunc(a.Figures, b.Figures, sameBits) &&
		maps.Equal(a.Labels, b.Labels) &&
		slices.Equal(a.Notes, b.Notes)
}

// sameBits tells 0 from -0, as their encodings do.
func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

func copyEntry(entry *schemas.Standing) *schemas.Standing {
	kept := *entry
	kept.Figures, kept.Labels, kept.Notes = maps.Clone(entry.Figures), maps.Clone(entry.Labels), slices.Clone(entry.Notes)
	if entry.Score != nil {
		kept.Score = new(*entry.Score)
	}
	return &kept
}
