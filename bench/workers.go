package main

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
)

// spinner computes for so many million steps, and prints the same whatever its seed.
const spinner = `#include <stdio.h>
int main(void) {
    volatile unsigned long x = %d;
    for (long i = 0; i < %dL * 1000000; i++) x = x * 6364136223846793005UL + 1;
    puts("done");
}
`

const spinPolicy = `name: spin
memcheck: off
compile: {source_file: main.c}
run:
  test_cases:
    - {name: spin, expected_output_file: done.txt}
`

func workersCommand(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("workers", flag.ExitOnError)
	students := flags.Int("students", 100, "how many programs are built and run")
	steps := flags.Int("steps", 800, "millions of steps that each program takes")
	return onCluster(ctx, flags, args, func(c cluster) (string, error) {
		files := map[string]string{"policy.yml": spinPolicy, "expected_outputs/done.txt": "done\n"}
		for i := range *students {
			files[fmt.Sprintf("class/s%d.c", i)] = fmt.Sprintf(spinner, i, *steps)
		}
		if err := writeFiles(c.dir, files); err != nil {
			return "", err
		}
		var rows [][]string
		var alone time.Duration
		for processes := 1; processes <= 2; processes++ {
			wall, err := c.evaluateOn(ctx, processes, *students)
			if err != nil {
				return "", err
			} else if processes == 1 {
				alone = wall
			}
			rows = append(rows, []string{strconv.Itoa(processes), seconds(wall), ratio(alone, wall)})
		}
		return markdownTable([]string{"Processes with `--workers 1`", "Wall", "Rate"}, rows) +
			fmt.Sprintf("\nMachine: %s.\nFrom publishing %d programs until all their scores are final.\n", machine(), *students), nil
	})
}

func (c cluster) evaluateOn(ctx context.Context, processes, students int) (time.Duration, error) {
	prefix := "on" + strconv.Itoa(processes)
	shared := c.args(prefix, "--blobs", filepath.Join(c.dir, prefix, "blobs"))
	hub, err := startServer(ctx, c.bin, filepath.Join(c.dir, prefix, "hub"), append(shared, "--stages=dedup,grade,sink,api")...)
	if err != nil {
		return 0, err
	}
	defer hub.stop()
	for i := range processes {
		worker, err := startServer(ctx, c.bin, filepath.Join(c.dir, prefix, strconv.Itoa(i)), append(shared, "--stages=evaluate", "--workers=1")...)
		if err != nil {
			return 0, err
		}
		defer worker.stop()
	}
	start := time.Now()
	_, _, err = measure(ctx, c.bin, append(shared, "score", "lab", filepath.Join(c.dir, "policy.yml"), filepath.Join(c.dir, "class"), "--no-wait", "--data", hub.data)...)
	if err != nil {
		return 0, err
	}
	err = backoff.Retry(func() error {
		board, err := hub.call(ctx, "GET", "/v1/contests/spin", nil)
		if passed := strings.Count(board, `"score":100,"provisional":false`); err == nil && passed != students {
			err = fmt.Errorf("%d of %d programs have passed", passed, students)
		}
		return err
	}, backoff.WithContext(backoff.WithMaxRetries(backoff.NewConstantBackOff(100*time.Millisecond), 6000), ctx))
	return time.Since(start), err
}
