// Package kafkabroker runs a real Apache Kafka of one or more nodes on loopback, for
// development and tests. It needs Java 17 or later, and Maven the first time.
package kafkabroker

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/segmentio/kafka-go"
)

const (
	// startPatience allows for a JVM on a machine that is busy with other tests.
	startPatience   = 3 * time.Minute
	requestPatience = 5 * time.Second
)

// How supervise.sh ends a broker.
const (
	keep    = "keep"    // in good order
	crash   = "crash"   // at once
	discard = "discard" // at once, and removes its folder
)

var (
	//go:embed server.properties
	defaults string
	//go:embed supervise.sh
	supervise string
)

// Config says where a broker listens and keeps its data.
type Config struct {
	// Port is the port for clients. 0 picks a free one.
	Port int
	// Dir keeps topics from one start to the next. If it is empty, the broker
	// uses a temporary folder, which is removed when it stops.
	Dir string
	// Listeners are further ports, as each one's name and security protocol.
	Listeners map[string]string
	// Properties are further lines of server.properties.
	Properties []string
}

// Broker is a running broker. It stops when this process ends, however that
// happens.
type Broker struct {
	// Addr is the host and port for clients.
	Addr string
	// Listeners holds the address of each of Config.Listeners.
	Listeners map[string]string

	group    int // of its processes
	lifeline io.Closer
	exited   chan struct{}
	failure  error // set before exited is closed
}

// Start returns once the broker can serve producers and consumer groups.
func Start(ctx context.Context, cfg Config) (*Broker, error) {
	addrs, listening, err := cfg.listen()
	if err != nil {
		return nil, fmt.Errorf("start Kafka: %w", err)
	}
	mode := keep
	if cfg.Dir == "" {
		mode = discard
	}
	b, err := launch(ctx, cfg.Dir, mode, addrs, append([]string{listening}, cfg.Properties...))
	if err != nil {
		return nil, fmt.Errorf("start Kafka: %w", err)
	}
	if err := b.awaitReady(ctx); err != nil {
		b.Stop()
		return nil, fmt.Errorf("start Kafka: %w", err)
	}
	return b, nil
}

// Stop ends the broker and waits until it has gone.
func (b *Broker) Stop() {
	_ = b.lifeline.Close() // fails only if it is closed already
	<-b.exited
}

// Kill ends the broker as a crash would. It leaves the folder, even a temporary one.
func (b *Broker) Kill() {
	select {
	case <-b.exited:
	default:
		_ = syscall.Kill(-b.group, syscall.SIGKILL) // fails only if it has just gone
		b.Stop()
	}
}

// Wait returns nil when ctx ends, or the broker's last words if it exits first.
func (b *Broker) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-b.exited:
		return b.failure
	}
}

func launch(ctx context.Context, dir, mode string, addrs map[string]string, properties []string) (*Broker, error) {
	if _, err := exec.LookPath("java"); err != nil {
		return nil, fmt.Errorf("it needs Java 17 or later: %w", err)
	}
	jarDir, err := jars(ctx)
	if err != nil {
		return nil, fmt.Errorf("fetch it: %w", err)
	}
	jvm := []string{
		"-cp", filepath.Join(jarDir, "*"), "-Xms128m", "-Xmx1g", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=.", "-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
	}
	if mode != keep {
		// The optimising compiler would not repay its cost in so short a life.
		jvm = append(jvm, "-XX:TieredStopAtLevel=1")
	}
	if mode == discard {
		dir, err = os.MkdirTemp("", "scoreline-kafka-")
	} else {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	settings := defaults + "\n" + strings.Join(properties, "\n")
	if err := os.WriteFile(filepath.Join(dir, "server.properties"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(dir, "broker.log"))
	if err != nil {
		return nil, err
	}

	cmd := exec.Command("sh", append([]string{"-c", supervise, "sh", dir, mode}, jvm...)...) //nolint:noctx // The lifeline ends it.
	cmd.Stdout, cmd.Stderr = output, output
	// In a group of its own, the script outlives a Ctrl-C and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	b := &Broker{Addr: addrs[clients], Listeners: addrs, group: cmd.Process.Pid, lifeline: lifeline, exited: make(chan struct{})}
	go func() {
		defer close(b.exited)
		defer output.Close()
		_ = cmd.Wait() // any exit that nobody asked for is a failure
		b.failure = fmt.Errorf("the broker stopped (%v):\n%s", cmd.ProcessState, tail(output))
	}()
	return b, nil
}

func tail(f *os.File) []byte {
	buffer := make([]byte, 4<<10)
	size, _ := f.Seek(0, io.SeekEnd)
	n, _ := f.ReadAt(buffer, max(0, size-int64(len(buffer))))
	return buffer[:n]
}

func (b *Broker) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	return backoff.Retry(func() error {
		select {
		case <-b.exited:
			return backoff.Permanent(b.failure)
		default:
			return serveGroups(ctx, b.Addr)
		}
	}, backoff.WithContext(backoff.NewConstantBackOff(100*time.Millisecond), ctx))
}

// serveGroups asks for a group's offsets, since the group coordinator is the
// last part to come up, and does so only on demand.
func serveGroups(ctx context.Context, addr string) error {
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := &kafka.Client{Addr: kafka.TCP(addr), Transport: transport, Timeout: requestPatience}
	response, err := client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: "readiness"})
	if err != nil {
		return err
	}
	return response.Error
}
