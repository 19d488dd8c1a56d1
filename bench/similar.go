package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/scoreline/scoreline/bench/classgen"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
)

// copyEvery is the number of students for each disguised copy.
const copyEvery = 50

func similarCommand(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("similar", flag.ExitOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	students := flags.Int("students", 2000, "size of the large class")
	few := flags.Int("baseline", 400, "size of the class that the baseline gets too")
	child := flags.Bool("only-baseline", false, "print the baseline's ranking and measure nothing")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if min(*students, *few) < copyEvery {
		return fmt.Errorf("-students and -baseline must be at least %d", copyEvery)
	}
	if *child {
		return rankAllPairs(os.Stdout, newClass(*few))
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	var rows [][]string
	run := func(name string, size int, command ...string) error {
		fmt.Fprintln(os.Stderr, name, size)
		c, ranking, err := measure(ctx, command[0], command[1:]...)
		if err != nil {
			return err
		}
		found, err := copiesFirst(ranking, size/copyEvery)
		rows = append(rows, []string{name, strconv.Itoa(size), seconds(c.wall), seconds(c.cpu), mebibytes(c.peakBytes), fmt.Sprintf("%d of %d", found, size/copyEvery)})
		return err
	}
	if err := run("Jaccard index of all pairs", *few, self, "similar", "-only-baseline", "-baseline", strconv.Itoa(*few)); err != nil {
		return err
	}
	lines := 0
	for i, size := range []int{*few, *students} {
		data, class := filepath.Join(dir, strconv.Itoa(i)), newClass(size)
		if err := deployment.WithTopics(ctx, deployment.Config{Data: data, Prefix: "scoreline"}, func(p *deployment.Topics) error { return storeClass(ctx, p, class) }); err != nil {
			return err
		}
		if err := run("`similar`", size, *bin, "--data", data, "--format", "csv", "similar", "class"); err != nil {
			return err
		}
		lines = bytes.Count(bytes.Join(class, nil), []byte("\n")) / size
	}
	_, err = fmt.Printf(`%s
Target: 2,000 submissions within 10 s and 500 MB.
Generated C programs of %d lines on average, of which two functions are common to all. One in %d is a renamed, reordered and padded copy.
The baseline is autOScan's whole-file measure in Go, without its per-function measure and spans. One run of each; Scoreline's includes ClickHouse.
Machine: %s.
`, markdownTable([]string{"Method", "Submissions", "Wall", "CPU", "Peak memory", "Copies ranked first"}, rows), lines, copyEvery, machine())
	return err
}

// newClass makes programs of which every copyEvery-th copies the one before.
func newClass(size int) [][]byte {
	common := classgen.New(1<<32, 2)
	class := make([][]byte, size)
	for i := range uint64(size) {
		own := classgen.New(i, 8)
		if i%copyEvery == copyEvery-1 {
			own = classgen.New(i-1, 8).Disguise(i)
		}
		class[i] = []byte(append(own, common...).Text("c", i))
	}
	return class
}

// copiesFirst counts the planted copies among the first pairs of a ranking.
func copiesFirst(ranking []byte, planted int) (found int, err error) {
	rows, err := csv.NewReader(bytes.NewReader(ranking)).ReadAll()
	for i := 1; i < len(rows) && i <= planted; i++ {
		a, _ := strconv.Atoi(rows[i][1])
		b, _ := strconv.Atoi(rows[i][2])
		if b == a+1 && b%copyEvery == copyEvery-1 {
			found++
		}
	}
	return found, err
}

// storeClass writes hand-ins straight to the facts topic, so that none is graded.
func storeClass(ctx context.Context, p *deployment.Topics, class [][]byte) error {
	records := make([]stream.Record, len(class))
	for i, text := range class {
		hash, err := p.Blobs.PutBytes(ctx, text)
		if err != nil {
			return err
		}
		fact, err := publish.Fact(labevent.KindHandIn, labevent.HandIn{Files: []labevent.File{{Path: "main.c", Blob: hash}}})
		if err != nil {
			return err
		}
		fact.Contest, fact.Track, fact.Task, fact.Entrant = "class", labevent.Track, "lab", fmt.Sprintf("%06d", i)
		fact.Slot, fact.Seq = labevent.HandInSlot(fact.Task, fact.Entrant), 1
		if err := fact.Seal(); err != nil {
			return err
		}
		if records[i], err = stream.Event(schemas.TopicFacts, fact.Contest, fact.ID, fact); err != nil {
			return err
		}
	}
	return p.Log.Append(ctx, records)
}
