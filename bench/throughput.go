package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/bench/auditgen"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
	aixccrules "github.com/scoreline/scoreline/tracks/aixcc/rules"
)

const finalEvents = 117_000

// throughput has three programs work through the same backlog on one broker.
type throughput struct {
	cluster
	round round
	runs  int
	loads int
	// distinct counts the lines that are no repeats.
	distinct int
}

func throughputCommand(ctx context.Context, args []string) error {
	var b throughput
	flags := flag.NewFlagSet("throughput", flag.ExitOnError)
	events := flags.Int("events", 1_000_000, "about how many audit events")
	flags.IntVar(&b.runs, "runs", 3, "how many runs each median is taken from")
	streams := flags.Bool("streams", true, "also measure Kafka Streams, which needs Maven")
	return onCluster(ctx, flags, args, func(c cluster) (_ string, err error) {
		b.cluster = c
		if b.round, err = writeRound(ctx, c.dir, 1, float64(*events)/finalEvents); err != nil {
			return "", err
		}
		return b.run(ctx, *streams)
	})
}

func (b *throughput) run(ctx context.Context, streams bool) (string, error) {
	if _, err := b.medianOf(ctx, 1, b.copying); err != nil { // warms the broker up
		return "", err
	}
	steps := []*step{{name: "Scoreline: parse, dedup, grade, store"}, {name: "kafka-go: copy through two topics"}}
	for i, program := range []program{b.scoring, b.copying} {
		c, err := b.medianOf(ctx, b.runs, program)
		if steps[i].costs = []cost{c}; err != nil {
			return "", err
		}
	}
	if streams {
		more, err := b.streamsSteps(ctx)
		if steps = append(steps, more...); err != nil {
			return "", err
		}
	}
	var rows [][]string
	for _, s := range steps {
		c := s.costs[0]
		rows = append(rows, []string{s.name, fmt.Sprintf("%.0f", float64(b.round.events)/c.wall.Seconds()), seconds(c.wall), seconds(c.cpu),
			mebibytes(c.peakBytes), ratio(c.wall, steps[0].costs[0].wall)})
	}
	return markdownTable([]string{"Program", "Events/s", "Wall", "CPU", "Peak memory", "Scoreline's rate over it"}, rows) + fmt.Sprintf(`
The targets on 1,000,000 events are 1.6x the rate of Kafka Streams, and a peak of 700 MiB.
Machine: %s.
Medians of %d runs on %d events. Each is a whole process with its children, from start to exit; the broker shares the CPUs.
`, machine(), b.runs, b.round.events), nil
}

// program works through the audit topic of a prefix, and checks what it has made.
type program func(ctx context.Context, log stream.Log, prefix string) (cost, error)

func (b *throughput) medianOf(ctx context.Context, runs int, p program) (cost, error) {
	var costs []cost
	for range max(1, runs) {
		b.loads++
		prefix := "run" + strconv.Itoa(b.loads)
		log, err := b.open(ctx, prefix)
		if err != nil {
			return cost{}, err
		}
		var c cost
		if err = b.load(ctx, log); err == nil {
			c, err = p(ctx, log, prefix)
		}
		if err := errors.Join(err, log.Close(), os.RemoveAll(filepath.Join(b.dir, prefix))); err != nil {
			return cost{}, err
		}
		fmt.Fprintln(os.Stderr, prefix, seconds(c.wall), "wall,", seconds(c.cpu), "CPU,", mebibytes(c.peakBytes))
		costs = append(costs, c)
	}
	return median(costs), nil
}

// load publishes the round with no keys, as another program would, and its verdicts.
func (b *throughput) load(ctx context.Context, log stream.Log) error {
	file, err := os.Open(b.round.log)
	if err != nil {
		return err
	}
	defer file.Close()
	var records []stream.Record
	lines, seen := bufio.NewScanner(file), map[[sha256.Size]byte]bool{}
	for n := 1; lines.Scan(); n++ {
		seen[sha256.Sum256(lines.Bytes())] = true
		if records = append(records, stream.Record{Topic: schemas.TopicAudit, Value: slices.Clone(lines.Bytes())}); len(records) == 2000 || n == b.round.events {
			if err := log.Append(ctx, records); err != nil {
				return err
			}
			records = nil
		}
	}
	b.distinct = len(seen)
	verdicts, err := auditlog.ReadVerdicts(b.round.verdicts)
	if err := errors.Join(err, lines.Err()); err != nil {
		return err
	}
	facts, err := verdicts.Facts()
	contest, openErr := publish.Open(ctx, log, grading.Registry{aixccrules.Spec()}, auditgen.RoundID, aixccevent.Track)
	if err := errors.Join(err, openErr); err != nil {
		return err
	}
	return contest.Publish(ctx, facts...)
}

func (b *throughput) scoring(ctx context.Context, _ stream.Log, prefix string) (cost, error) {
	data := "--data=" + filepath.Join(b.dir, prefix)
	c, _, err := measure(ctx, b.bin, b.args(prefix, "catch-up", data)...)
	if err != nil {
		return c, err
	}
	query := fmt.Sprintf(`SELECT (SELECT count() FROM events WHERE event_type != '') = %d AND count() > 0 AND `+allJudged+` FROM leaderboard`, b.distinct)
	_, out, err := measure(ctx, b.bin, b.args(prefix, "sql", query, data, "--format=csv")...)
	if answer := strings.TrimSpace(string(out)); err == nil && !strings.HasSuffix(answer, "\n1") && !strings.HasSuffix(answer, "\ntrue") {
		err = fmt.Errorf("events are missing, or not all are judged: %s", out)
	}
	return c, err
}

func (b *throughput) copying(ctx context.Context, log stream.Log, prefix string) (cost, error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, err
	}
	c, _, err := measure(ctx, self, "copy", b.broker.Addr, prefix, strconv.Itoa(b.round.events))
	if err != nil {
		return c, err
	}
	return c, checkOutput(ctx, log, b.round.events)
}

// checkOutput insists that a baseline has put every event in the results topic.
func checkOutput(ctx context.Context, log stream.Log, events int) error {
	ends, err := log.Ends(ctx, schemas.TopicResults)
	var total int64
	for _, end := range ends {
		total += end
	}
	if err == nil && total != int64(events) {
		err = fmt.Errorf("the baseline wrote %d of %d events", total, events)
	}
	return err
}
