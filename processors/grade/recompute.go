package grade

import (
	"context"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// Recompute grades a contest afresh from its facts below an offset, and then
// from any supposed ones. It returns the records that the stage would publish.
func Recompute(ctx context.Context, history stream.Scanner, registry tracks.Registry, name string, below int64, supposed ...schemas.Fact) ([]stream.Record, error) {
	p := &processor{history: history, registry: registry, logger: zap.NewNop()}
	c, err := p.loadFacts(ctx, name, below)
	if err != nil || len(c.known) == 0 {
		return nil, err
	}
	for _, fact := range supposed {
		if err := c.add(fact, c.offset); err != nil {
			return nil, err
		}
	}
	return p.grade(ctx, c)
}

// StandingsIn picks the standings out of what Recompute returns.
func StandingsIn(records []stream.Record) []*schemas.Standings {
	var all []*schemas.Standings
	for _, record := range records {
		if record.Topic == schemas.TopicResults && schemas.IsStandings(record.Value) {
			if result, err := schemas.DecodeResult(record.Value); err == nil {
				all = append(all, result.Standings)
			}
		}
	}
	return all
}
