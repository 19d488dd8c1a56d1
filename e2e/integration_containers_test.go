package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

// The images are those of docker-compose.yml.
const (
	kafkaImage      = "apache/kafka:4.3.1"
	clickHouseImage = "clickhouse/clickhouse-server:26.8"
)

// deployOnContainers needs a Docker engine on this machine.
func deployOnContainers(t *testing.T) deployment {
	sockets := []string{"/var/run/docker.sock", filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "docker.sock")}
	if os.Getenv("DOCKER_HOST") == "" && !slices.ContainsFunc(sockets, func(path string) bool { _, err := os.Stat(path); return err == nil }) {
		t.Skip("this test needs a Docker engine")
	}
	testcontainers.SkipIfProviderIsNotHealthy(t)
	return spread(gccSite(t).with("SCORELINE_KAFKA="+kafkaContainer(t)), "SCORELINE_CLICKHOUSE="+clickHouseContainer(t))
}

func runContainer(t *testing.T, image string, options ...testcontainers.ContainerCustomizer) testcontainers.Container {
	t.Helper()
	running, err := testcontainers.Run(t.Context(), image, options...)
	testcontainers.CleanupContainer(t, running)
	check(t, err)
	return running
}

// kafkaContainer picks the host's port itself, since a broker must be told the
// address that its clients will use.
func kafkaContainer(t *testing.T) (broker string) {
	t.Helper()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	address := netip.MustParseAddrPort(free.Addr().String())
	check(t, free.Close())
	runContainer(t, kafkaImage,
		testcontainers.WithExposedPorts("9092/tcp"),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{network.MustParsePort("9092/tcp"): {{HostIP: address.Addr(), HostPort: fmt.Sprint(address.Port())}}}
		}),
		testcontainers.WithEnv(map[string]string{
			"KAFKA_NODE_ID":                          "1",
			"KAFKA_PROCESS_ROLES":                    "broker,controller",
			"KAFKA_LISTENERS":                        "HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093",
			"KAFKA_ADVERTISED_LISTENERS":             "HOST://" + address.String() + ",INTERNAL://localhost:19092",
			"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP":   "HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
			"KAFKA_INTER_BROKER_LISTENER_NAME":       "INTERNAL",
			"KAFKA_CONTROLLER_LISTENER_NAMES":        "CONTROLLER",
			"KAFKA_CONTROLLER_QUORUM_VOTERS":         "1@localhost:9093",
			"KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": "1",
			"KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS": "0",
			"KAFKA_AUTO_CREATE_TOPICS_ENABLE":        "false",
		}),
		testcontainers.WithWaitStrategy(wait.ForLog("Kafka Server started").WithStartupTimeout(time.Minute)))
	return address.String()
}

func clickHouseContainer(t *testing.T) (dsn string) {
	t.Helper()
	password := rand.Text()
	server := runContainer(t, clickHouseImage,
		testcontainers.WithExposedPorts("9000/tcp", "8123/tcp"),
		testcontainers.WithEnv(map[string]string{"CLICKHOUSE_USER": "scoreline", "CLICKHOUSE_PASSWORD": password}),
		testcontainers.WithWaitStrategy(wait.ForHTTP("/ping").WithPort("8123/tcp").WithStartupTimeout(time.Minute)))
	address, err := server.PortEndpoint(t.Context(), "9000/tcp", "")
	check(t, err)
	return "clickhouse://scoreline:" + password + "@" + address
}
