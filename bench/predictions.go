package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	predictionsjudge "github.com/scoreline/scoreline/tracks/predictions/judge"
	predictionsread "github.com/scoreline/scoreline/tracks/predictions/read"
)

// predictionsCommand scores one large entry, beside merely parsing its numbers.
func predictionsCommand(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("predictions", flag.ContinueOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	rows := flags.Int("rows", 1_000_000, "rows of labels and of predictions")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	labelText, entry := generatePredictions(*rows)
	labelFile, entryFile := filepath.Join(dir, "labels.csv"), filepath.Join(dir, "entry.txt")
	if err := errors.Join(os.WriteFile(labelFile, labelText, 0o600), os.WriteFile(entryFile, entry, 0o600)); err != nil {
		return err
	}
	start := ownCPU()
	for field := range strings.FieldsSeq(string(entry)) {
		if _, err := strconv.ParseFloat(field, 64); err != nil {
			return err
		}
	}
	parsed := ownCPU()
	labels, err := predictionsread.LoadLabels(labelFile)
	if err != nil {
		return err
	}
	loaded := ownCPU()
	given, err := predictionsread.ParsePredictions(entry, labels, false)
	if err != nil {
		return err
	}
	curve := predictionsjudge.NewCurve(given.Positives, given.Negatives)
	auroc, f1, scored := curve.AUROC(), curve.F1(), ownCPU()
	curve.Ranked()
	resampled := ownCPU()
	whole, _, err := measure(ctx, *bin, "--data", filepath.Join(dir, "data"), "score", "predictions", labelFile, entryFile)
	if err != nil {
		return err
	}
	row := func(work string, d time.Duration) []string { return []string{work, seconds(d), ratio(d, parsed-start)} }
	fmt.Printf("%d rows (AUROC %.2f, F1 %.2f) on %s\n\n%s", *rows, auroc, f1, machine(), markdownTable([]string{"Work", "Time", "To the baseline"}, [][]string{
		row("Baseline: parse the entry's numbers, CPU", parsed-start), row("Read the labels, once for a task, CPU", loaded-parsed),
		row("Read the entry and score it, CPU", scored-loaded),
		row("Intervals, CPU", resampled-scored), row("The whole command, wall", whole.wall),
	}))
	return nil
}

// generatePredictions makes a 39:1 task with unsorted ids, and an entry in another order.
func generatePredictions(rows int) (labelText, entry []byte) {
	dice := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // it must repeat
	labels, predictions := bytes.NewBufferString("id,label,code\n"), &bytes.Buffer{}
	label := func(id int) int { return 1 / (1 + id%40) }
	for _, id := range dice.Perm(rows) {
		fmt.Fprintf(labels, "%d,%d,x\n", id, label(id))
	}
	for _, id := range dice.Perm(rows) {
		fmt.Fprintln(predictions, id, 0.7*dice.Float64()+0.3*float64(label(id)))
	}
	return labels.Bytes(), predictions.Bytes()
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
