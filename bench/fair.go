package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// hangTime is how long each of the flood's jobs runs.
	hangTime   = 2 * time.Second
	fairPolicy = `name: sum
memcheck: off
limits: {wall_time: 2}
compile: {source_file: a.c}
run:
  test_cases:
    - {name: t0, input: "0", expected_output_file: out.txt}
    - {name: t1, input: "1", expected_output_file: out.txt}
    - {name: t2, input: "2", expected_output_file: out.txt}
    - {name: t3, input: "3", expected_output_file: out.txt}
`
	rightProgram   = "#include <stdio.h>\nint main(void) { puts(\"42\"); } // %d\n"
	hangingProgram = "#include <unistd.h>\nint main(void) { pause(); } // %d\n"
)

// entryKind is what is handed in to a contest. Its text takes a number, so that no two are equal.
type entryKind struct{ title, contest, file, text string }

var (
	hangingEntry = entryKind{contest: "flood", file: "a.c", text: hangingProgram}
	smallEntries = []entryKind{
		{"Predictions: one job", "ml", "entry.txt", "1 0.1%d\n2 0.9\n"},
		{"A lab: a build, then 4 tests", "lab", "a.c", rightProgram},
	}
)

// fairBench is a server with two workers, and three contests.
type fairBench struct {
	*liveServer
	dir     string
	entries int
}

func fairCommand(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("fair", flag.ContinueOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	versions := flags.Int("versions", 100, "how many versions that hang one student hands in")
	probes := flags.Int("probes", 5, "how many small entries of each kind are timed")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &fairBench{dir: dir}
	if err := b.start(ctx, *bin); err != nil {
		return err
	}
	defer b.stop()
	idle, err := b.probe(ctx, max(1, *probes))
	if err != nil {
		return err
	}
	if err := b.flood(ctx, *versions); err != nil {
		return err
	}
	flooded, err := b.probe(ctx, max(1, *probes))
	if err != nil {
		return err
	}
	if open, err := b.floodJobs(ctx); err != nil || open.Open == 0 {
		return errors.Join(err, errors.New("the flood did not outlast the small entries; raise -versions"))
	}
	var rows [][]string
	for i, kind := range smallEntries {
		alone, worst := idle[i][len(idle[i])/2], slices.Max(flooded[i])
		rows = append(rows, []string{
			kind.title, seconds(alone), seconds(flooded[i][len(flooded[i])/2]), seconds(worst), ratio(worst-alone, hangTime), "at most 1",
		})
	}
	header := []string{"Small entry", "Idle, median", "Flooded, median", "Flooded, worst", "Worst less idle, in running jobs", "Target"}
	_, err = fmt.Printf("%s\nMachine: %s.\nFrom the upload to the final score, on 2 workers, behind %d versions with 4 tests that each hang for %v.\n",
		markdownTable(header, rows), machine(), *versions, hangTime)
	return err
}

func (b *fairBench) start(ctx context.Context, bin string) error {
	err := writeFiles(b.dir, map[string]string{
		"policy.yml": fairPolicy, "expected_outputs/out.txt": "42\n", "class/ada/a.c": fmt.Sprintf(rightProgram, 0),
		"labels.csv": "id,label\n1,0\n2,1\n", "first.txt": "1 0.2\n2 0.9\n",
	})
	if err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(b.dir, name) }
	for _, args := range [][]string{
		{"score", "lab", in("policy.yml"), in("class"), "--contest", "flood", "--rule", "counts=best"},
		{"score", "lab", in("policy.yml"), in("class"), "--contest", "lab"},
		{"score", "predictions", in("labels.csv"), in("first.txt"), "--contest", "ml"},
	} {
		if _, _, err := measure(ctx, bin, append(args, "--data", in("data"))...); err != nil {
			return err
		}
	}
	b.liveServer, err = startServer(ctx, bin, in("data"), "--workers", "2")
	return err
}

func (b *fairBench) handIn(ctx context.Context, kind entryKind, entrant string) error {
	b.entries++
	path := filepath.Join(b.dir, kind.file)
	if err := os.WriteFile(path, fmt.Appendf(nil, kind.text, b.entries), 0o600); err != nil {
		return err
	}
	_, err := client.Client{URL: b.url}.Submit(ctx, kind.contest, upload.Submission{Entrant: entrant, Path: path})
	return err
}

// flood returns once tests that hang have the workers.
func (b *fairBench) flood(ctx context.Context, versions int) error {
	before, err := b.floodJobs(ctx)
	for i := 0; i < versions && err == nil; i++ {
		err = b.handIn(ctx, hangingEntry, "eve")
	}
	if err != nil {
		return err
	}
	return pollUntil(ctx, func() (bool, error) {
		jobs, err := b.floodJobs(ctx)
		return jobs.Done > before.Done+versions, err
	})
}

func (b *fairBench) floodJobs(ctx context.Context) (schemas.JobCounts, error) {
	var contest struct {
		Jobs schemas.JobCounts `json:"jobs"`
	}
	err := b.get(ctx, "/v1/contests/flood", &contest)
	return contest.Jobs, err
}

// probe returns the sorted waits of each kind of small entry.
func (b *fairBench) probe(ctx context.Context, probes int) ([][]time.Duration, error) {
	waits := make([][]time.Duration, len(smallEntries))
	for i, kind := range smallEntries {
		for n := range probes {
			// Past the time for which a worker is kept, and then at another point of the running jobs each time.
			<-time.After(hangTime + hangTime*time.Duration(n)/time.Duration(probes))
			wait, err := b.timeEntry(ctx, kind)
			if err != nil {
				return nil, err
			}
			waits[i] = append(waits[i], wait)
		}
		slices.Sort(waits[i])
	}
	return waits, nil
}

func (b *fairBench) timeEntry(ctx context.Context, kind entryKind) (time.Duration, error) {
	start, entrant := time.Now(), fmt.Sprint("e", b.entries)
	if err := b.handIn(ctx, kind, entrant); err != nil {
		return 0, err
	}
	err := pollUntil(ctx, func() (bool, error) {
		var board []schemas.Standing
		err := b.get(ctx, "/v1/contests/"+kind.contest+"/leaderboard", &board)
		return slices.ContainsFunc(board, func(s schemas.Standing) bool { return s.Entrant == entrant && s.Score != nil && !s.Provisional }), err
	})
	return time.Since(start), err
}

func (b *fairBench) get(ctx context.Context, path string, answer any) error {
	text, err := b.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), answer)
}

// pollUntil asks every 20 ms, for up to 5 minutes.
func pollUntil(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	return backoff.Retry(func() error {
		ok, err := done()
		if err == nil && !ok {
			return errors.New("not yet")
		}
		return backoff.Permanent(err)
	}, backoff.WithContext(backoff.NewConstantBackOff(20*time.Millisecond), ctx))
}
