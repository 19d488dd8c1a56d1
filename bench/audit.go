package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/scoreline/scoreline/bench/auditgen"
	"github.com/scoreline/scoreline/internal/format/csvfile"
)

const smallScale = 0.01

func auditCommand(ctx context.Context, args []string) (err error) {
	var b auditBench
	flags := flag.NewFlagSet("audit", flag.ExitOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	flags.IntVar(&b.runs, "runs", 3, "how many runs each median is taken from")
	flags.Uint64Var(&b.seed, "seed", 1, "seed of the generated rounds")
	flags.Float64Var(&b.scale, "scale", 1, "size of the main round as a multiple of the AIxCC final")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if b.runs < 1 {
		return fmt.Errorf("-runs must be at least 1, not %d", b.runs)
	}
	if _, err := exec.LookPath(b.bin); err != nil {
		return fmt.Errorf("%w; run `make build`, or name the binary with -bin", err)
	}
	if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()

	report, err := b.run(ctx)
	if err != nil {
		return err
	}
	_, err = os.Stdout.WriteString(report)
	return err
}

// auditBench scores a small round, the main one and one ten times as large.
type auditBench struct {
	bin, dir string
	runs     int
	seed     uint64
	scale    float64
}

// A step is one row of the report.
type step struct {
	name  string
	args  []string
	costs []cost
}

// A series is what was measured on one round. Its first step is the scoring.
type series struct {
	round    round
	baseline []cost
	steps    []*step
}

func (b auditBench) run(ctx context.Context) (string, error) {
	small, err := b.measureRound(ctx, smallScale, false)
	if err != nil {
		return "", err
	}
	middle, err := b.measureRound(ctx, b.scale, true)
	if err != nil {
		return "", err
	}
	large, err := b.measureRound(ctx, 10*b.scale, false)
	if err != nil {
		return "", err
	}

	var rows [][]string
	for _, s := range []*series{small, middle, large} {
		baseline := median(s.baseline).wall
		for _, step := range s.steps {
			c := median(step.costs)
			rows = append(rows, []string{
				step.name, strconv.Itoa(s.round.events), seconds(c.wall), seconds(c.cpu), mebibytes(c.peakBytes),
				seconds(baseline), ratio(c.wall, baseline),
			})
		}
	}
	one, ten := median(middle.steps[0].costs), median(large.steps[0].costs)
	rows = append(rows, []string{
		fmt.Sprintf("scale %g over scale %g", 10*b.scale, b.scale), ratio(large.round.events, middle.round.events),
		ratio(ten.wall, one.wall), ratio(ten.cpu, one.cpu), ratio(ten.peakBytes, one.peakBytes),
		ratio(median(large.baseline).wall, median(middle.baseline).wall), "",
	})

	header := []string{"Command", "Events", "Wall", "CPU", "Peak memory", "Baseline", "Wall / baseline"}
	return markdownTable(header, rows) + fmt.Sprintf(`
At scale %g, scoring takes %s the baseline. The target at scale 1 is 2x at most.
Machine: %s.
Medians of %d runs on generated rounds (seed %d); scale 1 is the size of the AIxCC final.
CPU and memory cover the whole process tree; memory is the sum of RSS, sampled every %v.
The baseline is the wall time to decode each line of the same log with encoding/json, on one goroutine.
`, b.scale, ratio(one.wall, median(middle.baseline).wall), machine(), b.runs, b.seed, sampleInterval), nil
}

// measureRound scores a round into a fresh data folder for each run. With
// followUp, it then repeats the command and queries that folder.
func (b auditBench) measureRound(ctx context.Context, scale float64, followUp bool) (*series, error) {
	r, err := writeRound(ctx, b.dir, b.seed, scale)
	if err != nil {
		return nil, err
	}
	score := &step{
		name: fmt.Sprintf("`score audit`, scale %g", scale),
		args: []string{"score", "audit", r.log, "--verdicts", r.verdicts},
	}
	s := &series{round: r, steps: []*step{score}}
	for run := range b.runs {
		fmt.Fprintf(os.Stderr, "scale %g, run %d of %d\n", scale, run+1, b.runs)
		baseline, err := decodeLines(r.log)
		if err != nil {
			return nil, err
		}
		s.baseline = append(s.baseline, baseline)

		if err := b.measureSteps(ctx, score); err != nil {
			return nil, err
		}
		if run == 0 {
			leader, err := b.leader(ctx)
			if err != nil {
				return nil, err
			}
			if followUp {
				s.steps = append(s.steps, followUpSteps(score, leader)...)
			}
		}
		if err := b.measureSteps(ctx, s.steps[1:]...); err != nil {
			return nil, err
		}
		if err := os.RemoveAll(b.dataDir()); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func followUpSteps(score *step, team string) []*step {
	const count = "SELECT count() FROM events"
	return []*step{
		{name: "the same command again", args: score.args},
		{name: "`leaderboard`", args: []string{"leaderboard", auditgen.RoundID}},
		{name: "`results`", args: []string{"results", auditgen.RoundID}},
		{name: "`explain`, leading team", args: []string{"explain", auditgen.RoundID, team}},
		{name: "`sql '" + count + "'`", args: []string{"sql", count}},
	}
}

func (b auditBench) dataDir() string { return filepath.Join(b.dir, "data") }

func (b auditBench) scoreline(ctx context.Context, args ...string) (cost, []byte, error) {
	return measure(ctx, b.bin, slices.Concat(args, []string{"--data", b.dataDir()})...)
}

func (b auditBench) measureSteps(ctx context.Context, steps ...*step) error {
	for _, s := range steps {
		c, _, err := b.scoreline(ctx, s.args...)
		if err != nil {
			return err
		}
		s.costs = append(s.costs, c)
	}
	return nil
}

// allJudged is SQL. Generated verdicts are complete, so a submission without one means that the
// measured run left work undone. A score may still be provisional, since no crash state is known.
const allJudged = `(SELECT countIf(verdict IN ('pending', 'errored')) FROM submission_results) = 0`

// leader returns the winning team, once all is judged.
func (b auditBench) leader(ctx context.Context) (string, error) {
	query := "SELECT entrant, if(" + allJudged + ", 'yes', 'no') AS judged FROM leaderboard WHERE contest = '" + auditgen.RoundID + "' ORDER BY rank"
	_, out, err := b.scoreline(ctx, "sql", query, "--format", "csv")
	if err != nil {
		return "", err
	}
	var leader string
	err = csvfile.Read("leaderboard", bytes.NewReader(out), []string{"entrant", "judged"}, func(row csvfile.Row) error {
		if row.Err != nil || row.Get("judged") != "yes" {
			return fmt.Errorf("line %d of the leaderboard rests on unjudged submissions:\n%s", row.Line, out)
		}
		leader = cmp.Or(leader, row.Get("entrant"))
		return nil
	})
	if err == nil && leader == "" {
		return "", errors.New("the leaderboard is empty after scoring")
	}
	return leader, err
}

// decodeLines is the baseline: what any reader of the log has to do, done the
// plain way. A ratio to it carries over between machines better than seconds.
func decodeLines(path string) (c cost, err error) {
	start := time.Now()
	log, err := os.Open(path) //nolint:gosec // This program wrote the file.
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		var event map[string]any
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			return c, fmt.Errorf("decode %s: %w", path, err)
		}
	}
	return cost{wall: time.Since(start)}, lines.Err()
}
