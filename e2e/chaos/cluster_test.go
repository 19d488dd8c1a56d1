//go:build linux

package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/embedded"
	"github.com/scoreline/scoreline/internal/kafkabroker"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

const (
	dedup    = pipeline.StageDedup
	evaluate = pipeline.StageEvaluate
	grade    = pipeline.StageGrade
	sink     = pipeline.StageSink
	api      = pipeline.StageAPI

	brokerDisk, engineDisk, blobDisk = "kafka", "clickhouse", "blobs"

	session = 2 * time.Second
)

// cluster is Kafka and ClickHouse, each behind a proxy, with one API process and two of every other stage.
type cluster struct {
	site
	disks string

	kafka, clickhouse *proxy
	broker            *kafkabroker.Broker
	engine            *process
	// engineDSN has the passwords, which the engine keeps from one life to the next.
	engineDSN *url.URL
	library   string
	servers   map[string]*process
	apiURL    atomic.Value
}

func startCluster(t *testing.T, logs string) *cluster {
	c := &cluster{
		disks: cmp.Or(os.Getenv(disksVariable), t.TempDir()), servers: map[string]*process{},
		kafka: newProxy(t, isKafkaWrite), clickhouse: newProxy(t, isInsert),
	}
	var err error
	c.library, err = embedded.Install(t.Context(), os.Stderr)
	check(t, err)
	first, err := embedded.Start(t.Context(), c.disk(engineDisk), os.Stderr) // it writes the settings
	check(t, err)
	check(t, first.Close())
	c.engineDSN, err = url.Parse(first.Endpoint().Writer)
	check(t, err)
	c.site = newSite(t, logs, "SCORELINE_KAFKA="+c.kafka.addr, "SCORELINE_KAFKA_SESSION="+session.String(),
		"SCORELINE_CLICKHOUSE="+c.dsn(c.clickhouse.addr), "SCORELINE_BLOBS="+c.disk(blobDisk))

	// The optimising compiler would not repay its cost in the broker's short lives.
	t.Setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
	c.startBroker()
	t.Cleanup(func() { c.broker.Kill() })
	c.startEngine()
	c.startServer(api)
	for _, stage := range []string{dedup, evaluate, grade, sink} {
		c.startServer(stage + "-1")
		c.startServer(stage + "-2")
	}
	return c
}

func (c *cluster) disk(name string) string { return filepath.Join(c.disks, name) }

func (c *cluster) dsn(host string) string {
	dsn := *c.engineDSN
	dsn.Host = host
	return dsn.String()
}

func (c *cluster) startBroker() {
	addr := freeAddress(c.t)
	c.kafka.connect(addr.String())
	broker, err := kafkabroker.Start(c.t.Context(), kafkabroker.Config{Port: addr.Port, Dir: c.disk(brokerDisk), Properties: []string{
		"advertised.listeners=PLAINTEXT://" + c.kafka.addr,
		"group.min.session.timeout.ms=1000",
		"broker.session.timeout.ms=3000", // how long a new broker waits for its killed self
	}})
	check(c.t, err)
	c.broker = broker
}

// startEngine runs the engine's process itself, as embedded.Start would change the passwords.
func (c *cluster) startEngine() {
	addr := freeAddress(c.t)
	cmd := c.command("embedded-clickhouse", c.library, fmt.Sprint(addr.Port))
	cmd.Env = append(cmd.Environ(), "SCORELINE_INTERNAL_ENGINE=1")
	childEnd, lifeline, err := os.Pipe()
	check(c.t, err)
	defer childEnd.Close()
	c.t.Cleanup(func() { _ = lifeline.Close() })
	cmd.Dir, cmd.ExtraFiles = c.disk(engineDisk), []*os.File{childEnd}
	c.engine = c.start("clickhouse", cmd)
	eventually(c.t, "ClickHouse answers", func() bool {
		return clickhouse.Ping(c.t.Context(), clickhouse.Config{Writer: c.dsn(addr.String())}) == nil
	})
	c.clickhouse.connect(addr.String())
}

func (c *cluster) startServer(name string) {
	p, url := c.serve(name, stageOf(name))
	if c.servers[name] = p; name == api {
		c.apiURL.Store(url)
	}
}

func (c *cluster) url() string {
	url, _ := c.apiURL.Load().(string)
	return url
}

func stageOf(name string) string {
	stage, _, _ := strings.Cut(name, "-")
	return stage
}

// running returns the processes of a stage.
func (c *cluster) running(stage string) (processes []*process) {
	for name, p := range c.servers {
		if stageOf(name) == stage {
			processes = append(processes, p)
		}
	}
	return processes
}

// fill keeps one of the small disks full until the condition holds.
func (c *cluster) fill(disk, what string, condition func() bool) {
	ballast, err := os.Create(filepath.Join(c.disk(disk), "ballast"))
	check(c.t, err)
	defer func() { check(c.t, errors.Join(ballast.Close(), os.Remove(ballast.Name()))) }()
	zeros := make([]byte, 1<<20)
	eventually(c.t, what, func() bool {
		for err = nil; err == nil; {
			_, err = ballast.Write(zeros)
		}
		if !errors.Is(err, syscall.ENOSPC) {
			c.t.Fatal(err)
		}
		return condition()
	})
}

func freeAddress(t *testing.T) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	addr, _ := listener.Addr().(*net.TCPAddr)
	return addr
}
