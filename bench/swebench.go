package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// swebenchByHand applies one patch and the test patch to a fresh checkout, and runs the tests. It uses the python3 that the sandbox finds.
const swebenchByHand = `set -e
export PATH=/usr/local/bin:/usr/bin:/bin
cd "$0/by-hand"
git checkout -q .
git clean -fdxq
git apply "../$1" ../tests.diff
python3 -m pytest -rA tests/test_walks.py
`

// swebenchCommand measures what one more patch for an instance costs, beside running its tests by hand.
func swebenchCommand(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("swebench", flag.ContinueOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	patches := flags.Int("patches", 8, "distinct correct patches")
	walks := flags.Int("walks", 6000, "walks in each test, which sets how long the tests take")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if *patches < 1 || *walks < 1 {
		return errors.New("-patches and -walks must be at least 1")
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := writeInstance(ctx, dir, *patches, *walks); err != nil {
		return err
	}
	b := swebenchBench{bin: *bin, dir: dir, patches: *patches}
	report, err := b.run(ctx)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

type swebenchBench struct {
	bin, dir string
	patches  int
}

func (b swebenchBench) run(ctx context.Context) (string, error) {
	first, firstJobs, err := b.score(ctx, "gold")
	if err != nil {
		return "", err
	}
	fresh, freshJobs, err := b.score(ctx, filepath.Join(b.dir, "fresh.jsonl"))
	if err != nil {
		return "", err
	}
	seen, seenJobs, err := b.score(ctx, filepath.Join(b.dir, "seen.jsonl"))
	if err != nil {
		return "", err
	}
	if seenJobs != freshJobs {
		return "", fmt.Errorf("patches that were seen before ran %d jobs", seenJobs-freshJobs)
	}
	results, err := b.ask(ctx, "results", "walks")
	if err != nil {
		return "", err
	}
	if want := 1 + 2*b.patches; strings.Count(results, ",plausible,") != want {
		return "", fmt.Errorf("all %d patches should be plausible:\n%s", want, results)
	}
	var byHand time.Duration
	for i := range b.patches {
		c, _, err := measure(ctx, "sh", "-c", swebenchByHand, b.dir, fixFile(i))
		if err != nil {
			return "", err
		}
		byHand += c.cpu
	}
	n := time.Duration(b.patches)
	byHand /= n
	row := func(work, jobs string, cpu time.Duration) []string {
		return []string{work, jobs, seconds(cpu), ratio(cpu, byHand)}
	}
	each := strconv.Itoa((freshJobs - firstJobs) / b.patches)
	return markdownTable([]string{"Work", "Jobs", "CPU", "To the baseline"}, [][]string{
		row("Baseline: apply a patch and run the tests by hand", "", byHand),
		row("One more patch (target: at most 1.2x)", each, (fresh.cpu-seen.cpu)/n),
		row("The same, with its share of the command's start", each, fresh.cpu/n),
		row(fmt.Sprintf("A whole command with %d patches that were seen before", b.patches), "0", seen.cpu),
		row("The first command, which checks the instance and scores `gold`", strconv.Itoa(firstJobs), first.cpu),
	}) + fmt.Sprintf("\nMeans of %d patches for a generated instance with %d tests. Machine: %s.\n", b.patches, walkTests+1, machine()), nil
}

// score returns the cost of scoring some predictions, and the number of jobs that the data folder has run by then.
func (b swebenchBench) score(ctx context.Context, predictions string) (cost, int, error) {
	fmt.Fprintln(os.Stderr, "scoring", filepath.Base(predictions))
	c, _, err := measure(ctx, b.bin, "--data", filepath.Join(b.dir, "data"),
		"score", "repair", filepath.Join(b.dir, "walks.jsonl"), predictions, "--repos", filepath.Join(b.dir, "repos"))
	if err != nil {
		return c, 0, err
	}
	table, err := b.ask(ctx, "sql", "SELECT count() AS jobs FROM evaluations")
	if err != nil {
		return c, 0, err
	}
	jobs, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(table, "jobs")))
	return c, jobs, err
}

func (b swebenchBench) ask(ctx context.Context, args ...string) (string, error) {
	_, output, err := measure(ctx, b.bin, append([]string{"--data", filepath.Join(b.dir, "data"), "--format", "csv"}, args...)...)
	return string(output), err
}
