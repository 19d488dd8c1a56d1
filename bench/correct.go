package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/scoreline/scoreline/bench/auditgen"
)

func correctCommand(ctx context.Context, args []string) (err error) {
	b := auditBench{seed: 1}
	flags := flag.NewFlagSet("correct", flag.ExitOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	flags.IntVar(&b.runs, "runs", 3, "how many runs each median is taken from")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	r, err := writeRound(ctx, b.dir, b.seed, 1)
	if err != nil {
		return err
	}
	steps := []*step{
		{name: "`score audit`", args: []string{"score", "audit", r.log, "--verdicts", r.verdicts}},
		{name: "`backfill` under another rule", args: []string{"backfill", auditgen.RoundID, "--run", "other", "--rule", "patch-pay=per-bug"}},
		{name: "`verify`", args: []string{"verify", auditgen.RoundID}},
		{name: "`export`", args: []string{"export", auditgen.RoundID, filepath.Join(b.dataDir(), "round.zip")}},
		{name: "`override ignore --entrant`, no server"},
		{name: "the same, first after a server starts"},
		{name: "the same, server running"},
	}
	for range max(1, b.runs) {
		if err := errors.Join(os.RemoveAll(b.dataDir()), b.measureSteps(ctx, steps[:4]...)); err != nil {
			return err
		}
		if err := b.measureOverrides(ctx, steps[4:]); err != nil {
			return err
		}
	}
	var rows [][]string
	for _, s := range steps {
		wall := median(s.costs).wall
		rows = append(rows, []string{s.name, seconds(wall), ratio(wall, median(steps[0].costs).wall)})
	}
	_, err = fmt.Printf("%s\nMachine: %s.\nMedians of %d runs on a generated round of %d events.\n",
		markdownTable([]string{"Command", "Wall", "Over the first scoring"}, rows), machine(), b.runs, r.events)
	return err
}

// measureOverrides ignores a team, which regrades every task, and starts a server after the first step.
func (b auditBench) measureOverrides(ctx context.Context, steps []*step) error {
	for i, s := range steps {
		if i == 1 {
			server, err := startServer(ctx, b.bin, b.dataDir())
			if err != nil {
				return err
			}
			defer server.stop()
		}
		team, err := b.leader(ctx)
		if err != nil {
			return err
		}
		s.args = []string{"override", auditgen.RoundID, "ignore", "--entrant", team, "--reason", strconv.Itoa(i)}
		if err := b.measureSteps(ctx, s); err != nil {
			return err
		}
	}
	return nil
}
