package grade

import (
	"context"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Recomputed is a contest that was graded afresh.
type Recomputed struct {
	// Results are the records that the stage would publish to that topic.
	Results   []stream.Record
	Standings []*schemas.Standings
	taken     factSet
}

// Refused reports whether the contest has not taken the fact with this id.
func (r Recomputed) Refused(id string) bool { return !r.taken.has(id) }

// Recompute grades a contest from its facts below an offset, and then from any
// supposed ones. It publishes nothing.
func Recompute(ctx context.Context, history stream.Scanner, registry grading.Registry, name string, below int64, supposed ...schemas.Fact) (r Recomputed, err error) {
	p := &processor{history: history, registry: registry, logger: zap.NewNop()}
	c, err := p.loadFacts(ctx, name, below)
	if err != nil || len(c.known) == 0 {
		return r, err
	}
	for _, fact := range supposed {
		if err := c.add(fact, c.offset); err != nil {
			return r, err
		}
	}
	records, err := p.grade(ctx, c)
	r.taken = c.known
	for _, record := range records {
		if record.Topic != schemas.TopicResults {
			continue
		}
		if r.Results = append(r.Results, record); schemas.IsStandings(record.Value) {
			result, err := schemas.DecodeResult(record.Value)
			if err != nil {
				return r, err
			}
			r.Standings = append(r.Standings, result.Standings)
		}
	}
	return r, err
}
