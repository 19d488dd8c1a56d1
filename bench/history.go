package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/bench/auditgen"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// historyCommand measures what a long past costs the present.
func historyCommand(ctx context.Context, args []string) (err error) {
	b := auditBench{seed: 1, runs: 7}
	flags := flag.NewFlagSet("history", flag.ExitOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	revisions := flags.Int("revisions", 100_000, "how many revisions the old leaderboard has")
	events := flags.Int("events", 1_000_000, "about how many other events the full folder holds")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	small, err := writeRound(ctx, filepath.Join(b.dir, "small"), 2, smallScale)
	if err != nil {
		return err
	}
	times, err := b.queryTimes(ctx, small, 100, *revisions)
	if err != nil {
		return err
	}
	empty, full, err := b.scoreBeside(ctx, small, *events)
	if err != nil {
		return err
	}
	row := func(name string, before, after time.Duration) []string {
		const grain = 100 * time.Microsecond
		return []string{name, before.Round(grain).String(), after.Round(grain).String(), ratio(after, before)}
	}
	_, err = fmt.Printf("%s\nMachine: %s.\n", markdownTable([]string{"Work", "Baseline", "With the history", "Ratio"}, [][]string{
		row(fmt.Sprintf("The query of `leaderboard`, after 100 and %d revisions", *revisions), times[0], times[2]),
		row("The `leaderboard` view, the same", times[1], times[3]),
		row(fmt.Sprintf("Scoring %d events, in an empty folder and beside %d", small.events, *events), empty, full),
	}), machine())
	return err
}

func (b auditBench) score(ctx context.Context, r round, contest string) (cost, error) {
	c, _, err := b.scoreline(ctx, "score", "audit", r.log, "--verdicts", r.verdicts, "--contest", contest)
	return c, err
}

func (b auditBench) scoreBeside(ctx context.Context, small round, events int) (empty, full time.Duration, err error) {
	large, err := writeRound(ctx, b.dir, b.seed, float64(events)/finalEvents)
	if err != nil {
		return 0, 0, err
	}
	filled := b
	filled.dir = filepath.Join(b.dir, "full")
	if _, err := filled.score(ctx, large, "large"); err != nil {
		return 0, 0, err
	}
	var costs [2][]cost
	for run := range b.runs {
		if err := os.RemoveAll(b.dataDir()); err != nil {
			return 0, 0, err
		}
		for i, folder := range []auditBench{b, filled} {
			c, err := folder.score(ctx, small, "small"+strconv.Itoa(run))
			if costs[i] = append(costs[i], c); err != nil {
				return 0, 0, err
			}
		}
	}
	return median(costs[0]).wall, median(costs[1]).wall, nil
}

// queryTimes gives, for a contest with each number of revisions, the median time
// to read the standings and then the view. The queries take turns.
func (b auditBench) queryTimes(ctx context.Context, r round, revisions ...int) (times []time.Duration, err error) {
	var queries []func() (right bool, err error)
	for i, n := range revisions {
		folder := b
		folder.dir = filepath.Join(b.dir, "revised"+strconv.Itoa(i))
		if _, err := folder.score(ctx, r, auditgen.RoundID); err != nil {
			return nil, err
		}
		p, err := deployment.Open(ctx, deployment.Config{Data: folder.dataDir(), Prefix: "scoreline", Workers: 1, Logger: zap.NewNop(), Progress: io.Discard}, deployment.Scorer)
		if err != nil {
			return nil, err
		}
		defer p.Close() //nolint:errcheck // the folder is thrown away
		last, err := revise(ctx, p, n)
		if err != nil {
			return nil, err
		}
		queries = append(queries, func() (bool, error) {
			s, err := p.Store.Standings(ctx, auditgen.RoundID, schemas.MainRun)
			return err == nil && s.Offset == last.Offset, err
		}, func() (bool, error) {
			_, rows, err := p.Store.Query(ctx, "SELECT * FROM leaderboard WHERE contest = '"+auditgen.RoundID+"'", nil)
			return len(rows) == len(last.Entries), err
		})
	}
	samples := make([][]cost, len(queries))
	for range 101 {
		for i, query := range queries {
			start := time.Now()
			if right, err := query(); !right {
				return nil, errors.Join(errors.New("a query did not give the newest standings"), err)
			}
			samples[i] = append(samples[i], cost{wall: time.Since(start)})
		}
	}
	for _, costs := range samples {
		times = append(times, median(costs).wall)
	}
	return times, nil
}

// revise has the sink store so many more standings, in 100 inserts. They
// are the grader's own with one score changed, since making each by an event would take an hour.
func revise(ctx context.Context, p *deployment.Pipeline, revisions int) (*schemas.Standings, error) {
	standings, err := p.Store.Standings(ctx, auditgen.RoundID, schemas.MainRun)
	if err != nil {
		return nil, err
	}
	const inserts = 100
	for range inserts {
		records := make([]stream.Record, max(1, revisions/inserts))
		for i := range records {
			standings.Offset++
			*standings.Entries[0].Score += 0.001
			result := schemas.Result{Contest: auditgen.RoundID, Standings: standings}
			if err = result.Seal(); err == nil {
				records[i], err = stream.Event(schemas.TopicResults, result.Contest, result.ID, &result)
			}
			if err != nil {
				return nil, err
			}
		}
		if _, err := p.Process(ctx, deployment.WaitRequest{Publish: func(ctx context.Context) error { return p.Log.Append(ctx, records) }}); err != nil {
			return nil, err
		}
	}
	return standings, nil
}
