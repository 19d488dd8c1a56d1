package grade

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/idset"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Recomputed is a contest that was graded afresh.
type Recomputed struct {
	// Results are the records that the stage would publish to that topic.
	Results   []stream.Record
	Standings []*schemas.Standings
	taken     *idset.Set
}

// Refused reports whether the contest has not taken the fact with this id.
func (r Recomputed) Refused(id string) bool { return r.taken == nil || !r.taken.Has(id) }

// Recompute grades a contest from its facts below an offset, and then from any
// supposed ones. It publishes nothing.
func Recompute(ctx context.Context, history stream.Scanner, registry grading.Registry, name string, below int64, supposed ...schemas.Fact) (r Recomputed, err error) {
	p := &processor{history: history, registry: registry, logger: zap.NewNop()}
	c, err := p.loadFacts(ctx, name, below)
	if err != nil || c.known.Len() == 0 {
		return r, err
	}
	for _, fact := range supposed {
		if err := c.add(fact, c.offset); err != nil {
			return r, err
		}
	}
	records, err := p.grade(ctx, c)
	r.taken = &c.known
	if err != nil {
		return r, err
	}
	r.Results = slices.DeleteFunc(records, func(record stream.Record) bool { return record.Topic != schemas.TopicResults })
	r.Standings, err = standingsIn(r.Results)
	return r, err
}

// standingsIn returns, whole, the standings among some results.
func standingsIn(records []stream.Record) (all []*schemas.Standings, err error) {
	byID := map[string][]byte{}
	fetch := func(ids []string) (found []schemas.Result, err error) {
		found = make([]schemas.Result, len(ids))
		for i := 0; i < len(ids) && err == nil; i++ {
			found[i], err = schemas.DecodeResult(byID[ids[i]])
		}
		return found, err
	}
	for _, record := range records {
		if byID[record.Header(schemas.HeaderID)] = record.Value; !schemas.IsStandings(record.Value) {
			continue
		}
		result, err := schemas.DecodeResult(record.Value)
		if err != nil {
			return nil, err
		}
		whole, err := result.Standings.Whole(fetch)
		if err != nil {
			return nil, err
		}
		all = append(all, whole)
	}
	return all, nil
}
