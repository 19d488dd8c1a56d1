//go:build linux

package chaos

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

const (
	dedup    = deployment.StageDedup
	evaluate = deployment.StageEvaluate
	grade    = deployment.StageGrade
	sink     = deployment.StageSink
	api      = deployment.StageAPI

	session = 2 * time.Second
)

// cluster is three brokers, ClickHouse and S3, each behind a proxy, with one API
// process and two of every other stage. They have no folder in common.
type cluster struct {
	site
	disks

	kafka, clickhouse *proxy
	brokers           *brokers
	bucket            *bucket
	engine            *process
	// engineDSN has the passwords, which the engine keeps from one life to the next.
	engineDSN *url.URL
	library   string
	servers   map[string]*process
	apiURL    atomic.Value
}

func startCluster(t *testing.T, logs string) *cluster {
	c := &cluster{
		disks: disks(cmp.Or(os.Getenv(disksVariable), t.TempDir())), servers: map[string]*process{},
		kafka: newProxy(t, brokerCount, isKafkaWrite), clickhouse: newProxy(t, 1, isInsert), bucket: newBucket(t),
	}
	c.brokers = launchBrokers(t, c.disks, c.kafka, logs)
	var err error
	c.library, err = chdb.Install(t.Context(), os.Stderr)
	check(t, err)
	first, err := chdb.Start(t.Context(), c.engineFolder(), os.Stderr) // it writes the settings
	check(t, err)
	check(t, first.Close())
	c.engineDSN, err = url.Parse(first.Endpoint().Writer)
	check(t, err)
	c.site = newSite(t, logs).with(c.bucket.settings...).with(
		"SCORELINE_KAFKA="+strings.Join(c.kafka.addrs, ","), "SCORELINE_KAFKA_SESSION="+session.String(),
		"SCORELINE_PARTITIONS=2", "SCORELINE_CLICKHOUSE="+c.dsn(c.clickhouse.addrs[0]))

	c.startEngine()
	c.brokers.awaitWhole()
	c.startServer(api)
	for _, stage := range []string{dedup, evaluate, grade, sink} {
		c.startServer(stage + "-1")
		c.startServer(stage + "-2")
	}
	return c
}

func (c *cluster) engineFolder() string { return filepath.Join(c.disk(engineDisk), "data") }

func (c *cluster) dsn(host string) string {
	dsn := *c.engineDSN
	dsn.Host = host
	return dsn.String()
}

// startEngine runs the engine's process itself, as chdb.Start would change the passwords.
func (c *cluster) startEngine() {
	addr := freeAddress(c.t)
	cmd := c.with("SCORELINE_INTERNAL_ENGINE=1").command("embedded-clickhouse", c.library, fmt.Sprint(addr.Port))
	childEnd, lifeline, err := os.Pipe()
	check(c.t, err)
	defer childEnd.Close()
	c.t.Cleanup(func() { _ = lifeline.Close() })
	cmd.Dir, cmd.ExtraFiles = c.engineFolder(), []*os.File{childEnd}
	c.engine = c.start("clickhouse", cmd)
	eventually(c.t, "ClickHouse answers", func() bool {
		return clickhouse.Ping(c.t.Context(), clickhouse.Config{Writer: c.dsn(addr.String())}) == nil
	})
	c.clickhouse.connect(addr.String())
}

// folderOf is where a server keeps its data folder and its temporary files.
func (c *cluster) folderOf(name string) string { return filepath.Join(c.disk(stageOf(name)), name) }

func (c *cluster) startServer(name string) {
	folder := c.folderOf(name)
	check(c.t, os.MkdirAll(filepath.Join(folder, "tmp"), 0o755))
	own := c.with("SCORELINE_DATA="+filepath.Join(folder, "data"), "TMPDIR="+filepath.Join(folder, "tmp"))
	p, url := own.serve(name, stageOf(name))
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

func freeAddress(t *testing.T) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	addr, _ := listener.Addr().(*net.TCPAddr)
	return addr
}
