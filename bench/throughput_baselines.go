package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// copyCommand is the kafka-go baseline, in a process of its own. Its arguments are a broker, a prefix and a count.
func copyCommand(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("`throughput` runs this")
	}
	count, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, hop := range [][2]string{{schemas.TopicAudit, schemas.TopicFacts}, {schemas.TopicFacts, schemas.TopicResults}} {
		group.Go(func() error { return copyTopic(ctx, args[0], args[1]+"."+hop[0], args[1]+"."+hop[1], count) })
	}
	return group.Wait()
}

// copyTopic uses a Reader and a Writer with batches as large as Scoreline's, and the same compression and acknowledgements.
func copyTopic(ctx context.Context, broker, from, to string, count int) error {
	const batchSize = 2000
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: []string{broker}, GroupID: from + "-copy", Topic: from, QueueCapacity: 4 * batchSize, MaxWait: 100 * time.Millisecond,
	})
	defer reader.Close()
	writer := &kafka.Writer{
		Addr: kafka.TCP(broker), Topic: to, Balancer: &kafka.RoundRobin{ChunkSize: batchSize}, RequiredAcks: kafka.RequireAll,
		Compression: kafka.Snappy, BatchSize: batchSize, BatchBytes: 4 << 20, BatchTimeout: time.Millisecond,
	}
	defer writer.Close()
	for ; count > 0; count -= batchSize {
		batch, last := make([]kafka.Message, min(count, batchSize)), map[int]kafka.Message{}
		for i := range batch {
			message, err := reader.FetchMessage(ctx)
			if err != nil {
				return err
			}
			batch[i], last[message.Partition] = kafka.Message{Value: message.Value}, message
		}
		err := writer.WriteMessages(ctx, batch...)
		for _, message := range last {
			err = errors.Join(err, reader.CommitMessages(ctx, message))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

//go:embed streams
var streamsProject embed.FS

func (b *throughput) buildStreams(ctx context.Context) (classPath string, err error) {
	if err := os.CopyFS(b.dir, streamsProject); err != nil {
		return "", err
	}
	dir := filepath.Join(b.dir, "streams")
	classPath = dir + ":" + filepath.Join(dir, "target", "dependency", "*")
	for _, args := range [][]string{{"mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies"}, {"javac", "-cp", classPath, "Dedup.java"}} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", args[0], err, output)
		}
	}
	return classPath, nil
}

// streamsSteps measures each kind of store at the smallest heap, halving from
// 1 GiB, that keeps nine tenths of the best rate.
func (b *throughput) streamsSteps(ctx context.Context) ([]*step, error) {
	classPath, err := b.buildStreams(ctx)
	if err != nil {
		return nil, err
	}
	var steps []*step
	for _, store := range []string{"rocksdb", "memory"} {
		heap, best := 2048, time.Hour
		for ; heap > 32; heap /= 2 {
			limited, cancel := context.WithTimeout(ctx, 2*best+time.Minute)
			c, err := b.medianOf(limited, 1, b.streaming(classPath, store, heap/2))
			if cancel(); err != nil || c.wall > best*10/9 {
				break
			}
			best = min(best, c.wall)
		}
		c, err := b.medianOf(ctx, b.runs, b.streaming(classPath, store, heap))
		if err != nil {
			return nil, err
		}
		steps = append(steps, &step{name: fmt.Sprintf("Kafka Streams: parse and dedup, %s store, %d MiB heap", store, heap), costs: []cost{c}})
	}
	return steps, ctx.Err()
}

func (b *throughput) streaming(classPath, store string, heap int) program {
	return func(ctx context.Context, log stream.Log, prefix string) (cost, error) {
		c, _, err := measure(ctx, "java", fmt.Sprintf("-Xmx%dm", heap), "-XX:+ExitOnOutOfMemoryError", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
			"-cp", classPath, "Dedup", b.broker.Addr, prefix+"."+schemas.TopicAudit, prefix+"."+schemas.TopicResults,
			strconv.Itoa(b.round.events), filepath.Join(b.dir, prefix), store)
		if err != nil {
			return c, err
		}
		return c, checkOutput(ctx, log, b.distinct)
	}
}
