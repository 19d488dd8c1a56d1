// Package verify recomputes a contest from its facts and compares the outcome
// with what ClickHouse holds.
package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// Report is what was found.
type Report struct {
	// Facts counts those in the Digest, and Runs the runs.
	Facts, Runs int
	Digest      string
	// Findings are the differences; there are none if all is well.
	Findings []string
	// Behind means that newer facts are still on their way into the standings.
	Behind bool
}

// Contest checks a contest at the revision of its stored standings, so it can
// run while facts arrive.
func Contest(ctx context.Context, p *deployment.Pipeline, registry grading.Registry, name string) (Report, error) {
	var report Report
	quiet, err := watch(ctx, p)
	if err != nil {
		return report, err
	}
	stored, err := p.Store.AllStandings(ctx, name)
	if err != nil || len(stored) == 0 {
		return report, cmp.Or(err, clickhouse.ErrNoStandings)
	}
	at := stored[0].Standings
	if grade.Outdated(at, registry) {
		return report, errors.New("the standings are those of an earlier release; `scoreline catch-up` regrades them")
	}
	audit := p.Store.Audit(name)
	ids, newer, err := readFacts(ctx, p.Log, name, at.Offset, audit, &report)
	if err != nil {
		return report, err
	}
	fresh, err := grade.Recompute(ctx, p.Log, registry, name, at.Offset+1)
	if err != nil {
		return report, err
	}
	for _, record := range fresh.Results {
		err = cmp.Or(err, audit.Expect(record))
	}
	if err != nil {
		return report, err
	}
	settled, err := quiet()
	if err != nil {
		return report, err
	}
	findings, err := audit.Findings(ctx, at, settled)
	if report.Findings, report.Behind = append(report.Findings, findings...), !settled; err != nil {
		return report, err
	}
	if settled {
		stale, err := staleness(ctx, p, registry, name, stored, newer)
		if report.Findings = append(report.Findings, stale...); err != nil {
			return report, err
		}
	}
	ids = slices.DeleteFunc(ids, fresh.Refused)
	return report, report.digest(ids, fresh.Standings)
}

// watch returns a test of whether the stages have had nothing to do, from now until it is called.
func watch(ctx context.Context, p *deployment.Pipeline) (func() (bool, error), error) {
	before, err := p.Log.Ends(ctx, schemas.TopicFacts)
	lags, lagErr := p.Lags(ctx)
	return func() (bool, error) {
		after, err := p.Log.Ends(ctx, schemas.TopicFacts)
		busy := slices.ContainsFunc(lags, func(lag deployment.Lag) bool { return lag.Records > 0 && lag.Stage != deployment.StageEvaluate })
		return !busy && slices.Equal(before, after), err
	}, errors.Join(err, lagErr)
}

// readFacts checks each fact against its id. It returns the ids, up to an
// offset, of those that are not answers, and the offset of any last one past it.
func readFacts(ctx context.Context, log stream.Scanner, name string, upTo int64, audit *clickhouse.Audit, report *Report) (ids []string, newer int64, err error) {
	seen := map[string]bool{}
	err = log.Scan(ctx, schemas.TopicFacts, name, func(record stream.Record) error {
		fact, err := schemas.DecodeFact(record.Value)
		if err != nil {
			return nil //nolint:nilerr // it is a dead letter, and no part of a score
		}
		if sealed := fact; sealed.Seal() != nil || sealed.ID != fact.ID {
			report.Findings = append(report.Findings, fmt.Sprintf("the facts topic: fact %s does not match its id", fact.ID))
		}
		if record.Offset > upTo {
			newer = record.Offset
		} else if fact.Kind != schemas.KindAnswer {
			seen[fact.ID] = true
		}
		return audit.Expect(record)
	})
	return slices.Sorted(maps.Keys(seen)), newer, err
}

// staleness finds boards that are not at the last revision, although no stage has work left.
func staleness(ctx context.Context, p *deployment.Pipeline, registry grading.Registry, name string, stored []schemas.Result, newer int64) ([]string, error) {
	last := stored[0].Standings.Offset
	if newer > 0 { // they may all be repeats, or refused
		fresh, err := grade.Recompute(ctx, p.Log, registry, name, newer+1)
		if err != nil {
			return nil, err
		}
		for _, standings := range fresh.Standings {
			last = standings.Offset
		}
	}
	var findings []string
	for _, result := range stored {
		if result.Standings.Offset != last {
			findings = append(findings, fmt.Sprintf("stored_latest: %s is at offset %d of the facts, not at %d", result.Standings.Run, result.Standings.Offset, last))
		}
	}
	return findings, nil
}

// digest hashes nothing that depends on where a contest is stored, or on the
// order of its facts. Verdicts are in it through the heads, which hash every sheet.
func (r *Report) digest(ids []string, boards []*schemas.Standings) error {
	hash := sha256.New()
	fmt.Fprintln(hash, "scoreline digest 1", ids)
	slices.SortFunc(boards, func(a, b *schemas.Standings) int { return cmp.Compare(a.Run, b.Run) })
	for _, s := range boards {
		if s.Retired {
			continue
		}
		content, err := schemas.Marshal([]any{s.Run, s.Rules, s.Until, s.Entries, s.Heads})
		if err != nil {
			return err
		}
		if fmt.Fprintf(hash, "%s\n", content); s.Run == s.RunName() {
			r.Runs++
		}
	}
	r.Facts, r.Digest = len(ids), fmt.Sprintf("%x", hash.Sum(nil))
	return nil
}
