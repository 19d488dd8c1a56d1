package archive

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// appendBytes is roughly how much is published at once.
const appendBytes = 4 << 20

// Added counts what a deployment lacked.
type Added struct{ Facts, Verdicts int }

// Import publishes what the deployment lacks, each thing after all that it
// names, so an import that was cut short can be repeated. The dedup stage must
// have caught up. It refuses to mix the archive into a contest that has gone another way.
func (a *Archive) Import(ctx context.Context, log stream.Log, blobs *blob.Store) (added Added, err error) {
	held, err := a.heldFacts(ctx, log)
	if err != nil {
		return added, err
	}
	if err := a.putBlobs(ctx, blobs); err != nil {
		return added, err
	}
	out := &publisher{log: log}
	if added.Verdicts, err = a.publishVerdicts(ctx, out); err != nil {
		return added, err
	}
	for now := range lastTurn + 1 {
		if !slices.Contains(a.turns, now) {
			continue
		}
		err := a.eachEvent(ctx, factsFile, func(row int, body []byte) error {
			if a.turns[row] != now {
				return nil
			}
			fact, err := schemas.DecodeFact(body)
			if err != nil || held[fact.ID] {
				return err
			}
			added.Facts++
			return out.add(ctx, schemas.TopicSubmissions, a.Contest, fact.ID, body)
		})
		if err != nil {
			return added, err
		}
	}
	return added, out.flush(ctx)
}

// heldFacts returns the ids of the facts that the contest already has.
func (a *Archive) heldFacts(ctx context.Context, log stream.Log) (map[string]bool, error) {
	held, others := map[string]bool{}, 0
	err := publish.EachFact(ctx, log, schemas.TopicFacts, a.Contest, func(fact schemas.Fact) error {
		if !held[fact.ID] && !a.facts[fact.ID] && fact.Kind != schemas.KindAnswer && a.registry.Check(fact) == nil {
			others++
		}
		held[fact.ID] = true
		return nil
	})
	if err == nil && others > 0 {
		err = fmt.Errorf("there is already a contest %q, and the archive lacks %d of its facts. Nothing was imported; use another --data or --prefix", a.Contest, others)
	}
	return held, err
}

func (a *Archive) publishVerdicts(ctx context.Context, out *publisher) (added int, err error) {
	held := map[evaluation]bool{}
	err = eachVerdict(ctx, out.log, a.jobs, func(v schemas.Verdict, _ []byte) error {
		held[evaluationOf(v)] = true
		return nil
	})
	if err != nil {
		return 0, err
	}
	err = a.eachEvent(ctx, verdictsFile, func(_ int, body []byte) error {
		v, err := schemas.DecodeVerdict(body)
		if err != nil || held[evaluationOf(v)] {
			return err
		}
		held[evaluationOf(v)] = true
		added++
		return out.add(ctx, schemas.TopicVerdicts, v.Key, v.ID, body, stream.Header{Name: schemas.HeaderImported, Value: a.Contest})
	})
	return added, err
}

// publisher appends events in order, in batches.
type publisher struct {
	log     stream.Log
	records []stream.Record
	size    int
}

func (p *publisher) add(ctx context.Context, topic, key, id string, body []byte, more ...stream.Header) error {
	p.records = append(p.records, stream.Record{
		Topic: topic, Key: key, Value: bytes.Clone(body), Headers: append([]stream.Header{{Name: schemas.HeaderID, Value: id}}, more...),
	})
	if p.size += len(body); p.size < appendBytes {
		return nil
	}
	return p.flush(ctx)
}

func (p *publisher) flush(ctx context.Context) error {
	records := p.records
	if p.records, p.size = nil, 0; len(records) == 0 {
		return nil
	}
	return p.log.Append(ctx, records)
}
