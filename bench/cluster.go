package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/internal/testkit/kafkabroker"
	"github.com/scoreline/scoreline/schemas"
)

// cluster is a real broker, a scratch folder and the binary to measure.
type cluster struct {
	bin, dir string
	broker   *kafkabroker.Broker
}

// onCluster parses the flags, adding -bin, and prints the report of a benchmark that needs a broker.
func onCluster(ctx context.Context, flags *flag.FlagSet, args []string, run func(cluster) (string, error)) (err error) {
	var c cluster
	flags.StringVar(&c.bin, "bin", "bin/scoreline", "the binary to measure")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if c.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(c.dir)) }()
	if c.broker, err = kafkabroker.Start(ctx, kafkabroker.Config{Dir: filepath.Join(c.dir, "broker")}); err != nil {
		return err
	}
	defer c.broker.Stop()
	report, err := run(c)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

func (c cluster) open(ctx context.Context, prefix string) (*kafkalog.Log, error) {
	return kafkalog.Open(ctx, kafkalog.Config{Brokers: []string{c.broker.Addr}, Prefix: prefix, Topics: schemas.Topics()})
}

// args places a command on one deployment.
func (c cluster) args(prefix string, args ...string) []string {
	return slices.Concat(args, []string{"--kafka", c.broker.Addr, "--prefix", prefix})
}
