package schemas

import (
	"fmt"
	"maps"
	"slices"
)

// Part is a stretch of a long list, so that a change to the list publishes only what is near it.
// A head or standings name branches, which have only Parts. Those name leaves, which have one of the other fields.
type Part struct {
	Parts  []string `json:"parts,omitempty"`
	Sheets []string `json:"sheets,omitempty"`
	Heads  []string `json:"heads,omitempty"`
	// Entries are in order of entrant and have no Rank, since one new score may move every rank.
	Entries   []Standing         `json:"entries,omitempty"`
	Aliases   map[string]string  `json:"aliases,omitempty"`
	OpenUntil map[string]int64   `json:"open_until,omitempty"`
	Weights   map[string]float64 `json:"weights,omitempty"`
}

// StandingsParts has the branches of each field of Standings that was too long to be published in them.
type StandingsParts struct {
	Entries   []string `json:"entries,omitempty"`
	Heads     []string `json:"heads,omitempty"`
	Aliases   []string `json:"aliases,omitempty"`
	OpenUntil []string `json:"open_until,omitempty"`
	Weights   []string `json:"weights,omitempty"`
}

func (p StandingsParts) all() []string {
	return slices.Concat(p.Entries, p.Heads, p.Aliases, p.OpenUntil, p.Weights)
}

// Names returns the ids of the results that this one names itself.
func (r Result) Names() []string {
	switch {
	case r.Standings != nil:
		return slices.Concat(r.Standings.Parts.all(), r.Standings.Heads)
	case r.Head != nil:
		return slices.Concat(r.Head.Parts, r.Head.Sheets)
	case r.Part != nil:
		return slices.Concat(r.Part.Parts, r.Part.Heads, r.Part.Sheets)
	}
	return nil
}

// Fetch returns those results that it has, of the ones with these ids.
type Fetch func(ids []string) ([]Result, error)

// FetchFrom fetches from memory.
func FetchFrom(byID map[string]Result) Fetch {
	return func(ids []string) ([]Result, error) {
		found := make([]Result, 0, len(ids))
		for _, id := range ids {
			if result, ok := byID[id]; ok {
				found = append(found, result)
			}
		}
		return found, nil
	}
}

// Gather returns by id some results and all that they name, with one fetch for each level.
func (f Fetch) Gather(ids []string) (map[string]Result, error) {
	byID := map[string]Result{}
	for len(ids) > 0 {
		found, err := f(ids)
		if err != nil {
			return nil, err
		}
		ids = nil
		for _, result := range found {
			if _, repeat := byID[result.ID]; !repeat {
				byID[result.ID], ids = result, append(ids, result.Names()...)
			}
		}
	}
	return byID, nil
}

// parts returns the parts with these ids, in their order.
func (f Fetch) parts(ids []string) ([]*Part, error) {
	found, err := f(ids)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]*Part, len(found))
	for _, result := range found {
		byID[result.ID] = result.Part
	}
	parts := make([]*Part, len(ids))
	for i, id := range ids {
		if parts[i] = byID[id]; parts[i] == nil {
			return nil, lacking(id)
		}
	}
	return parts, nil
}

// leaves returns the leaves of some branches, in order.
func (f Fetch) leaves(ids []string) ([]*Part, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	branches, err := f.parts(ids)
	if err != nil {
		return nil, err
	}
	var leaves []string
	for _, branch := range branches {
		leaves = append(leaves, branch.Parts...)
	}
	return f.parts(leaves)
}

func lacking(id string) error {
	return fmt.Errorf("ClickHouse lacks the result %s; `scoreline rebuild` restores it", id)
}

// Whole returns the standings with what their Parts hold put in its place, and ranked.
func (s *Standings) Whole(fetch Fetch) (*Standings, error) {
	leaves, err := fetch.leaves(s.Parts.all())
	if err != nil {
		return nil, err
	}
	whole := *s
	whole.Parts = StandingsParts{}
	whole.Entries, whole.Heads = slices.Clip(s.Entries), slices.Clip(s.Heads)
	whole.Aliases, whole.OpenUntil, whole.Weights = maps.Clone(s.Aliases), maps.Clone(s.OpenUntil), maps.Clone(s.Weights)
	for _, leaf := range leaves {
		whole.Entries = append(whole.Entries, leaf.Entries...)
		whole.Heads = append(whole.Heads, leaf.Heads...)
		whole.Aliases = merge(whole.Aliases, leaf.Aliases)
		whole.OpenUntil = merge(whole.OpenUntil, leaf.OpenUntil)
		whole.Weights = merge(whole.Weights, leaf.Weights)
	}
	if len(whole.Entries) > len(s.Entries) {
		Rank(whole.Entries)
	}
	return &whole, nil
}

func merge[V any](into, from map[string]V) map[string]V {
	if into == nil {
		return maps.Clone(from)
	}
	maps.Copy(into, from)
	return into
}
