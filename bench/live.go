package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoreline/scoreline/bench/auditgen"
)

const (
	// probeEvery says which of the lines sent are probes, whose arrival a board shows.
	probeEvery  = 4
	loneEvents  = 20
	manyViewers = 500
)

// liveBench times audit lines on their way to a viewer of the leaderboard.
type liveBench struct {
	bin, dir string
	rate     int
	server   *liveServer
	probes   int // sent so far
}

// A sender delivers audit lines to a contest.
type sender func(lines []byte) error

func liveCommand(ctx context.Context, args []string) (err error) {
	var b liveBench
	flags := flag.NewFlagSet("live", flag.ExitOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	flags.IntVar(&b.rate, "rate", 200, "events a second")
	length := flags.Duration("for", 15*time.Second, "how long each way of sending is kept up")
	scale := flags.Float64("scale", 1, "size of the loaded round as a multiple of the AIxCC final")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	lines := int(length.Seconds() * float64(b.rate))
	if lines < probeEvery {
		return fmt.Errorf("-rate and -for must allow at least %d events", probeEvery)
	}
	if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	held, err := b.load(ctx, *scale, 2*lines)
	if err != nil {
		return err
	}
	if b.server, err = startServer(ctx, b.bin, filepath.Join(b.dir, "data")); err != nil {
		return err
	}
	defer b.server.stop()
	report, err := b.run(ctx, held)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

// load scores a generated round but for its busiest stretch of so many lines, which it returns.
func (b *liveBench) load(ctx context.Context, scale float64, count int) ([][]byte, error) {
	r, err := writeRound(ctx, b.dir, 1, scale)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(r.log)
	if err != nil {
		return nil, err
	}
	lines := slices.Collect(bytes.Lines(content))
	if count > len(lines)/2 {
		return nil, fmt.Errorf("a round of %d events cannot spare %d; raise -scale", len(lines), count)
	}
	work := make([]int, len(lines)+1) // how many of the first lines concern a task
	start := 0
	for i, line := range lines {
		if work[i+1] = work[i]; !bytes.Contains(line, []byte(`"task_id":null`)) {
			work[i+1]++
		}
		if from := i + 1 - count; from >= 0 && work[i+1]-work[from] > work[start+count]-work[start] {
			start = from
		}
	}
	if err := os.WriteFile(r.log, bytes.Join(slices.Concat(lines[:start], lines[start+count:]), nil), 0o600); err != nil {
		return nil, err
	}
	_, _, err = measure(ctx, b.bin, "score", "audit", r.log, "--verdicts", r.verdicts, "--data", filepath.Join(b.dir, "data"))
	return lines[start : start+count], err
}

func (b *liveBench) run(ctx context.Context, held [][]byte) (string, error) {
	const empty = "empty"
	load, _ := os.ReadFile("/proc/loadavg")
	baseline, _, err := b.lone(ctx, empty, 1)
	if err != nil {
		return "", err
	}
	_, queriesOne, err := b.lone(ctx, auditgen.RoundID, 1)
	if err != nil {
		return "", err
	}
	crowd, queriesMany, err := b.lone(ctx, auditgen.RoundID, manyViewers)
	if err != nil {
		return "", err
	}
	toFile, stop, err := b.server.follow(ctx, filepath.Join(b.dir, "live.jsonl"), auditgen.RoundID)
	if err != nil {
		return "", err
	}
	followed, err := b.steady(ctx, toFile, held[:len(held)/2])
	if stop(); err != nil {
		return "", err
	}
	posted, err := b.steady(ctx, b.server.poster(ctx, auditgen.RoundID), held[len(held)/2:])
	if err != nil {
		return "", err
	}
	row := func(name string, delays []time.Duration) []string {
		millis := func(share float64) string { return fmt.Sprintf("%d ms", quantile(delays, share).Milliseconds()) }
		return []string{name, strconv.Itoa(len(delays)), millis(0.5), millis(0.99), millis(1), ratio(quantile(delays, 0.99), quantile(baseline, 0.5))}
	}
	return markdownTable([]string{"From line written to viewer notified", "Samples", "Median", "p99", "Worst", "p99 / baseline median"}, [][]string{
		row("Baseline: lone events, empty contest", baseline),
		row(fmt.Sprintf("Lone events, last of %d viewers", manyViewers), crowd),
		row(fmt.Sprintf("%d events/s, `replay --follow`", b.rate), followed),
		row(fmt.Sprintf("%d events/s, `POST .../audit`", b.rate), posted),
	}) + fmt.Sprintf("\nClickHouse queries to connect and follow %d changes: %g for 1 viewer, %g for %d.\nMachine: %s. Load at the start: %.4s.\n",
		loneEvents, queriesOne, queriesMany, manyViewers, machine(), load), nil
}

func quantile(delays []time.Duration, share float64) time.Duration {
	return slices.Sorted(slices.Values(delays))[min(len(delays)-1, int(share*float64(len(delays))))]
}

// probe returns a line that renames a team, and the number in the new name. A
// contest's lines are graded in order, so a board with that name has all before it.
func (b *liveBench) probe() ([]byte, int) {
	b.probes++
	return fmt.Appendf(nil, `{"log_context":"audit","round_id":%q,"team_id":"probe","team_name":"%s%d","event_type":"crs_status_check","timestamp":%d}`+"\n",
		auditgen.RoundID, probeName, b.probes, 1_750_000_000_000+b.probes), b.probes
}

// settle sends a probe and returns how long the last of the viewers took to see it.
func (b *liveBench) settle(ctx context.Context, send sender, viewers ...*viewer) (delay time.Duration, err error) {
	line, number := b.probe()
	sent := time.Now()
	if err := send(line); err != nil {
		return 0, err
	}
	for _, v := range viewers {
		seen, err := v.await(ctx, number)
		if err != nil {
			return 0, err
		}
		delay = max(delay, seen.Sub(sent))
	}
	return delay, nil
}

// lone sends each event once the last was seen, and counts the queries that the viewers cause.
func (b *liveBench) lone(ctx context.Context, contest string, count int) (delays []time.Duration, queries float64, err error) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	send := b.server.poster(ctx, contest)
	// A first viewer has the contest loaded, so that both counts start alike.
	if _, err := b.settle(ctx, send); err != nil {
		return nil, 0, err
	}
	viewers := []*viewer{b.server.watch(ctx, contest)}
	if _, err := b.settle(ctx, send, viewers...); err != nil {
		return nil, 0, err
	}
	before, err := b.server.queries(ctx)
	if err != nil {
		return nil, 0, err
	}
	for len(viewers) < count {
		viewers = append(viewers, b.server.watch(ctx, contest))
		if _, err := viewers[len(viewers)-1].await(ctx, b.probes); err != nil {
			return nil, 0, err
		}
	}
	for range loneEvents {
		<-time.After(250 * time.Millisecond) // long enough for every stage to fall idle
		delay, err := b.settle(ctx, send, viewers...)
		if err != nil {
			return nil, 0, err
		}
		delays = append(delays, delay)
	}
	after, err := b.server.queries(ctx)
	return delays, after - before, err
}

// steady sends the lines at the set rate, with probes on top. A probe is timed
// from when it was due, so a slow sender cannot hide a delay.
func (b *liveBench) steady(ctx context.Context, send sender, lines [][]byte) ([]time.Duration, error) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	v := b.server.watch(ctx, auditgen.RoundID)
	if _, err := b.settle(ctx, send, v); err != nil {
		return nil, err
	}
	due, start := map[int]time.Time{}, time.Now()
	at := func(i int) time.Time { return start.Add(time.Duration(i) * time.Second / time.Duration(b.rate)) }
	for i := 0; i < len(lines) && ctx.Err() == nil; {
		<-time.After(time.Until(at(i)))
		var batch []byte
		for now := time.Now(); i < len(lines) && !at(i).After(now); i++ {
			if batch = append(batch, lines[i]...); i%probeEvery == 0 {
				line, number := b.probe()
				batch, due[number] = append(batch, line...), at(i)
			}
		}
		if err := send(batch); err != nil {
			return nil, err
		}
	}
	var delays []time.Duration
	for number, sent := range due {
		seen, err := v.await(ctx, number)
		if err != nil {
			return nil, err
		}
		delays = append(delays, seen.Sub(sent))
	}
	return delays, ctx.Err()
}

// metricSum adds up a Prometheus counter over its labels.
func metricSum(page, name string) (sum float64, err error) {
	err = fmt.Errorf("/metrics has no %s", name)
	for line := range strings.Lines(page) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name) {
			var value float64
			if value, err = strconv.ParseFloat(fields[len(fields)-1], 64); err != nil {
				break
			}
			sum += value
		}
	}
	return sum, err
}
