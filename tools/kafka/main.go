// Command kafka runs a single-node Apache Kafka on loopback until interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/scoreline/scoreline/internal/testkit/kafkabroker"
)

func main() {
	var cfg kafkabroker.Config
	flag.IntVar(&cfg.Port, "port", 9092, "port to listen on, or 0 for any free one")
	flag.StringVar(&cfg.Dir, "dir", "", "folder for the topics (default: one for each port, in the user's cache)")
	flag.Parse()
	if err := run(cfg); err != nil {
		fmt.Fprintln(os.Stderr, "kafka:", err)
		os.Exit(1)
	}
}

func run(cfg kafkabroker.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if cfg.Dir == "" {
		cache, err := kafkabroker.CacheDir()
		if err != nil {
			return err
		}
		cfg.Dir = filepath.Join(cache, "data-"+strconv.Itoa(cfg.Port))
	}
	fmt.Fprintf(os.Stderr, "Starting Kafka with its data in %s. The first start fetches it with Maven.\n", cfg.Dir)
	broker, err := kafkabroker.Start(ctx, cfg)
	if err != nil {
		return err
	}
	defer broker.Stop()
	fmt.Fprintf(os.Stdout, "Kafka is ready: pass --kafka %s. Ctrl-C stops it.\n", broker.Addr)
	return broker.Wait(ctx)
}
